"""The log of attempts, and the waits that failures in a row impose."""

import math
from dataclasses import dataclass
from datetime import date, datetime, time
from typing import Any

from station.domain.people import Excerpt
from station.errors import WaitError
from station.gallery.database import Database, Row
from station.gallery.people import MATCHES_SEARCH
from station.support import clock
from station.support.language import tr
from station.support.text import folded

# After NIST SP 800-63B: from the fifth failure in a row, a wait that doubles with each further one, and then a stop.
ALLOWED_FAILURES = 5
MOST_FAILURES = 50
FIRST_WAIT_SECONDS = 30
LONGEST_WAIT_SECONDS = 3600
# A desk sees unknown visitors all day. It is allowed more, forgets one every so many seconds, and is never stopped.
ALLOWED_UNKNOWN = 25
FORGETTING_SECONDS = 120
# In the place of a person's key, for failed identifications.
STATION = 0

_OWN = ("account", "kind", "source", "traits", "decision", "tries", "distance", "threshold")
_DETAILS = ("face_distance", "eyes_distance", "reason")
COLUMNS = ("at", "person", "name", *_OWN, *_DETAILS)
ORDERS = {"at": "at", "person": "people.id", "name": "folded_name"} | {name: f"a.{name}" for name in _OWN}
_JOINED = "attempts a LEFT JOIN people ON key = a.person"


@dataclass(frozen=True)
class AttemptFilter:
    """Whatever is left empty lets everything through. Days are local, and both ends count."""

    search: str = ""
    decision: str = ""
    source: str = ""
    first_day: date | None = None
    last_day: date | None = None
    person: int | None = None

    def sql(self) -> tuple[str, list[object]]:
        terms: dict[str, list[object]] = {
            f"a.person IN (SELECT key FROM people WHERE {MATCHES_SEARCH})": [folded(self.search)] * 2,
            "decision = ?": [self.decision],
            "instr(source, ?)": [self.source],
            "at >= ?": [self.first_day and clock.stamp(datetime.combine(self.first_day, time.min))],
            "at <= ?": [self.last_day and clock.stamp(datetime.combine(self.last_day, time.max))],
            "a.person = ?": [self.person],
        }
        used = {term: values for term, values in terms.items() if values[0]}
        return f"WHERE {' AND '.join(used)}" if used else "", [value for each in used.values() for value in each]


class Attempts:
    def __init__(self, db: Database) -> None:
        self._db = db

    def add(self, entry: Row) -> None:
        self._db.insert("attempts", {"at": clock.stamp(), **entry})

    def count(self, wanted: AttemptFilter) -> int:
        where, values = wanted.sql()
        return self._db.value(f"SELECT count(*) FROM attempts a {where}", *values)

    def listed(self, wanted: AttemptFilter, window: Excerpt) -> list[dict[str, Any]]:
        where, values = wanted.sql()
        own = ", ".join(f"a.{name}" for name in _OWN + _DETAILS)
        # Sorting the ids alone, and joining only the rows in the window, is several times faster on a long log.
        tables = _JOINED if window.order in ("person", "name") else "attempts a"
        chosen = f"SELECT a.id FROM {tables} {where} {window.sql(ORDERS, 'a.id')}"
        in_order = Excerpt(window.order, window.descending).sql(ORDERS, "a.id")
        sql = f"SELECT at, people.id AS person, name, {own} FROM {_JOINED} WHERE a.id IN ({chosen}) {in_order}"
        return self._db.rows(sql, *values)

    def scored(self, model: str) -> list[tuple[float, float | None, int]]:
        """For each decision of this model, oldest first: its distance, the rate it needed, and whether it matched."""
        return self._db.run(
            "SELECT distance, needed_fmr, decision = 'match' FROM attempts WHERE model = ? AND distance NOT NULL", model
        )

    def wait(self, subject: int) -> int:
        """The seconds until this person, or the station, may try again, unless they are stopped."""
        failures, since = self._failures(subject)
        excess = round(failures) - (ALLOWED_UNKNOWN if subject == STATION else ALLOWED_FAILURES)
        return max(0, math.ceil(min(LONGEST_WAIT_SECONDS, FIRST_WAIT_SECONDS << excess) - since)) if excess >= 0 else 0

    def hindrance(self, subject: int) -> str | None:
        """In words, why this person, or the station, may not try now."""
        if subject != STATION and self._failures(subject)[0] >= MOST_FAILURES:
            return tr("Stopped after {count} failures in a row. Ask an administrator to lift it.", count=MOST_FAILURES)
        if seconds := self.wait(subject):
            return tr(
                "Too many failures in a row. Wait {seconds} seconds, or ask an administrator to lift the wait.",
                seconds=seconds,
            )
        return None

    def check_wait(self, subject: int) -> None:
        if hindrance := self.hindrance(subject):
            raise WaitError(hindrance)

    def count_failure(self, subject: int) -> None:
        failures, since = self._failures(subject)
        kept = max(0, failures - since / FORGETTING_SECONDS) if subject == STATION else failures
        self._db.run("REPLACE INTO waits VALUES (?, ?, ?)", subject, kept + 1, clock.now().isoformat())

    def _failures(self, subject: int) -> tuple[float, float]:
        """How many, and the seconds since the last. A clock that was set back counts as time gone by."""
        for failures, at in self._db.run("SELECT failures, at FROM waits WHERE person = ?", subject):
            return failures, abs((clock.now() - datetime.fromisoformat(at)).total_seconds())
        return 0, 0

    def clear_lockout(self, subject: int) -> None:
        self._db.run("DELETE FROM waits WHERE person = ?", subject)
