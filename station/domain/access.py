"""When a person may come in, which is apart from whether they consent to being recognised."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, time
from typing import Any

from station.domain.reasons import Reason
from station.errors import InputError
from station.support import clock
from station.support.arguments import of_type
from station.support.language import tr

# A day, a moment in local time, either as text such as "2027-03-01 17:30", or "today". None leaves that end open.
When = date | datetime | str | None
_YEARS = range(1971, 3000)


@dataclass(frozen=True)
class Access:
    """`start` and `until` are stamps, or empty for no limit. `bar` is the reason for which the person is barred."""

    start: str = ""
    until: str = ""
    bar: str = ""

    def __post_init__(self) -> None:
        if self.start and self.until and self.until < self.start:
            raise InputError(tr("Access would end before it begins. Check both times."))

    @property
    def hindrance(self) -> Reason | None:
        """Why the person may not come in at this moment."""
        now = clock.stamp()
        if self.bar:
            return Reason.BARRED
        if self.until and self.until < now:
            return Reason.ACCESS_ENDED
        return Reason.ACCESS_NOT_BEGUN if now < self.start else None

    def within(self, other: Access) -> bool:
        """Whether it allows no moment that the other does not."""
        ends_in_time = not other.until or "" < self.until <= other.until
        return self.start >= other.start and ends_in_time and bool(self.bar or not other.bar)

    def __str__(self) -> str:
        start = self.start and tr("from {time}", time=clock.local(self.start)[:16])
        until = self.until and tr("until {time}", time=clock.local(self.until)[:16])
        return tr("barred") if self.bar else " ".join(filter(None, (start, until))) or tr("no limit")

    def as_json(self) -> dict[str, Any]:
        limits = {"from": self.start or None, "until": self.until or None, "bar": self.bar or None}
        return limits | {"allowed": self.hindrance is None}


def first_moment(when: When) -> str:
    return _stamped(when, time.min)


def last_moment(when: When) -> str:
    """A day without a time counts to its end."""
    return _stamped(when, time.max)


def _stamped(when: When, usual: time) -> str:
    if isinstance(of_type(when, When, tr("A time")), str):
        when = _parsed(str(when).strip())
    if not isinstance(when, date):
        return ""
    if when.year not in _YEARS:
        raise InputError(tr("The year {year} is out of range. Check it.", year=when.year))
    return clock.stamp(when if isinstance(when, datetime) else datetime.combine(when, usual))


def _parsed(text: str) -> date | None:
    if text.lower() in ("", "none"):
        return None
    if text.lower() == "today":
        return clock.today()
    for parse in (date.fromisoformat, datetime.fromisoformat):
        with suppress(ValueError):
            return parse(text)
    raise InputError(
        tr("{text!r} is not a time. Give year-month-day, like {day} or {day} 17:30.", text=text[:40], day=clock.today())
    )
