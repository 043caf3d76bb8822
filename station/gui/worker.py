"""The one thread that owns the desk and runs the models."""

import logging
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from PySide6.QtCore import QObject, Qt, Signal

from station.desk import Desk
from station.errors import StationError
from station.progress import Item, Progress

DeskOpener = Callable[[Progress], Desk]


class Worker(QObject):
    """Runs jobs in order, and calls back on the GUI thread."""

    busy_changed = Signal(bool)
    progressed = Signal(str)
    _finished = Signal(object, object)

    def __init__(self, open_desk: DeskOpener, parent: QObject) -> None:
        super().__init__(parent)
        self._open_desk = open_desk
        self._desk: Desk | None = None
        self._pending = 0
        self._stopping = False
        self._thread = ThreadPoolExecutor(1, "desk")
        self._finished.connect(self._deliver, Qt.ConnectionType.QueuedConnection)

    @property
    def busy(self) -> bool:
        return self._pending > 0

    def submit(
        self, job: Callable[[Desk], Item], done: Callable[[Item], None], failed: Callable[[StationError], None]
    ) -> None:
        self._pending += 1
        self.busy_changed.emit(True)
        self._thread.submit(self._run, job, done, failed)

    def stop(self) -> None:
        """Finish the job in hand, drop the rest, and close the gallery."""
        if not self._stopping:
            self._stopping = True
            self._thread.submit(lambda: self._desk.close() if self._desk else None)
            self._thread.shutdown()

    def _run(
        self, job: Callable[[Desk], Item], done: Callable[[Item], None], failed: Callable[[StationError], None]
    ) -> None:
        if self._stopping:
            return
        try:
            self._desk = self._desk or self._open_desk(self._progress)
            self._finished.emit(done, job(self._desk))
        except StationError as error:
            self._finished.emit(failed, error)
        except Exception as error:
            logging.getLogger(__name__).exception("A job failed")
            self._finished.emit(failed, StationError(f"This is a fault in the station: {error!r}. Please report it."))

    def _deliver(self, callback: Callable[[Any], None], outcome: object) -> None:
        self._pending -= 1
        if not self._stopping:
            callback(outcome)
            self.busy_changed.emit(self.busy)

    def _progress(self, items: Sequence[Item], description: str, /) -> Iterator[Item]:
        for done, item in enumerate(items):
            if self._stopping:
                raise StationError("The window was closed.")
            self.progressed.emit(f"{description}: {done} of {len(items)}")
            yield item
        self.progressed.emit("")
