"""Desks, who is on site, and the events that other systems hear of."""

from dataclasses import asdict, dataclass
from enum import StrEnum
from typing import Any

from station.support import clock
from station.support.language import tr

FIRST_DESK = "Front desk"
# After so long an event opens no door, whoever reads it: the person may have gone.
OPEN_SECONDS = 5
# At a desk for both directions, a second match so soon is the same arrival or departure.
_SAME_PASSAGE_SECONDS = 60


class Direction(StrEnum):
    """At a desk for both, whoever is on site leaves and anybody else arrives."""

    IN = "in"
    OUT = "out"
    BOTH = "both"

    @property
    def label(self) -> str:
        return {Direction.IN: tr("In"), Direction.OUT: tr("Out"), Direction.BOTH: tr("In and out")}[self]


@dataclass(frozen=True)
class Passage:
    """A person's last arrival or departure; empty if there was none."""

    direction: str = ""
    at: str = ""
    desk: str = ""

    @property
    def on_site(self) -> bool:
        return self.direction == Direction.IN

    def next_at(self, desk: Direction) -> Direction:
        if desk is not Direction.BOTH:
            return desk
        if self.at and clock.seconds_since(self.at) < _SAME_PASSAGE_SECONDS:
            return Direction(self.direction)
        return Direction.OUT if self.on_site else Direction.IN


@dataclass(frozen=True)
class Event:
    """A verdict or a change, under the number of its audit entry. It holds no biometrics and no free text.

    `admitted` is whether the person was let through, by a live match or by hand. `person` and `name` are looked up
    when the event is read, so that an erasure leaves nothing of them.
    """

    number: int
    at: str
    kind: str
    account: str
    desk: str
    decision: str | None = None
    liveness: str | None = None
    direction: str | None = None
    admitted: bool = False
    person: str | None = None
    name: str | None = None

    def opens(self, desk: str) -> bool:
        """Whether the door of this desk should open at this moment."""
        return self.admitted and desk == self.desk and clock.seconds_since(self.at) <= OPEN_SECONDS

    def as_json(self, desk: str) -> dict[str, Any]:
        """As it is told at this moment to a listener at a desk."""
        return asdict(self) | {"open": self.opens(desk)}
