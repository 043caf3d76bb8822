"""Settings: one's own, and for an administrator the gallery's."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QSpinBox, QTabWidget

from station.desk import Desk, Session
from station.domain.accounts import Permission
from station.domain.policy import Policy
from station.domain.settings import CONSENT_DAYS, IDLE_MINUTES, Settings
from station.gui import theme
from station.gui.pages.accounts import AccountsTab, AuditTab
from station.gui.pages.page import Page
from station.gui.parts import intake
from station.gui.parts.basics import Notice, button, card, choice, column, form, holder, label, line, row
from station.gui.parts.dialogs import NewPassphrase, Question, ReportDialog, reading_box
from station.gui.shell import Shell
from station.support import clock
from station.support.language import tr


def _number(limits: tuple[int, int], suffix: str) -> QSpinBox:
    return QSpinBox(minimum=limits[0], maximum=limits[1], suffix=f" {suffix}")


class SettingsPage(Page):
    theme_chosen = Signal(str)

    def __init__(self, shell: Shell) -> None:
        super().__init__(shell, tr("Settings"), "settings")
        self._shown: Settings | None = None
        self.theme = choice(
            tr("Theme"), {theme.SYSTEM: tr("As the system"), theme.LIGHT: tr("Light"), theme.DARK: tr("Dark")}
        )
        self.theme.setCurrentIndex(self.theme.findData(shell.preferences.get("theme", theme.SYSTEM)))
        self.theme.activated.connect(lambda: self.theme_chosen.emit(self.theme.currentData()))
        self.passphrase_button = button(tr("Change my passphrase…"), self._change_passphrase)
        self.policy = choice(tr("Trait policy"), {rule.value: rule.meaning.capitalize() for rule in Policy})
        packs = {"opencv": tr("opencv: more accurate, fetched once"), "builtin": tr("builtin: needs no network")}
        self.pack = choice(tr("Face pack"), packs)
        self.fetch_button = button(tr("Fetch and use opencv"), lambda: self._use_models("opencv"))
        self.folder_button = button(tr("Load opencv from a folder…"), self._load_pack)
        self.adopt_button = button(tr("Make these models the gallery's…"), self._adopt)
        self.adopt_button.hide()
        self.idle_minutes, self.consent_days = _number(IDLE_MINUTES, tr("minutes")), _number(CONSENT_DAYS, tr("days"))
        self.consent_text, self.notice = reading_box(tr("Consent text")), Notice()
        self.consent_text.setReadOnly(False)
        self.save_button = button(tr("Save changes"), self._save, "primary")
        self.backup_button = button(tr("Back up…"), self._back_up)
        self.restore_button = button(tr("Restore…"), self._restore)
        self.accounts, self.audit, self.tabs = AccountsTab(shell), AuditTab(shell), QTabWidget()
        self._lay_out()
        self.tabs.currentChanged.connect(self.refresh)

    def _lay_out(self) -> None:
        fields = {
            tr("Trait policy"): self.policy,
            tr("Face pack"): self.pack,
            "": holder(row(self.fetch_button, self.folder_button, self.adopt_button, None)),
            tr("Lock when idle for"): self.idle_minutes,
            tr("Consent lasts"): self.consent_days,
            tr("Consent text"): self.consent_text,
        }
        self._gallery_card = card(
            label(tr("Gallery"), "heading"), (form(fields), 1), self.notice, row(None, self.save_button), spacing=12
        )
        about = tr(
            "A backup is encrypted like the gallery, and checked when written. It is two files; keep them together."
        )
        self._backup_card = card(
            label(tr("Backup"), "heading"),
            label(about, "hint"),
            row(self.backup_button, self.restore_button, None),
            spacing=12,
        )
        own = card(
            label(tr("Yours"), "heading"),
            form({tr("Theme"): self.theme}),
            row(self.passphrase_button, None),
            spacing=12,
        )
        side = holder(column(own, self._backup_card, None, spacing=12))
        side.setFixedWidth(380)
        general = row(side, (self._gallery_card, 1), spacing=12)
        general.addStretch()
        self.tabs.setAccessibleName(self.title)
        self.tabs.tabBar().setDrawBase(False)
        for tab, name in (
            (holder(general), tr("General")),
            (self.accounts, tr("Accounts")),
            (self.audit, tr("Audit log")),
        ):
            self.tabs.addTab(tab, name)
        self.fill(label(self.title, "title"), (self.tabs, 1))

    def enter(self) -> None:
        self._shown = None
        self.notice.say()
        self.audit.notice.say()
        self.tabs.setFocus()

    def refresh(self) -> None:
        if not (state := self.shell.state):
            return
        self._gallery_card.setVisible(self.shell.may(Permission.CONFIGURE))
        self._backup_card.setVisible(self.shell.may(Permission.BACK_UP))
        for tab, permission in ((self.accounts, Permission.MANAGE_ACCOUNTS), (self.audit, Permission.AUDIT)):
            self.tabs.setTabVisible(self.tabs.indexOf(tab), self.shell.may(permission))
            if tab is self.tabs.currentWidget():
                tab.table.reload()
        self.fetch_button.setVisible(state.settings.pack != "opencv")
        if self.shell.may(Permission.CONFIGURE):
            self.shell.front.submit(
                lambda desk: desk.admin.has_other_models(),
                self.adopt_button.setVisible,
                lambda _: self.adopt_button.hide(),
            )
        if (settings := state.settings) != self._shown:
            self._shown = settings
            self.policy.setCurrentIndex(self.policy.findData(settings.policy.value))
            self.pack.setCurrentIndex(self.pack.findData(settings.pack))
            self.idle_minutes.setValue(settings.idle_minutes)
            self.consent_days.setValue(settings.consent_days)
            self.consent_text.setPlainText(settings.consent_text)

    def forget(self) -> None:
        self.tabs.setCurrentIndex(0)
        self.accounts.table.clear()
        self.audit.table.clear()

    def _save(self) -> None:
        changes = {
            "policy": self.policy.currentData(),
            "pack": self.pack.currentData(),
            "idle_minutes": self.idle_minutes.value(),
            "consent_days": self.consent_days.value(),
            "consent_text": self.consent_text.toPlainText().strip(),
        }

        self._apply(lambda desk: desk.admin.change(**changes))

    def _use_models(self, pack: str | None, folder: Path | None = None) -> None:
        self._apply(lambda desk: desk.admin.use_models(pack, folder))

    def _load_pack(self) -> None:
        if folder := intake.choose_folder(self, tr("The folder with the opencv pack's two files")):
            self._use_models("opencv", folder)

    def _adopt(self) -> None:
        text = tr(
            "The weights or the calibration in {path} are not the gallery's. They decide who matches, so use them "
            "only if you know where they come from. Desks with other models then stop. This is logged.",
            path=self.shell.engines.files.folder,
        )
        Question(
            self, self.shell, tr("Use these models?"), text, tr("Use"), lambda: self._use_models(None), danger=True
        )

    def _apply(self, change: Callable[[Desk], object]) -> None:
        def save(desk: Desk) -> None:
            change(desk)
            desk.warm_up()

        def saved(_: None) -> None:
            self.notice.say(tr("✓ Saved."), "good")
            self.shell.poll()
            self.shell.back.submit(Desk.refresh)

        self.notice.say(tr("Saving…"), "")
        self.shell.back.submit(save, saved, self.notice.say)

    def _change_passphrase(self) -> None:
        current, passphrase = line(tr("Passphrase"), secret=True), NewPassphrase()

        def prepare() -> Callable[[Desk], Session]:
            old, new = current.text(), passphrase.text()

            def change(desk: Desk) -> Session:
                desk.change_passphrase(new, current=old)
                return desk.session

            return change

        def done(session: Session) -> None:
            self.shell.use(session)
            self.shell.said.emit(tr("Your passphrase is changed."), "good")

        fields = {tr("Passphrase"): current, **passphrase.fields}
        text = tr("Backups made before now still open with the old one.")
        Question(self, self.shell, tr("Change my passphrase"), text, tr("Change"), prepare, done, fields)

    def _back_up(self) -> None:
        if path := intake.choose_target(self, tr("Back up"), f"station-{clock.now().astimezone():%Y-%m-%d-%H%M}.db"):
            self.shell.said.emit(tr("Backing up…"), "")
            self.shell.in_background(
                lambda desk: desk.admin.back_up(path),
                lambda people: self.shell.said.emit(
                    tr("Wrote and checked {path} and its key file. People: {people:,}.", path=path, people=people),
                    "good",
                ),
            )

    def _restore(self) -> None:
        def start(path: Path) -> None:
            self.shell.in_background(
                lambda desk: desk.admin.restore(path),
                lambda restored: ReportDialog(self, tr("Restored"), str(restored)),
            )

        if path := intake.choose_file(self, tr("Restore"), tr("Backups (*.db);;All files (*)")):
            text = tr(
                "People's names and samples go back to those in {path}. People enrolled since are kept, "
                "and people erased since stay erased.",
                path=path,
            )
            Question(
                self, self.shell, tr("Restore this backup?"), text, tr("Restore"), lambda: start(path), danger=True
            )
