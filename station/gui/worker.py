"""A thread with a desk of its own, which runs jobs in order and calls back on the GUI thread."""

import logging
import traceback
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

from PySide6.QtCore import QObject, Qt, Signal

from station.desk import Desk, Engines, Session
from station.errors import AccessError, StationError
from station.gui.remedies import for_window
from station.support.language import tr

Failed = Callable[[StationError], None]


class StoppedError(StationError):
    """The operator stopped a long job."""


class Worker(QObject):
    # This worker, what it is doing, how much of it is done, and of how much. Empty at the end.
    progressed = Signal(object, str, int, int)
    # Refusals that no caller asked to hear of.
    refused = Signal(object)
    _finished = Signal(int, object)

    def __init__(self, name: str, engines: Engines, parent: QObject) -> None:
        super().__init__(parent)
        self._engines = engines
        self._session: Session | None = None
        self._desk: Desk | None = None
        # Callbacks stay on the GUI thread, so that no widget is ever released by the other one.
        self._callbacks: dict[int, tuple[Callable[[Any], object] | None, Failed | None]] = {}
        self._tickets = self._running = self._stop_through = 0
        self._closed = False
        self._thread = ThreadPoolExecutor(1, f"desk {name}")
        self._finished.connect(self._deliver, Qt.ConnectionType.QueuedConnection)

    @property
    def busy(self) -> bool:
        return bool(self._callbacks)

    def call[Item](
        self, job: Callable[[], Item], done: Callable[[Item], object] | None = None, failed: Failed | None = None
    ) -> None:
        """Run a job that needs no desk."""
        if not self._closed:
            self._tickets += 1
            self._callbacks[self._tickets] = done, failed
            self._thread.submit(self._run, self._tickets, job)

    def submit[Item](
        self, job: Callable[[Desk], Item], done: Callable[[Item], object] | None = None, failed: Failed | None = None
    ) -> None:
        self.call(lambda: job(self._open_desk()), done, failed)

    def insist(self, job: Callable[[], None]) -> None:
        """Run a job even if the window is closed before its turn."""
        if not self._closed:
            self._thread.submit(job)

    def use(self, session: Session | None) -> None:
        """Later jobs run under this sign-in. With none, the gallery is closed and its key let go."""
        self.call(partial(self._change_session, session))

    def forget(self) -> None:
        """Let the jobs so far run, but call nobody back."""
        self._callbacks.clear()

    def stop_job(self) -> None:
        """Stop the job in hand at its next report of progress."""
        self._stop_through = self._running

    def close(self) -> None:
        """Stop what can be stopped, drop what has not begun, and join the thread."""
        if not self._closed:
            self._closed = True
            self.forget()
            self._thread.submit(self._change_session, None)
            self._thread.shutdown()

    def _change_session(self, session: Session | None) -> None:
        if self._desk:
            self._desk.close()
        self._session, self._desk = session, None

    def _open_desk(self) -> Desk:
        if not self._session:
            raise AccessError(tr("The window is locked. Sign in."))
        self._desk = self._desk or Desk(self._session, self._engines, self.progress)
        return self._desk

    def _run(self, ticket: int, job: Callable[[], object]) -> None:
        if self._closed:
            return
        self._running = ticket
        try:
            outcome = job()
        except StationError as error:
            error.args = (for_window(str(error)),)
            outcome = error.with_traceback(None)
        except Exception as error:
            # Where, but not what: an exception's text can quote a name or a template.
            where = "".join(traceback.format_tb(error.__traceback__))
            logging.getLogger(__name__).error("A job failed with %s\n%s", type(error).__name__, where)
            outcome = StationError(tr("This is a fault in the station: {error!r}. Please report it.", error=error))
        self._finished.emit(ticket, [outcome])

    def _deliver(self, ticket: int, boxed: list[object]) -> None:
        if ticket not in self._callbacks:
            return
        (outcome,), (done, failed) = boxed, self._callbacks.pop(ticket)
        if isinstance(outcome, StationError):
            (failed or self.refused.emit)(outcome)
        elif done:
            done(outcome)

    def progress[Item](self, items: Sequence[Item], description: str, /) -> Iterator[Item]:
        try:
            for done, item in enumerate(items):
                if self._closed or self._running <= self._stop_through:
                    raise StoppedError(tr("Stopped. What was done so far is kept."))
                self.progressed.emit(self, description, done, len(items))
                yield item
        finally:
            self.progressed.emit(self, "", 0, 0)
