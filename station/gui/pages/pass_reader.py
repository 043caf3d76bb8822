"""Passes that reach Verify by the face camera or as a file. A keyboard scanner types into the claim."""

from collections.abc import Callable

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from station.capture.images import suffixes
from station.desk import Desk
from station.desk.pass_lookout import PassLookout
from station.errors import InputError, StationError
from station.gui.parts import intake
from station.gui.parts.basics import button
from station.gui.shell import Shell
from station.gui.stepper import Stepper
from station.support.language import tr


class PassReader(QObject):
    """It does nothing, and shows no button, in a gallery without recent passes."""

    # With the pass's text.
    read = Signal(str)
    failed = Signal(object)
    expected_changed = Signal()

    def __init__(self, shell: Shell, page: QWidget, is_free: Callable[[], bool]) -> None:
        """`is_free` says whether a visit may begin now."""
        super().__init__(page)
        self._shell, self._page, self._is_free = shell, page, is_free
        self._looking, self._opening = Stepper(shell, self), Stepper(shell, self)
        self._lookout = PassLookout(shell.cameras)
        self.expected = self._wanted = False
        self.file_button = button(tr("Pass file…"), self._choose_file)
        self.file_button.hide()

    def refresh(self) -> None:
        def known(expected: bool) -> None:
            if expected != self.expected:
                self.expected = expected
                self.file_button.setVisible(expected)
                self.watch(self._wanted)
                self.expected_changed.emit()

        self._shell.front.submit(lambda desk: desk.passes.expected(), known)

    def watch(self, wanted: bool) -> None:
        """Whether the camera is searched from now on."""
        self._wanted = wanted
        self._looking.stop()
        if wanted and self.expected:
            self._lookout.resume()
            self._looking.repeat(self._lookout, self._lookout.look, self._seen, self._unseen)

    def taken(self, text: str) -> None:
        """A visit has begun with this pass, however it came."""
        self._lookout.taken(text)

    def drop_file(self) -> None:
        """One that is still being read."""
        self._opening.stop()

    def forget(self) -> None:
        self.watch(False)
        self._lookout = PassLookout(self._shell.cameras)

    def _seen(self, text: str | None) -> None:
        if text and self._is_free():
            self.read.emit(text)

    def _unseen(self, error: StationError) -> None:
        self._shell.complain(error)
        # Two passes in view are soon put right. Any other fault would only come again.
        if not isinstance(error, InputError):
            self.watch(False)

    def _choose_file(self) -> None:
        endings = " ".join(f"*{suffix}" for suffix in (".pdf", *suffixes()))
        if path := intake.choose_file(self._page, tr("A pass"), tr("Badges ({endings})", endings=endings)):

            def job(desk: Desk) -> str | None:
                return desk.passes.seen_in(path)

            self._opening.submit(job, self.read.emit, self.failed.emit)
