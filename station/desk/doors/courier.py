"""Carrying a desk's events to its receivers on threads of their own, so that no visit waits for one."""

import atexit
import logging
import math
import threading
import time
from collections.abc import Callable
from contextlib import closing, suppress
from functools import partial

from station.desk.doors import webhook
from station.desk.doors.feed import EventFeed, FeedStep
from station.desk.doors.receiver import DOORS_MOVED, Notification, Receiver, ReceiverMode, receivers_of, why_silenced
from station.desk.doors.sending import try_sending
from station.domain.site import Event
from station.errors import StationError
from station.gallery.gallery import Gallery
from station.gallery.sign_in import Session
from station.support.language import tr

CLOSING_SECONDS = 1.0
POLL_SECONDS = 0.25


class Courier:
    def __init__(self, gallery: Gallery) -> None:
        self._gallery = gallery
        self._lock, self._closing = threading.Lock(), threading.Event()
        self._threads: set[threading.Thread] = set()
        # The doors that have not answered yet, by message.
        self._opening: dict[str, Receiver] = {}
        # By token, the feeds that have a thread, and whether an event has come since that thread last looked.
        self._feeding: dict[str, bool] = {}
        self._last_start = math.inf
        gallery.on_event.append(self._tell)
        if any(receiver.address for receiver in receivers_of(gallery)):
            webhook.warm_up()

    def nudge(self) -> None:
        """Start on the feeds that are behind."""
        if why_silenced(self._gallery):
            return
        for receiver in receivers_of(self._gallery):
            if receiver.mode == ReceiverMode.FEED and EventFeed(self._gallery, receiver).behind:
                with self._lock:
                    has_thread = receiver.token in self._feeding
                    self._feeding[receiver.token] = True
                if not has_thread:
                    self._start(partial(self._feed, self._gallery.session, receiver))

    def close(self) -> None:
        """Wait a moment for what is on its way. Feeds begin nothing new in the moment's second half."""
        atexit.unregister(self.close)
        began = time.monotonic()
        self._last_start = began + CLOSING_SECONDS / 2
        self._closing.set()
        while self._threads:
            self._threads.pop().join(max(0, began + CLOSING_SECONDS - time.monotonic()))
        for receiver in list(self._opening.values()):
            _warn_shut(receiver, cause := tr("It had not answered when the desk was closed."))
            with suppress(StationError):
                receiver.note(self._gallery, cause)
        self._opening.clear()

    def _tell(self, event: Event) -> None:
        try:
            if event.admitted:
                self._open_doors(event)
            self.nudge()
        except StationError as error:
            logging.getLogger("station").warning(tr("No door or feed was told. {cause}", cause=error))

    def _open_doors(self, event: Event) -> None:
        if renamed := self._gallery.desk_setup().get(DOORS_MOVED):
            warning = tr(
                "No door was opened: this desk's doors went to {name} when it was renamed. Start the station again, "
                "or have an administrator name this desk.",
                name=renamed,
            )
            logging.getLogger("station").warning(warning)
        doors = [receiver for receiver in receivers_of(self._gallery) if receiver.mode == ReceiverMode.DOOR]
        for receiver in doors:
            if cause := why_silenced(self._gallery):
                _warn_shut(receiver, cause)
            else:
                # As it is read back, it has the person. They may have been erased this instant.
                stored = self._gallery.store.events.since(event.number - 1, 1)
                named = next((one for one in stored if one.number == event.number), event)
                message = Notification.of(named, receiver, opens=True)
                self._opening[message.id] = receiver
                self._start(partial(self._open, self._gallery.session, receiver, message))

    def _start(self, job: Callable[[], None]) -> None:
        # For a program that ends without closing its desk.
        if not self._threads:
            atexit.register(self.close)
        thread = threading.Thread(target=job, name="delivery", daemon=True)
        self._threads = {thread, *filter(threading.Thread.is_alive, self._threads)}
        thread.start()

    def _open(self, session: Session, receiver: Receiver, message: Notification) -> None:
        failure = try_sending(receiver, message)
        self._opening.pop(message.id, None)
        if failure:
            _warn_shut(receiver, failure)
        with suppress(StationError), closing(Gallery(session)) as gallery:
            receiver.note(gallery, failure)

    def _feed(self, session: Session, receiver: Receiver) -> None:
        try:
            with closing(Gallery(session)) as gallery:
                feed = EventFeed(gallery, receiver)
                while self._goes_on(feed, receiver.token):
                    pass
        except StationError:
            # The desk meets the same error and says it. The next nudge starts afresh.
            with self._lock:
                del self._feeding[receiver.token]

    def _goes_on(self, feed: EventFeed, token: str) -> bool:
        self._feeding[token] = False
        step = feed.step() if time.monotonic() < self._last_start else FeedStep.WAITING
        if step is FeedStep.DELIVERED or (step is not FeedStep.CAUGHT_UP and not self._closing.wait(POLL_SECONDS)):
            return True
        with self._lock:
            if not (nudged := step is FeedStep.CAUGHT_UP and self._feeding[token]):
                del self._feeding[token]
        return nudged


def _warn_shut(receiver: Receiver, cause: str) -> None:
    warning = tr("The door {name} may not have opened. {cause}", name=receiver.name, cause=cause)
    logging.getLogger("station").warning(warning)
