"""The attempts of a gallery file, and its counts of failures."""

from datetime import date, datetime, time
from typing import Any

from station.domain.listings import ATTEMPT_FIELDS, AttemptFilter, Excerpt
from station.domain.verdict import RECOGNISED
from station.gallery.sqlite.database import Database, ordered, where
from station.gallery.sqlite.people import MATCHES_SEARCH, searched_for
from station.gallery.store import Failures, Fields
from station.support import clock

_OWN = [name for name in ATTEMPT_FIELDS if name not in ("person", "name")]
ORDERS = {name: f"a.{name}" for name in _OWN} | {"person": "people.id", "name": "folded_name"}
_JOINED = "attempts a LEFT JOIN people ON key = a.person"


class AttemptTable:
    def __init__(self, db: Database) -> None:
        self._db = db

    def add(self, attempt: Fields) -> None:
        self._db.insert("attempts", {**attempt, "reason_codes": " ".join(attempt.get("reason_codes", ()))})

    def count(self, wanted: AttemptFilter) -> int:
        clause, values = _where(wanted)
        return self._db.value(f"SELECT count(*) FROM attempts a {clause}", *values)

    def listed(self, wanted: AttemptFilter, excerpt: Excerpt) -> list[dict[str, Any]]:
        clause, values = _where(wanted)
        # Sorting the ids alone, and joining only the rows of the excerpt, is several times faster on a long log.
        tables = _JOINED if excerpt.order in ("person", "name") else "attempts a"
        chosen = f"SELECT a.id FROM {tables} {clause} {ordered(excerpt, ORDERS, 'a.id')}"
        fields = ", ".join(f"{(ORDERS | {'name': 'name'})[name]} AS {name}" for name in ATTEMPT_FIELDS)
        in_order = ordered(Excerpt(excerpt.order, excerpt.descending), ORDERS, "a.id")
        return self._rows(f"SELECT {fields} FROM {_JOINED} WHERE a.id IN ({chosen}) {in_order}", *values)

    def of_person(self, person_key: int) -> list[dict[str, Any]]:
        rows = self._rows("SELECT * FROM attempts WHERE person = ? ORDER BY id", person_key)
        return [{name: value for name, value in row.items() if name != "id"} for row in rows]

    def _rows(self, sql: str, *values: object) -> list[dict[str, Any]]:
        return [row | {"reason_codes": row["reason_codes"].split()} for row in self._db.rows(sql, *values)]

    def scored(self, model: str) -> list[tuple[float, float | None, int]]:
        sql = """SELECT distance, needed_fmr, decision IN (?, ?, ?) FROM attempts
            WHERE model = ? AND distance NOT NULL"""
        return self._db.run(sql, *RECOGNISED, model)

    def any_before(self, stamp: str) -> bool:
        return bool(self._db.value("SELECT 1 FROM attempts WHERE at < ? LIMIT 1", stamp))

    def remove_before(self, stamp: str) -> None:
        self._db.run("DELETE FROM attempts WHERE at < ?", stamp)

    def failures(self, subject: int) -> Failures | None:
        rows = self._db.run("SELECT failures, at FROM waits WHERE person = ?", subject)
        return Failures(*rows[0]) if rows else None

    def set_failures(self, subject: int, failures: Failures | None) -> None:
        if failures:
            self._db.run("REPLACE INTO waits VALUES (?, ?, ?)", subject, failures.count, failures.at)
        else:
            self._db.run("DELETE FROM waits WHERE person = ?", subject)


def _where(wanted: AttemptFilter) -> tuple[str, list[object]]:
    return where(
        {
            f"a.person IN (SELECT key FROM people WHERE {MATCHES_SEARCH})": searched_for(wanted.search),
            "decision = ?": [wanted.decision] if wanted.decision else None,
            "instr(source, ?)": [wanted.source] if wanted.source else None,
            "at >= ?": _stamped(wanted.first_day, time.min),
            "at <= ?": _stamped(wanted.last_day, time.max),
            "a.person = ?": [wanted.person] if wanted.person else None,
        }
    )


def _stamped(day: date | None, moment: time) -> list[str] | None:
    return [clock.stamp(datetime.combine(day, moment))] if day else None
