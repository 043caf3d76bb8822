"""A receiver of events, what it is sent, and how it has fared."""

import json
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from enum import StrEnum
from typing import Any, Self

from station.capture.network.address import Address
from station.desk import pins
from station.domain import site
from station.errors import StationError
from station.gallery.gallery import Gallery
from station.support import clock
from station.support.language import tr

ANSWER_SECONDS = 10
# In the setup that a renamed desk leaves behind: the new name, for programs that still run under the old one.
DOORS_MOVED = "doors moved to"
# In a desk's setup: where the gallery was when an administrator last saved it.
PLACE = "gallery"


class ReceiverMode(StrEnum):
    DOOR = "door"
    FEED = "feed"

    @property
    def label(self) -> str:
        return {ReceiverMode.DOOR: tr("Door"), ReceiverMode.FEED: tr("Feed")}[self]


class DeliveryError(StationError):
    """A receiver did not take an event. The text never holds a password, a path of an address or an argument."""

    kind = "delivery"


@dataclass(frozen=True)
class Receiver:
    """It has an `address` or a `command`. The `token` is random, and stays with it when its desk is renamed."""

    name: str
    mode: str
    token: str
    address: str = field(default="", repr=False)
    method: str = "POST"
    secret: str = field(default="", repr=False)
    command: list[str] = field(default_factory=list, repr=False)

    @property
    def target(self) -> str:
        """As much of it as may be shown."""
        return Address.parse(self.address).public if self.address else self.command[0]

    @property
    def pin(self) -> str:
        """The name of its record: the last outcome and, for a feed, its cursor and lease."""
        return f"receiver {self.token}"

    def note(self, gallery: Gallery, failure: str) -> None:
        with pins.changing(gallery, self.pin) as record:
            # A receiver that was removed has an empty one.
            if record:
                record.update(at=clock.stamp(), failure=failure)


def receivers_of(gallery: Gallery) -> list[Receiver]:
    return [Receiver(**fields) for fields in gallery.desk_setup().get("receivers", [])]


def why_silenced(gallery: Gallery) -> str:
    """Empty, unless this may be a copy, which would open the door to people who were barred since it was made."""
    setup = gallery.desk_setup()
    if not setup.get("receivers") or setup.get(PLACE) == pins.place_of(gallery):
        return ""
    return tr(
        "This gallery is a copy or was moved, so doors and feeds are sent nothing. If it is the one in use, have an "
        "administrator save this desk's name again."
    )


@dataclass(frozen=True)
class ReceiverState:
    """`at` is the stamp of the last try, or empty; `failure` is empty if that went well. A feed may be `behind`."""

    name: str
    mode: ReceiverMode
    target: str
    at: str
    failure: str
    behind: bool

    @property
    def outcome(self) -> str:
        if not self.at:
            return self.failure or tr("Nothing was sent yet.")
        words = [clock.local(self.at), self.failure or tr("Delivered."), tr("Events are waiting.") * self.behind]
        return " ".join(filter(None, words))


@dataclass(frozen=True)
class Notification:
    """The `id` is the same at every try.

    No byte of it may leave after `until`, nor after `monotonic_until`: the wall clock can be set back when the network
    returns, and the monotonic one can stand still while the computer sleeps.
    """

    id: str
    body: bytes
    opens: bool
    until: datetime
    monotonic_until: float

    @classmethod
    def of(cls, event: site.Event, receiver: Receiver, opens: bool) -> Self:
        fields: Mapping[str, Any] = event.as_json(event.desk) | {"open": opens}
        at, until = datetime.fromisoformat(event.at), clock.now() + timedelta(seconds=ANSWER_SECONDS)
        if opens:
            until = min(until, at + timedelta(seconds=site.OPEN_SECONDS))
        # With the time, as a gallery that was put back from a backup gives its numbers again.
        name = f"msg_{receiver.token}_{event.number}_{at.timestamp():.0f}"
        return cls(
            name, json.dumps(fields).encode(), opens, until, time.monotonic() + (until - clock.now()).total_seconds()
        )

    def seconds_left(self) -> float:
        """Raises if there are none."""
        left = min((self.until - clock.now()).total_seconds(), self.monotonic_until - time.monotonic())
        if left <= 0:
            raise too_slow()
        return left


def too_slow() -> DeliveryError:
    return DeliveryError(tr("It did not answer in time."))
