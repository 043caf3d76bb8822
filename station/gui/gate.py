"""What stands before the desk: first-run set-up, the recovery key, signing in, and recovery."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QCheckBox, QFrame, QLabel, QLineEdit

from station.desk import Desk, Entrance, Session
from station.domain.accounts import FIRST_ACCOUNT
from station.domain.sharing import NO_GALLERY
from station.errors import StationError
from station.gui.gate_forms import Form, JoinForm
from station.gui.parts import intake
from station.gui.parts.basics import Notice, button, card, column, holder, label, line, row
from station.gui.parts.dialogs import NewPassphrase
from station.gui.parts.printing import as_paragraphs, print_html
from station.gui.shell import Shell
from station.support import assets, clock
from station.support.language import tr


class Gate(QFrame):
    opened = Signal(object)

    def __init__(self, shell: Shell, entrance: Entrance, account: str | None) -> None:
        super().__init__()
        self.setObjectName("gate")
        self._shell, self._entrance = shell, entrance
        # Whether this computer is to keep the entrance, once somebody has got in by it.
        self._joining = False
        self._new: Session | None = None
        self._backup = Path()
        self.account, self.passphrase = (
            line(tr("Account"), tr("The first administrator")),
            line(tr("Passphrase"), secret=True),
        )
        self.account.setText(account or "")
        self.first_account, self.first_passphrase = line(tr("Administrator")), NewPassphrase()
        self.first_account.setText(account or FIRST_ACCOUNT)
        self.key, self.key_kept = (
            label(role="key", wrap=False),
            QCheckBox(tr("I have printed it or written it down, and put it away")),
        )
        self.key.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.typed_key, self.new_passphrase = line(tr("Recovery key")), NewPassphrase()
        self.recovered_account = line(tr("Administrator"), tr("The first administrator"))
        self.restorer, self.restorer_passphrase = (
            line(tr("Administrator"), tr("The first administrator")),
            line(tr("Passphrase"), secret=True),
        )
        self._forms = self._make_forms()
        logo = QLabel()
        logo.setPixmap(QIcon(str(assets.RESOURCES / "icon.svg")).pixmap(QSize(52, 52), self.devicePixelRatio()))
        self._lone = Notice()
        self.join_button = button(tr("Join a shared gallery…"), self._offer_joining)
        self._box = card(logo, self._lone, *self._forms, spacing=14, margin=28)
        self._box.setFixedWidth(600)
        self.setLayout(column(None, row(None, self._box, None), row(None, self.join_button, None), None, spacing=14))
        self.key_kept.toggled.connect(self.keep.submit_button.setEnabled)
        self.join.chosen.connect(self._change_entrance)
        self.reset()

    def _make_forms(self) -> tuple[Form, ...]:
        restore, back = {tr("Restore a backup…"): self._choose_backup}, {tr("Back"): self.reset}
        self.set_up = Form(
            tr("Set up the station"),
            "",
            {tr("Administrator"): self.first_account, **self.first_passphrase.fields},
            (tr("Create the gallery"), self._create),
            restore,
        )
        self.keep = Form(
            tr("Your recovery key"),
            tr(
                "It is shown only now. If every passphrase is forgotten, nothing else opens the gallery; and it lets "
                "anybody in who has it. Keep it away from this computer."
            ),
            {"": holder(column(self.key, self.key_kept, spacing=14))},
            (tr("Continue"), self._continue),
            {tr("Print…"): self._print_key},
        )
        self.sign_in = Form(
            tr("Sign in"),
            "",
            {tr("Account"): self.account, tr("Passphrase"): self.passphrase},
            (tr("Sign in"), self._sign_in),
            {tr("Use the recovery key"): lambda: self._show(self.recover)} | restore,
        )
        self.recover: Form = Form(
            tr("Use the recovery key"),
            tr("Give an administrator a new passphrase. This is logged."),
            {
                tr("Recovery key"): self.typed_key,
                tr("Administrator"): self.recovered_account,
                **self.new_passphrase.fields,
            },
            (tr("Set the passphrase"), self._recover),
            back,
        )
        self.restore = Form(
            tr("Restore a backup"),
            tr(
                "People's names and samples go back to those in the backup. People erased since stay erased, "
                "provided that the gallery's key file is still here."
            ),
            {tr("Administrator"): self.restorer, tr("Passphrase"): self.restorer_passphrase},
            (tr("Restore"), self._restore),
            back,
        )
        self.join = JoinForm(self.reset)
        return self.set_up, self.keep, self.sign_in, self.recover, self.restore, self.join

    def reset(self, reason: object = "") -> None:
        """A server is not asked here whether it has a gallery, as it may keep the window waiting."""
        self._new, entrance = None, self._entrance
        self.sign_in.text.setText(str(entrance.path))
        self.set_up.text.setText(
            tr(
                "This makes an encrypted gallery at {path}, and its first administrator. "
                "Choose a passphrase of several words.",
                path=entrance.path,
            )
        )
        self.join_button.setText(tr("Change the gallery…") if entrance.shared else tr("Join a shared gallery…"))
        self._show(self.sign_in if entrance.shared or entrance.exists else self.set_up)
        self.current.notice.say(reason)

    def _offer_joining(self) -> None:
        self.join.start_from(self._entrance)
        self._show(self.join)

    def _change_entrance(self, entrance: Entrance) -> None:
        def reached(exists: bool) -> None:
            self._entrance, self._joining = entrance, entrance.shared
            self.reset()
            if entrance.shared and not exists:
                self._offer_set_up()

        self._run(lambda: entrance.exists, reached)

    def _offer_set_up(self) -> None:
        self._show(self.set_up)
        self.set_up.notice.say(tr("This database holds no gallery yet. If you expected one, check the URL."), "")

    def _open(self, session: Session) -> None:
        if self._joining:
            self._joining = False
            self._shell.sign_in.call(self._entrance.keep, failed=self._shell.complain)
        self.opened.emit(session)

    def say_only(self, text: object) -> None:
        """For a window that asks for nothing."""
        for each in (*self._forms, self.join_button):
            each.hide()
        self._lone.say(text, "")

    def _show(self, chosen: Form) -> None:
        self.current = chosen
        self.setEnabled(True)
        self.join_button.setVisible(chosen in (self.set_up, self.sign_in))
        self.wipe()
        for each in self._forms:
            each.setVisible(each is chosen)
            each.notice.say()
        self._focus()

    def _focus(self) -> None:
        empty = [field for field in self.current.fields.values() if isinstance(field, QLineEdit) and not field.text()]
        next(iter(empty), self.key_kept if self.current is self.keep else self.current.submit_button).setFocus()

    def wipe(self) -> None:
        for field in self.findChildren(QLineEdit):
            if field.echoMode() == QLineEdit.EchoMode.Password or field is self.typed_key:
                field.setText("")
        self.key.clear()

    def _run[Result](self, job: Callable[[], Result], done: Callable[[Result], None]) -> None:
        def failed(error: StationError) -> None:
            self.setEnabled(True)
            self.current.notice.say(error)
            self.passphrase.setText("")
            if self.current is self.sign_in:
                self.passphrase.setFocus()
                if error.code == NO_GALLERY:
                    self._offer_set_up()

        self.setEnabled(False)
        self.current.notice.say(tr("One moment…"), "")
        self._shell.sign_in.call(job, done, failed)

    def _agreed(self, passphrase: NewPassphrase) -> str | None:
        try:
            return passphrase.text()
        except StationError as error:
            self.current.notice.say(error)
            return None

    def _create(self) -> None:
        account = self.first_account.text()
        if (passphrase := self._agreed(self.first_passphrase)) is None:
            return

        def job() -> tuple[Session, str, str]:
            engines, progress, entrance = self._shell.engines, self._shell.sign_in.progress, self._entrance
            with Desk.create(
                entrance.path, engines, passphrase=passphrase, account=account, desk=entrance.desk, progress=progress
            ) as desk:
                return desk.session, desk.recovery_key or "", desk.settings.pack

        def created(result: tuple[Session, str, str]) -> None:
            self._show(self.keep)
            self._new, key, pack = result
            self.key.setText(key)
            self.key_kept.setChecked(False)
            self.keep.submit_button.setEnabled(False)
            if pack != "opencv":
                why = tr(
                    "The more accurate opencv face pack could not be fetched ({cause}), so the gallery uses builtin. "
                    "Under Settings you can try again, or load it from a folder.",
                    cause=self._shell.engines.files.fetch_failure,
                )
                self.keep.notice.say(why, "")

        self._run(job, created)

    def _print_key(self) -> None:
        text = tr(
            "{key}\nThis key opens the gallery {path} without a passphrase. Keep it locked away from that computer.",
            key=self.key.text(),
            path=self._entrance.path,
        )
        print_html(self, as_paragraphs(tr("Recovery key of {day}", day=clock.today()), text))

    def _continue(self) -> None:
        session, self._new = self._new, None
        self.setEnabled(False)
        assert session
        self._open(session)

    def _sign_in(self) -> None:
        self.enter_with(self.passphrase.text())

    def enter_with(self, passphrase: str) -> None:
        account = self.account.text().strip()
        self._run(lambda: self._entrance.sign_in(account, passphrase), self._open)

    def _recover(self) -> None:
        key, account = self.typed_key.text(), self.recovered_account.text().strip()
        if (passphrase := self._agreed(self.new_passphrase)) is not None:
            self._run(lambda: self._entrance.recover(key, account, passphrase), self._open)

    def _choose_backup(self) -> None:
        if path := intake.choose_file(self, tr("Restore"), tr("Backups (*.db);;All files (*)")):
            self._backup = path
            self._show(self.restore)
            self.restore.notice.say(path, "")

    def _restore(self) -> None:
        given = self._backup, self.restorer.text().strip(), self.restorer_passphrase.text()

        def restored(outcome: object) -> None:
            self.reset()
            self.current.notice.say(outcome, "good")

        self._run(lambda: self._entrance.restore(*given), restored)
