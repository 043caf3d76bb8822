"""Dialogs, none of which blocks the window's thread."""

from collections.abc import Callable, Mapping
from datetime import date, timedelta
from functools import partial
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QLineEdit, QPlainTextEdit, QWidget

from station.desk import Approval, Desk
from station.domain.accounts import NEEDS_APPROVAL, Permission
from station.domain.names import clean_reason
from station.domain.people import Consent
from station.domain.settings import CONSENT_DAYS, Settings
from station.errors import InputError, StationError
from station.gui.parts.basics import Notice, button, card, column, form, label, line
from station.gui.parts.basics import row as in_row
from station.gui.parts.day_field import DayField
from station.gui.parts.printing import as_paragraphs, print_html
from station.gui.shell import Shell
from station.support import clock
from station.support.language import tr
from station.support.text import shown

_LEAST_WIDTH = 480


class Dialog(QDialog):
    def __init__(self, parent: QWidget, title: str) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)

    def fill(self, *parts: Any) -> None:
        self.setLayout(layout := column(label(self.windowTitle(), "heading"), *parts, spacing=12))
        layout.setContentsMargins(20, 18, 20, 18)
        # A minimum width of the dialog itself would overrule a wider part's.
        layout.addStrut(_LEAST_WIDTH)
        self.open()


class Question(Dialog):
    """Asks, and on confirmation runs a job. A refusal is shown in place, with the fields as they were typed.

    `prepare` reads the fields, on the GUI thread, and returns the job, or None if it has done all there is to do.
    Where the job takes a supervisor, it asks for one's account and passphrase: at once if it is `supervised`, else when
    the desk says so. Their `approval` is kept, for callers with further jobs under it.
    """

    def __init__(
        self,
        parent: QWidget,
        shell: Shell,
        title: str,
        text: str,
        action: str,
        prepare: Callable[[], Callable[[Desk], Any] | None],
        done: Callable[[Any], object] | None = None,
        fields: Mapping[str, QWidget] | None = None,
        danger: bool = False,
        supervised: bool = False,
    ) -> None:
        super().__init__(parent, title)
        self._shell, self._prepare, self._done = shell, prepare, done
        self.fields, self.notice = fields or {}, Notice()
        self.confirm_button = button(action, self._confirm, "danger" if danger else "primary")
        self._cancel_button = button(tr("Cancel"), self.reject)
        self.approval: Approval | None = None
        self.supervisor, self.supervisor_passphrase = line(tr("Supervisor")), line(tr("Passphrase"), secret=True)
        approving = {tr("Supervisor"): self.supervisor, tr("Their passphrase"): self.supervisor_passphrase}
        self._approving = card(
            label(tr("A supervisor or an administrator approves this here."), "hint"), form(approving)
        )
        self._approving.setHidden(not supervised or shell.may(Permission.OVERRIDE))
        self.fill(
            label(text),
            form(self.fields),
            self._approving,
            self.notice,
            in_row(None, self._cancel_button, self.confirm_button),
        )
        default = self._cancel_button if danger else self.confirm_button
        default.setDefault(True)
        next(iter(self.fields.values()), default).setFocus()

    def reject(self) -> None:
        """Not while the job runs: closing then would look as if it had been called off."""
        if self._cancel_button.isEnabled():
            super().reject()

    def _confirm(self) -> None:
        try:
            job = self._prepare()
        except StationError as error:
            self.notice.say(error)
            return
        if job is None:
            self.accept()
            return
        self._await(True)
        approver = None if self._approving.isHidden() else (self.supervisor.text(), self.supervisor_passphrase.text())
        self.supervisor_passphrase.clear()
        self._shell.front.submit(partial(_approved, job, approver), self._succeeded, self._refused)

    def _await(self, waiting: bool) -> None:
        for each in (self.confirm_button, self._cancel_button):
            each.setEnabled(not waiting)

    def _refused(self, error: StationError) -> None:
        self._await(False)
        self.notice.say(error)
        if error.code == NEEDS_APPROVAL:
            self._approving.show()
            self.adjustSize()
            self.supervisor.setFocus()

    def _succeeded(self, outcome: tuple[Any, Approval | None]) -> None:
        result, self.approval = outcome
        self.accept()
        if self._done:
            self._done(result)
        self._shell.poll()


def _approved(job: Callable[[Desk], Any], approver: tuple[str, str] | None, desk: Desk) -> tuple[Any, Approval | None]:
    approval = desk.approval(*approver) if approver else None
    with desk.approved(approval):
        return job(desk), approval


class ReportDialog(Dialog):
    def __init__(self, parent: QWidget, title: str, text: str) -> None:
        super().__init__(parent, title)
        self.text = reading_box(title, text)
        self.text.setMinimumSize(620, 260)
        self.print_button = button(tr("Print…"), lambda: print_html(self, as_paragraphs(title, text)))
        self.close_button = button(tr("Close"), self.accept, "primary")
        self.fill(self.text, in_row(None, self.print_button, self.close_button))
        self.close_button.setDefault(True)


def ask_reason(
    parent: QWidget, shell: Shell, title: str, text: str, act: Callable[[Desk, str], object], done: str
) -> None:
    reason = line(tr("Reason"))

    def prepare() -> Callable[[Desk], object]:
        # Checked here too, so that a supervisor does not type their passphrase in vain.
        typed = clean_reason(reason.text())
        return lambda desk: act(desk, typed)

    fields = {tr("Reason"): reason}
    Question(
        parent, shell, title, text, title, prepare, lambda _: shell.said.emit(done, "good"), fields, supervised=True
    )


def ask_to_admit(parent: QWidget, shell: Shell, person_id: str) -> None:
    text = tr("Let {id} in without a match. Your account and the reason are logged.", id=person_id)
    done = tr("{id} is recorded as admitted by hand.", id=person_id)
    ask_reason(parent, shell, tr("Admit by hand"), text, lambda desk, why: desk.admin.admit(person_id, why), done)


def ask_to_lift(parent: QWidget, shell: Shell, person_id: str | None) -> None:
    text = tr("Allow another attempt at once. Your account and the reason are logged.")
    done = tr("The wait is lifted.")
    ask_reason(parent, shell, tr("Lift the wait"), text, lambda desk, why: desk.admin.lift_wait(person_id, why), done)


def reading_box(name: str, text: str = "") -> QPlainTextEdit:
    box = QPlainTextEdit(shown(text), readOnly=True, tabChangesFocus=True)
    box.setAccessibleName(name)
    return box


class NewPassphrase:
    """Two fields that must agree."""

    def __init__(self) -> None:
        names = tr("New passphrase"), tr("Once more")
        self.fields: dict[str, QLineEdit] = {name: line(name, secret=True) for name in names}

    def text(self) -> str:
        first, second = (field.text() for field in self.fields.values())
        if first != second:
            raise InputError(tr("The two passphrases differ. Type both again."))
        return first


class LastDay(DayField):
    """Of a consent."""

    def __init__(self) -> None:
        super().__init__(days_back=0, days_ahead=CONSENT_DAYS[1])
        self._offered = ""

    @property
    def edited(self) -> bool:
        return self.text() != self._offered

    def offer(self, days: int) -> None:
        self._offered = str(clock.today() + timedelta(days))
        self.setText(self._offered)


def consent_to(read: Settings, until: date, desk: Desk) -> Consent:
    """To the text that was on the screen, whatever it is by now. The usual last day is not one that somebody set."""
    usual = desk.take_consent(version=read.consent_version)
    return usual if usual.until == until.isoformat() else desk.take_consent(until, read.consent_version)


def erasure_warning() -> str:
    return tr(
        "This cannot be undone. The scheduled backups are cleared of this data too: now, or as soon as their folder "
        "can be reached. A backup that was made or copied by hand holds the data until you delete it."
    )
