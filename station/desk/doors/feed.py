"""Sending a feed its events in order, from whichever program holds its lease."""

import logging
import secrets
from enum import Enum, auto
from typing import Any

from station.desk import pins
from station.desk.doors.receiver import Notification, Receiver
from station.desk.doors.sending import try_sending
from station.domain import site
from station.gallery.gallery import Gallery
from station.support import clock
from station.support.language import tr

# Far longer than a try may take. After it, the holder is taken to have been killed.
LEASE_SECONDS = 60
# After the first failure, the second and so on. The last goes on for ever.
RETRY_SECONDS = (5, 15, 60, 300)
# With less time left than this, a healthy receiver could be cut off and be sent the event again.
_LEAST_OPEN_SECONDS = 1


class FeedStep(Enum):
    DELIVERED = auto()
    CAUGHT_UP = auto()
    FAILED = auto()
    # Another program is at it, or the time for another try has not come.
    WAITING = auto()


class EventFeed:
    """Its record has the `cursor`, which is the last event delivered, and the `tries` of the next one."""

    def __init__(self, gallery: Gallery, receiver: Receiver) -> None:
        self._gallery, self._receiver = gallery, receiver

    @property
    def behind(self) -> bool:
        return self._next(pins.read(self._gallery, self._receiver.pin)) is not None

    def step(self, patient: bool = True) -> FeedStep:
        """Try the next event once. Unless `patient`, that is without the pause after a failure."""
        # Looking first spares the desk a write lock.
        if hindrance := self._hindrance(pins.read(self._gallery, self._receiver.pin), patient):
            return hindrance
        with pins.changing(self._gallery, self._receiver.pin) as record:
            if hindrance := self._hindrance(record, patient):
                return hindrance
            event, lease, tries = self._next(record), secrets.token_hex(8), record.get("tries", 0)
            # The try is counted before it is made, so that a kill cannot make the next one a first.
            record.update(lease=lease, leased_at=clock.stamp(), tries=tries + 1)
        assert event
        in_time = clock.seconds_since(event.at) < site.OPEN_SECONDS - _LEAST_OPEN_SECONDS
        opens = not tries and in_time and event.opens(self._gallery.desk)
        failure = try_sending(self._receiver, Notification.of(event, self._receiver, opens))
        with pins.changing(self._gallery, self._receiver.pin) as record:
            is_news = failure != record.get("failure")
            if record.get("lease") == lease:
                record.update(lease="", leased_at="", at=clock.stamp(), failure=failure)
                if not failure:
                    record.update(cursor=event.number, tries=0)
        if failure and is_news:
            warning = tr(
                "{name} is not taking events, which wait for it. {cause}", name=self._receiver.name, cause=failure
            )
            logging.getLogger("station").warning(warning)
        return FeedStep.FAILED if failure else FeedStep.DELIVERED

    def _next(self, record: dict[str, Any]) -> site.Event | None:
        return next(iter(self._gallery.store.events.since(record["cursor"], 1)), None) if record else None

    def _hindrance(self, record: dict[str, Any], patient: bool) -> FeedStep | None:
        if not self._next(record):
            return FeedStep.CAUGHT_UP
        tries = min(record.get("tries", 0), len(RETRY_SECONDS))
        pausing = patient and tries and pins.within(record.get("at"), RETRY_SECONDS[tries - 1])
        return FeedStep.WAITING if pausing or pins.within(record.get("leased_at"), LEASE_SECONDS) else None
