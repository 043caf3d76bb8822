"""Settings: one's own, and for an administrator the gallery's."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QTabWidget

from station.desk import Desk, Session
from station.domain.accounts import Permission
from station.domain.names import clean_reason
from station.domain.policy import Policy
from station.domain.settings import ATTEMPT_DAYS, CONSENT_DAYS, IDLE_MINUTES, VISITOR_DAYS, ChallengeRule, Settings
from station.gui import theme
from station.gui.pages.accounts import AccountsTab, AuditTab
from station.gui.pages.backup_card import BackupCard, number_field
from station.gui.pages.doors import DoorsTab
from station.gui.pages.page import Page
from station.gui.parts import intake
from station.gui.parts.basics import Notice, button, card, choice, column, form, holder, label, line, row
from station.gui.parts.dialogs import NewPassphrase, Question, reading_box
from station.gui.shell import Shell
from station.support.language import tr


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
        self.site = line(tr("Site"), tr("Its name, for reports and receipts"))
        self.challenge = choice(tr("Liveness"), {rule.value: rule.meaning.capitalize() for rule in ChallengeRule})
        self.idle_minutes = number_field(IDLE_MINUTES, tr("minutes"))
        self.consent_days = number_field(CONSENT_DAYS, tr("days"))
        self.visitor_days = number_field(VISITOR_DAYS, tr("days after their access ends"))
        self.attempt_days = number_field(ATTEMPT_DAYS, tr("days"))
        self.attempt_days.setSpecialValueText(tr("ever"))
        self.consent_text, self.notice = reading_box(tr("Consent text")), Notice()
        self.consent_text.setReadOnly(False)
        self.save_button = button(tr("Save changes"), self._save, "primary")
        self.backups, self.doors = BackupCard(shell), DoorsTab(shell)
        self.backup_button, self.restore_button = self.backups.backup_button, self.backups.restore_button
        self.accounts, self.audit, self.tabs = AccountsTab(shell), AuditTab(shell), QTabWidget()
        self._lay_out()
        self.tabs.currentChanged.connect(self.refresh)

    def _lay_out(self) -> None:
        fields = {
            tr("Site"): self.site,
            tr("Trait policy"): self.policy,
            tr("Liveness"): self.challenge,
            tr("Face pack"): self.pack,
            "": holder(row(self.fetch_button, self.folder_button, self.adopt_button, None)),
            tr("Lock when idle for"): self.idle_minutes,
            tr("Erase visitors"): self.visitor_days,
            tr("Keep attempts for"): self.attempt_days,
            tr("Consent lasts"): self.consent_days,
            tr("Consent text"): self.consent_text,
        }
        self._gallery_card = card(
            label(tr("Gallery"), "heading"), (form(fields), 1), self.notice, row(None, self.save_button), spacing=12
        )
        own = card(
            label(tr("Yours"), "heading"),
            form({tr("Theme"): self.theme}),
            row(self.passphrase_button, None),
            spacing=12,
        )
        side = holder(column(own, self.backups, None, spacing=12))
        side.setFixedWidth(380)
        general = row(side, (self._gallery_card, 1), spacing=12)
        general.addStretch()
        self.tabs.setAccessibleName(self.title)
        self.tabs.tabBar().setDrawBase(False)
        for tab, name in (
            (holder(general), tr("General")),
            (self.doors, tr("Doors")),
            (self.accounts, tr("Accounts")),
            (self.audit, tr("Audit log")),
        ):
            self.tabs.addTab(tab, name)
        self.fill(label(self.title, "title"), (self.tabs, 1))

    def enter(self) -> None:
        self._shown = None
        self.notice.say()
        self.audit.notice.say()
        self.doors.enter()
        self.tabs.setFocus()

    def refresh(self) -> None:
        if not (state := self.shell.state):
            return
        self._gallery_card.setVisible(self.shell.may(Permission.CONFIGURE))
        self.backups.refresh()
        self.doors.show_desk(state)
        for tab, permission in (
            (self.doors, Permission.CONFIGURE),
            (self.accounts, Permission.MANAGE_ACCOUNTS),
            (self.audit, Permission.AUDIT),
        ):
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
            self.site.setText(settings.site)
            self.challenge.setCurrentIndex(self.challenge.findData(settings.challenge.value))
            self.visitor_days.setValue(settings.visitor_days)
            self.attempt_days.setValue(settings.attempt_days)
            self.idle_minutes.setValue(settings.idle_minutes)
            self.consent_days.setValue(settings.consent_days)
            self.consent_text.setPlainText(settings.consent_text)

    def forget(self) -> None:
        self.tabs.setCurrentIndex(0)
        self.accounts.table.clear()
        self.audit.search.clear()
        self.audit.table.clear()
        self.doors.table.clear()

    def _save(self) -> None:
        changes = {
            "policy": self.policy.currentData(),
            "pack": self.pack.currentData(),
            "site": self.site.text(),
            "challenge": self.challenge.currentData(),
            "visitor_days": self.visitor_days.value(),
            "attempt_days": self.attempt_days.value(),
            "idle_minutes": self.idle_minutes.value(),
            "consent_days": self.consent_days.value(),
            "consent_text": self.consent_text.toPlainText().strip(),
        }
        assert self._shown
        old, strictest_first, cautions = self._shown, list(ChallengeRule), []
        challenge = ChallengeRule(self.challenge.currentData())
        if laxer := strictest_first.index(challenge) > strictest_first.index(old.challenge):
            cautions.append(tr("From now on {rule}. Your account and the reason are logged.", rule=challenge.meaning))
        if self.visitor_days.value() < old.visitor_days or 0 < self.attempt_days.value() < (
            old.attempt_days or math.inf
        ):
            cautions.append(tr("Visitors and attempts that are older than the new limits are erased for good."))
        if cautions:
            self._confirm_saving(changes, " ".join(cautions), needs_reason=laxer)
        else:
            self._apply(lambda desk: desk.admin.change(**changes))

    def _confirm_saving(self, changes: dict[str, Any], caution: str, needs_reason: bool) -> None:
        reason = line(tr("Reason"))

        def prepare() -> None:
            why = clean_reason(reason.text()) if needs_reason else ""
            self._apply(lambda desk: desk.admin.change(why, **changes))

        fields = {tr("Reason"): reason} if needs_reason else {}
        Question(self, self.shell, tr("Save these changes?"), caution, tr("Save"), prepare, fields=fields, danger=True)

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
