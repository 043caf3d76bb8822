"""Importing a list or a folder of people: what will change is shown first."""

from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from threading import Event
from typing import Any

from PySide6.QtWidgets import QCheckBox, QWidget

from station.desk import Approval, Desk
from station.desk.importing import ImportReport, columns_in
from station.errors import StationError
from station.gui.pages.import_preview import ChangeTable, ColumnChoices
from station.gui.parts.basics import Notice, button, column, holder, label, row
from station.gui.parts.dialogs import Dialog, Question, ReportDialog, reading_box
from station.gui.remedies import for_window
from station.gui.shell import Shell
from station.support.language import tr

LIST_KINDS = tr("Lists (*.xlsx *.csv *.tsv *.txt);;All files (*)")
_SHARE_OF_WINDOW, _CONSENT_HEIGHT = 0.86, 64


def ask_to_import(parent: QWidget, shell: Shell, source: Path) -> None:
    if shell.state:
        ImportDialog(parent, shell, source)


class ImportDialog(Dialog):
    """Every choice starts a new dry run, and Import waits for its outcome."""

    def __init__(self, parent: QWidget, shell: Shell, source: Path) -> None:
        super().__init__(parent, tr("Import of {name}", name=source.name))
        assert shell.state
        self._page, self._shell, self._source, self._settings = parent, shell, source, shell.state.settings
        self._approval: Approval | None = None
        self._turn, self._trying, self._saved_at = 0, Event(), 0
        self.report: ImportReport | None = None
        self.columns, self.table = ColumnChoices(), ChangeTable()
        self.summary, self.notice = label(), Notice()
        self.agreed = QCheckBox(tr("Everybody with a photo has agreed to this text"))
        self.partly = QCheckBox(tr("Enroll people without a trait that fails, and record the exception"))
        self.erased = QCheckBox(tr("Bring back people who were erased"))
        self.fields = {"": self.agreed}
        text = reading_box(tr("Consent text"), self._settings.consent_text)
        text.setFixedHeight(_CONSENT_HEIGHT)
        self._consent = holder(column(text, self.agreed))
        self.approve_button = button(tr("Ask a supervisor…"), self._ask_supervisor)
        self.confirm_button = button(tr("Import"), self._confirm, "primary")
        for box in (self.agreed, self.partly, self.erased):
            box.setAccessibleName(box.text())
        for part in (self.columns, self.partly, self.erased, self.approve_button):
            part.hide()
        self.resize(parent.window().size() * _SHARE_OF_WINDOW)
        changes = column(self.summary, (self.table, 1), self.partly, self.erased, self._consent)
        self.fill(
            (row(self.columns, (changes, 1), spacing=20), 1),
            self.notice,
            row(self.approve_button, None, button(tr("Cancel"), self.reject), self.confirm_button),
        )
        self.table.setFocus()
        for signal in (self.columns.changed, self.partly.toggled, self.erased.toggled):
            signal.connect(self._try)
        self.finished.connect(self._call_off)
        self._try()

    @property
    def _options(self) -> dict[str, Any]:
        options = {"allow_partial": self.partly.isChecked(), "allow_erased": self.erased.isChecked()}
        return options | {"columns": self.columns.chosen, "dates": self.columns.dates.currentData()}

    def _call_off(self) -> None:
        self._turn += 1
        if self._trying.is_set():
            self._shell.back.stop_job()

    def _try(self) -> None:
        self._call_off()
        turn, source, run = self._turn, self._source, partial(_imported, self._source, self._approval, self._options)
        self.report, self._saved_at = None, _saved_at(source)
        self.confirm_button.setEnabled(False)
        self.summary.setText(tr("Checking what would change…"))
        self.table.show_report(ImportReport())
        self.notice.say()

        def rehearse(desk: Desk) -> ImportReport | None:
            self._trying.set()
            try:
                return run(desk, dry_run=True) if turn == self._turn else None
            finally:
                self._trying.clear()

        def unless_void(show: Any) -> Any:
            return lambda outcome: show(outcome) if turn == self._turn else None

        if not source.is_dir():
            # The dry run says what is wrong with a file that cannot be read.
            read = partial(columns_in, source, self.columns.chosen)
            self._shell.back.call(read, unless_void(self.columns.offer), lambda _: None)
        self._shell.back.submit(rehearse, unless_void(self._show), unless_void(self._refused))

    def _show(self, report: ImportReport) -> None:
        self.report, changes = report, bool(report.added or report.updated)
        said = tr("Nothing is changed until you press Import.") if changes else tr("There is nothing to change.")
        self.summary.setText(" ".join([report.summary, said, *report.remarks]))
        self.table.show_report(report)
        self._consent.setVisible(report.needs_consent and changes)
        self.partly.setVisible(self.partly.isChecked() or bool(report.incomplete))
        self.erased.setVisible(self.erased.isChecked() or bool(report.erased))
        self.approve_button.setVisible(bool(report.need_supervisor))
        self.confirm_button.setEnabled(changes)

    def _refused(self, error: StationError) -> None:
        self.summary.setText(tr("Nothing can be imported yet."))
        self._consent.hide()
        unclear = error.code == "columns"
        self.notice.say(
            tr("Choose the columns on the left: the id, at least one more, and any that is marked as unclear.")
            if unclear
            else error
        )

    def _ask_supervisor(self) -> None:
        def approved(_: object) -> None:
            self._approval = question.approval
            self._try()

        text = tr("This list gives some people more access than they have. The log will say who approved.")
        title, action = tr("Approve wider access"), tr("Approve")
        question = Question(self, self._shell, title, text, action, lambda: Desk.status, approved, supervised=True)

    def _confirm(self) -> None:
        assert self.report
        if _saved_at(self._source) != self._saved_at:
            self._try()
            self.notice.say(tr("It has been changed meanwhile. Look through the changes again."))
            return
        if (needed := self.report.needs_consent) and not self.agreed.isChecked():
            way_out = tr("If not, set Photo to (none).") if "face" in self.report.columns else ""
            self.notice.say(tr("Photos need consent. Tick the box if you have it. {hint}", hint=way_out).strip())
            return
        run, version = partial(_imported, self._source, self._approval, self._options), self._settings.consent_version
        page, title = self._page, self.windowTitle()
        self._shell.in_background(
            lambda desk: run(desk, consent=needed and desk.take_consent(version=version)),
            lambda report: ReportDialog(page, title, for_window(str(replace(report, columns={})))),
        )
        self.accept()


def _imported(
    source: Path, approval: Approval | None, options: dict[str, Any], desk: Desk, **more: Any
) -> ImportReport:
    with desk.approved(approval):
        return desk.import_people(source, **options, **more)


def _saved_at(path: Path) -> int:
    with suppress(OSError):
        return path.stat().st_mtime_ns
    return 0
