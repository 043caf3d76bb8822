"""Backups on the Settings page: their age for everybody, and for an administrator the schedule and restoring."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtWidgets import QSpinBox, QWidget

from station.desk import Desk
from station.desk.backup_schedule import BackupState
from station.desk.backups import HOURS, KEPT
from station.domain.accounts import Permission
from station.gui.parts import intake
from station.gui.parts.basics import Notice, button, card, column, holder, label, line, row
from station.gui.parts.dialogs import Question, ReportDialog
from station.gui.shell import Shell
from station.support import clock
from station.support.language import tr


def number_field(limits: tuple[int, int], suffix: str) -> QSpinBox:
    return QSpinBox(minimum=limits[0], maximum=limits[1], suffix=f" {suffix}")


class BackupCard(QWidget):
    def __init__(self, shell: Shell) -> None:
        super().__init__()
        self._shell = shell
        self._state: BackupState | None = None
        self.summary, self.trouble = label(), Notice()
        self.schedule_button = button(tr("Schedule…"), self._schedule)
        self.stop_button = button(tr("End the schedule…"), self._stop)
        self.forget_button = button(tr("Give up on missing folders…"), self._forget_missing)
        self.backup_button = button(tr("Back up…"), self._back_up)
        self.restore_button = button(tr("Restore…"), self._restore)
        about = tr("A backup is encrypted, and checked when written. It is two files; keep them together.")
        self._controls = holder(
            column(
                row(self.schedule_button, self.stop_button, None),
                row(self.forget_button, None),
                label(about, "hint"),
                row(self.backup_button, self.restore_button, None),
            )
        )
        self.setLayout(column(card(label(tr("Backups"), "heading"), self.summary, self.trouble, self._controls)))

    def refresh(self) -> None:
        self._controls.setVisible(self._shell.may(Permission.BACK_UP))
        self._shell.front.submit(lambda desk: desk.backups.state(), self._show)

    def _show(self, state: BackupState) -> None:
        self._state = state
        self.summary.setText(state.summary)
        self.trouble.say(state.trouble)
        self.stop_button.setVisible(bool(state.folder))
        self.forget_button.setVisible(any(folder != state.folder for folder in state.owed))

    def _schedule(self) -> None:
        if not (state := self._state):
            return
        folder = line(tr("Folder"), tr("Best on another drive"))
        hours, keep = number_field(HOURS, tr("hours")), number_field(KEPT, tr("backups"))
        folder.setText(str(state.folder or ""))
        hours.setValue(state.hours)
        keep.setValue(state.keep)

        def browse() -> None:
            if chosen := intake.choose_folder(self, tr("The folder for backups")):
                folder.setText(str(chosen))

        def prepare() -> Callable[[Desk], None]:
            given = folder.text().strip(), hours.value(), keep.value()
            return lambda desk: desk.backups.schedule(*given)

        def begin(_: None) -> None:
            self._shell.in_background(lambda desk: desk.backups.run_due(), lambda _: None)

        fields = {
            tr("Folder"): folder,
            "": holder(row(button(tr("Choose a folder…"), browse), None)),
            tr("Back up every"): hours,
            tr("Keep the last"): keep,
        }
        text = tr(
            "Whoever is signed in when a backup is due makes it, in the background. People who are erased are erased "
            "from these backups too."
        )
        Question(self, self._shell, tr("Schedule backups"), text, tr("Save"), prepare, begin, fields)

    def _stop(self) -> None:
        text = tr("No further backup is made. Those so far stay, and erasure goes on reaching them.")
        self._confirm(tr("End the schedule?"), text, tr("End it"), lambda desk: desk.backups.stop())

    def _forget_missing(self) -> None:
        text = tr(
            "Nobody is erased any more from the backups in earlier folders that are not there now. Do this only if "
            "they were deleted or destroyed. It is logged."
        )
        self._confirm(
            tr("Give up on missing folders?"), text, tr("Give up"), lambda desk: desk.backups.forget_missing()
        )

    def _confirm(self, title: str, text: str, action: str, job: Callable[[Desk], object]) -> None:
        Question(self, self._shell, title, text, action, lambda: job, danger=True)

    def _back_up(self) -> None:
        if path := intake.choose_target(self, tr("Back up"), f"station-{clock.now().astimezone():%Y-%m-%d-%H%M}.db"):
            self._shell.said.emit(tr("Backing up…"), "")
            self._shell.in_background(
                lambda desk: desk.admin.back_up(path),
                lambda people: self._shell.said.emit(
                    tr("Wrote and checked {path} and its key file. People: {people:,}.", path=path, people=people),
                    "good",
                ),
            )

    def _restore(self) -> None:
        def start(path: Path) -> None:
            self._shell.in_background(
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
                self, self._shell, tr("Restore this backup?"), text, tr("Restore"), lambda: start(path), danger=True
            )
