"""Hands-free visits as the window follows them."""

import time
from collections.abc import Callable

from PySide6.QtCore import QObject, Signal

from station.desk import Desk
from station.desk.lookout import Glance, Lookout
from station.errors import StationError
from station.gui.shell import Shell
from station.gui.stepper import Stepper
from station.pipeline.encoder import Sample

# A result stays so long before the next approach may replace it. Any but a welcome asks something of the operator.
_WELCOME_SECONDS, _OTHER_SECONDS = 1.0, 5.0


class HandsFree(QObject):
    # With what a look at the camera showed.
    glanced = Signal(object)
    approached = Signal()
    failed = Signal(object)

    def __init__(self, shell: Shell, parent: QObject, is_free: Callable[[], bool]) -> None:
        """`is_free` says whether the operator leaves room for a visit now."""
        super().__init__(parent)
        self._shell, self._stepper, self._is_free = shell, Stepper(shell, self), is_free
        self.running, self.held_until = False, 0.0
        # It belongs to the worker's thread.
        self._lookout: Lookout | None = None

    @property
    def is_held(self) -> bool:
        return time.monotonic() < self.held_until

    def start(self) -> None:
        """Whoever was served before a `stop` is still known."""
        self.stop()
        self.running = True
        known = self._lookout

        def begin(desk: Desk) -> Lookout:
            lookout = known or Lookout(desk, self._shell.cameras)
            lookout.resume()
            return lookout

        def begun(lookout: Lookout) -> None:
            self._lookout = lookout
            self._stepper.repeat(lookout, lambda _: lookout.step(), self._show, self._failed)

        self._stepper.submit(begin, begun, self._failed)

    def stop(self) -> None:
        self.running = False
        self._stepper.stop()

    def forget(self) -> None:
        self.stop()
        self._lookout = None

    def served(self, face: Sample | None, let_through: bool) -> None:
        self.held_until = time.monotonic() + (_WELCOME_SECONDS if let_through else _OTHER_SECONDS)
        if lookout := self._lookout:
            self._shell.front.call(lambda: lookout.served(face, let_through))

    def _show(self, glance: Glance | None) -> None:
        if glance:
            self.glanced.emit(glance)
            if glance.approached and not self.is_held and self._is_free():
                self.approached.emit()

    def _failed(self, error: StationError) -> None:
        self.forget()
        self.failed.emit(error)
