"""What the pages share: the workers, the cameras, and what is known of the gallery."""

import logging
from collections.abc import Callable

from PySide6.QtCore import QObject, QTimer, Signal

from station.capture.cameras import open_camera
from station.capture.preferences import Preferences
from station.capture.rig import Cameras, Opener
from station.desk import Desk, Engines, Session
from station.desk.api import Status
from station.domain.accounts import Account, Permission
from station.domain.sharing import SERVER_AWAY
from station.errors import AccessError, StationError
from station.gui.remedies import for_window
from station.gui.worker import Worker
from station.support.language import tr

POLL_MILLISECONDS = 1500
# Often enough that a server which falls silent is reported within three seconds.
SHARED_POLL_MILLISECONDS = 400
UPKEEP_MILLISECONDS = 60_000


class _Warnings(logging.Handler):
    """What the core warns of, such as a GPU that fails, from whichever thread."""

    def __init__(self, shell: Shell) -> None:
        super().__init__(logging.WARNING)
        self._shell = shell

    def emit(self, record: logging.LogRecord) -> None:
        self._shell.said.emit(for_window(record.getMessage()), "warn")


class Shell(QObject):
    """`front` serves what somebody is waiting for. `back` takes long jobs, so that visits go on meanwhile.

    `sign_in` checks passphrases, which must not wait for either.
    """

    # The gallery was written, by this window or by another program.
    changed = Signal()
    cameras_changed = Signal()
    signed_in = Signal()
    said = Signal(str, str)
    signed_out = Signal(str)

    def __init__(
        self, engines: Engines, preferences: Preferences, parent: QObject, opener: Opener = open_camera
    ) -> None:
        super().__init__(parent)
        self.engines, self.preferences, self.cameras = engines, preferences, Cameras(preferences, opener)
        self.cameras.on_change.append(self.cameras_changed.emit)
        self.cameras.on_choice.append(lambda change: self.front.submit(lambda desk: desk.note_camera_change(change)))
        self.front, self.back = Worker("front", engines, self), Worker("back", engines, self)
        self.sign_in = Worker("sign-in", engines, self)
        self.state: Status | None = None
        self.gallery_place = ""
        self._polling = self._keeping_up = self._server_away = False
        self._upkeep_failure = ""
        self._held: list[tuple[Account, Callable[[], object]]] = []
        self._timer = QTimer(self, interval=POLL_MILLISECONDS)
        self._timer.timeout.connect(lambda: None if self._polling else self.poll())
        self._upkeep_timer = QTimer(self, interval=UPKEEP_MILLISECONDS)
        self._upkeep_timer.timeout.connect(self.keep_up)
        for worker in (self.front, self.back):
            worker.refused.connect(self.complain)
        self._warnings = _Warnings(self)
        logging.getLogger("station").addHandler(self._warnings)

    def may(self, permission: Permission) -> bool:
        """For what to offer. The desk checks for itself."""
        return bool(self.state and self.state.account.may(permission))

    def complain(self, error: StationError) -> None:
        if self.state:
            self.said.emit(str(error), "warn")

    def use(self, session: Session | None) -> None:
        self.front.use(session)
        self.back.use(session)

    def enter(self, session: Session, done: Callable[[], None], failed: Callable[[StationError], None]) -> None:
        def entered(news: tuple[Status, frozenset[str]]) -> None:
            state, self.cameras.trusted = news
            self.state, self.gallery_place, self._upkeep_failure = state, str(session.path), ""
            self.cameras.run(True)
            self._timer.start(SHARED_POLL_MILLISECONDS if session.shared else POLL_MILLISECONDS)
            self._upkeep_timer.start()
            done()
            self.signed_in.emit()
            self.changed.emit()
            self.back.submit(Desk.refresh)
            self.keep_up()
            held, self._held = self._held, []
            for account, callback in held:
                if account == state.account:
                    callback()

        self.use(session)
        self.front.submit(Desk.note_sign_in)
        self.front.submit(lambda desk: (desk.status(), desk.scanners.approved()), entered, failed)

    def leave(self) -> None:
        self.state, self._polling = None, False
        self._timer.stop()
        self._upkeep_timer.stop()
        self.front.forget()
        self.use(None)
        self.cameras.run(False)

    def close(self) -> None:
        self._timer.stop()
        self._upkeep_timer.stop()
        self.cameras.close()
        for worker in (self.back, self.front, self.sign_in):
            worker.close()
        logging.getLogger("station").removeHandler(self._warnings)

    def in_background[Result](self, job: Callable[[Desk], Result], done: Callable[[Result], object]) -> None:
        """A long job goes on when the window locks. Its outcome waits until the same account is back."""
        assert self.state
        account = self.state.account

        def deliver(callback: Callable[[], object]) -> None:
            if not self.state:
                self._held.append((account, callback))
            elif self.state.account == account:
                callback()
                self.poll()

        self.back.submit(
            job, lambda result: deliver(lambda: done(result)), lambda error: deliver(lambda: self.complain(error))
        )

    def keep_up(self) -> None:
        """Have the desk do what has fallen due. At most one such job waits, and a lasting failure is told once."""

        def ended(error: StationError | None) -> None:
            self._keeping_up, failure = False, str(error or "")
            # Polling deals with an account that was removed.
            if error and failure != self._upkeep_failure and not isinstance(error, AccessError):
                self.complain(error)
            self._upkeep_failure = failure

        if self.state and not self._keeping_up:
            self._keeping_up = True
            self.back.submit(Desk.upkeep, ended, ended)

    def poll(self) -> None:
        def look(desk: Desk) -> tuple[Status, frozenset[str]] | None:
            state = desk.status(known)
            return None if state == known and not was_away else (state, desk.scanners.approved())

        def polled(news: tuple[Status, frozenset[str]] | None) -> None:
            self._polling = False
            is_back, self._server_away = self._server_away, False
            if self.state and is_back:
                self.said.emit(tr("The gallery's server is back."), "good")
            if self.state and news and (is_back or news[0] != self.state):
                self.state, self.cameras.trusted = news
                self.changed.emit()

        def failed(error: StationError) -> None:
            self._polling, self._server_away = False, error.code == SERVER_AWAY
            if isinstance(error, AccessError):
                self.signed_out.emit(str(error))
            else:
                self.complain(error)

        was_away = self._server_away
        if known := self.state:
            self._polling = True
            self.front.submit(look, polled, failed)
