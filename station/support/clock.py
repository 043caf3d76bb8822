"""The time, as the gallery stores it: in UTC, as text that sorts."""

from datetime import UTC, date, datetime, timedelta

# A smaller difference from a server's clock is left alone, so that the time does not jitter back and forth.
_TOLERANCE = timedelta(seconds=0.5)
_offset = timedelta()


def now() -> datetime:
    """By this computer's clock or, once this program has met a shared gallery, by its server's."""
    return _own_time() + _offset


def follow(server_time: datetime, age: timedelta) -> None:
    """Keep to a server's clock, which showed this time at most `age` ago."""
    global _offset
    least = server_time - _own_time()
    if not least - _TOLERANCE <= _offset <= least + age + _TOLERANCE:
        _offset = least


def _own_time() -> datetime:
    return datetime.now(UTC)


def today() -> date:
    """In the desk's time zone."""
    return now().astimezone().date()


def stamp(moment: datetime | None = None) -> str:
    return (moment or now()).astimezone(UTC).isoformat(timespec="seconds")


def local(stamped: str) -> str:
    return datetime.fromisoformat(stamped).astimezone().strftime("%Y-%m-%d %H:%M:%S")


def seconds_since(stamped: str) -> float:
    """A clock that was set back counts as time gone by."""
    return abs((now() - datetime.fromisoformat(stamped)).total_seconds())
