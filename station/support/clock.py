"""The time, as the gallery stores it: in UTC, as text that sorts."""

from datetime import UTC, date, datetime


def now() -> datetime:
    return datetime.now(UTC)


def today() -> date:
    """By the wall clock at the desk."""
    return now().astimezone().date()


def stamp(moment: datetime | None = None) -> str:
    return (moment or now()).astimezone(UTC).isoformat(timespec="seconds")


def local(stamped: str) -> str:
    return datetime.fromisoformat(stamped).astimezone().strftime("%Y-%m-%d %H:%M:%S")


def seconds_since(stamped: str) -> float:
    """A clock that was set back counts as time gone by."""
    return abs((now() - datetime.fromisoformat(stamped)).total_seconds())
