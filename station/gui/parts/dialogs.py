"""Dialogs, none of which blocks the window's thread."""

from collections.abc import Callable, Mapping
from datetime import date, datetime, timedelta
from functools import partial
from typing import Any

from PySide6.QtCore import QDate, QRect, Qt
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QCalendarWidget, QDialog, QLineEdit, QPlainTextEdit, QToolButton, QWidget

from station.desk import Approval, Desk
from station.domain.accounts import NEEDS_APPROVAL, Permission
from station.domain.people import Consent
from station.domain.settings import CONSENT_DAYS, Settings
from station.errors import InputError, StationError
from station.gui.parts.basics import Notice, button, column, form, holder, label, line
from station.gui.parts.basics import row as in_row
from station.gui.parts.printing import as_paragraphs, print_html
from station.gui.shell import Shell
from station.support import assets, clock
from station.support.language import tr
from station.support.text import shown


class Dialog(QDialog):
    def __init__(self, parent: QWidget, title: str) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setMinimumWidth(500)

    def fill(self, *parts: Any) -> None:
        self.setLayout(layout := column(label(self.windowTitle(), "heading"), *parts, spacing=12))
        layout.setContentsMargins(20, 18, 20, 18)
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
        done: Callable[[Any], None] | None = None,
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
        self._approving = holder(form(approving))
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
        self.text.setMinimumWidth(600)
        self.print_button = button(tr("Print…"), lambda: print_html(self, as_paragraphs(title, text)))
        self.fill(self.text, in_row(None, self.print_button, button(tr("Close"), self.accept, "primary")))


def ask_reason(
    parent: QWidget, shell: Shell, title: str, text: str, act: Callable[[Desk, str], None], done: str
) -> None:
    reason = line(tr("Reason"))

    def prepare() -> Callable[[Desk], None]:
        typed = reason.text()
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


class LastDay(QLineEdit):
    """Of a consent: typed, or picked from a calendar. Qt's own date field drops keys and mends dates unasked."""

    def __init__(self) -> None:
        super().__init__(placeholderText=tr("Year-month-day"))
        self._offered = ""
        icon = QIcon(str(assets.RESOURCES / "icons" / "down.svg"))
        self.addAction(icon, QLineEdit.ActionPosition.TrailingPosition).triggered.connect(self._open_calendar)
        (self.calendar_button,) = self.findChildren(QToolButton)
        self.calendar_button.setAccessibleName(tr("Calendar"))
        self.calendar_button.setFocusPolicy(Qt.FocusPolicy.TabFocus)

    @property
    def edited(self) -> bool:
        return self.text() != self._offered

    def offer(self, days: int) -> None:
        self._offered = str(clock.today() + timedelta(days))
        self.setText(self._offered)

    @property
    def day(self) -> date:
        try:
            return datetime.strptime(self.text().strip(), "%Y-%m-%d").date()
        except ValueError:
            raise InputError(
                tr(
                    "{text!r} is not a date. Type it as year-month-day, like {day}.",
                    text=self.text(),
                    day=self._offered,
                )
            ) from None

    def _open_calendar(self) -> None:
        def picked(day: QDate) -> None:
            self.setText(day.toString(Qt.DateFormat.ISODate))
            calendar.close()

        calendar, today = QCalendarWidget(self), QDate.fromString(str(clock.today()), Qt.DateFormat.ISODate)
        calendar.setWindowFlags(Qt.WindowType.Popup)
        calendar.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        calendar.setVerticalHeaderFormat(QCalendarWidget.VerticalHeaderFormat.NoVerticalHeader)
        calendar.setDateRange(today, today.addDays(CONSENT_DAYS[1]))
        calendar.setSelectedDate(QDate.fromString(self.text(), Qt.DateFormat.ISODate))
        calendar.clicked.connect(picked)
        calendar.activated.connect(picked)
        calendar.setGeometry(QRect(self.mapToGlobal(self.rect().bottomLeft()), calendar.sizeHint() * 1.3))
        calendar.show()
        calendar.setFocus()


def consent_to(read: Settings, until: date, desk: Desk) -> Consent:
    """To the text that was on the screen, whatever it is by now. The usual last day is not one that somebody set."""
    usual = desk.take_consent(version=read.consent_version)
    return usual if usual.until == until.isoformat() else desk.take_consent(until, read.consent_version)


def erasure_warning() -> str:
    return tr(
        "This cannot be undone. Earlier backups still hold the data, and bring it back where this gallery's key file "
        "is not, as on a new computer: back up again, and delete the old ones."
    )
