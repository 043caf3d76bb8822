"""Drives a capture or a visit on the front worker: a step whenever one is due and the last has come back."""

from collections.abc import Callable
from functools import partial
from typing import Any

from PySide6.QtCore import QObject, Qt, QTimer

from station.desk import Desk
from station.desk.live import Stepped
from station.gui.shell import Shell
from station.gui.worker import Failed

_POLL_MILLISECONDS = 5


class Stepper(QObject):
    """What comes back for work that was stopped meanwhile is dropped."""

    def __init__(self, shell: Shell, parent: QObject) -> None:
        super().__init__(parent)
        self._shell = shell
        self._round, self._stepping = 0, False
        self._next: Callable[[], None] = lambda: None
        self._timer = QTimer(self, interval=_POLL_MILLISECONDS, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(lambda: self._next())

    def submit[Result](self, job: Callable[[Desk], Result], done: Callable[[Result], object], failed: Failed) -> None:
        begun_in = self._round

        def deliver(callback: Callable[[Any], object], outcome: object) -> None:
            if begun_in == self._round:
                self._stepping = False
                callback(outcome)

        self._stepping = True
        self._shell.front.submit(job, partial(deliver, done), partial(deliver, failed))

    def repeat[Result](
        self, work: Stepped, job: Callable[[Desk], Result], done: Callable[[Result], object], failed: Failed
    ) -> None:
        """`job` takes a step of `work`."""
        self._next = lambda: self.submit(job, done, failed) if work.due and not self._stepping else None
        self._timer.start()

    def stop(self) -> None:
        self._timer.stop()
        self._round, self._stepping, self._next = self._round + 1, False, lambda: None
