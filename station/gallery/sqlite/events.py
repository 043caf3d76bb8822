"""The events of a gallery file."""

from dataclasses import asdict, replace

from station.domain.site import Event
from station.gallery.sqlite.database import Database

_OWN = "number, at, events.kind, account, desk, decision, liveness, direction, admitted"


class EventTable:
    def __init__(self, db: Database) -> None:
        self._db = db

    def add(self, event: Event, person_key: int | None) -> None:
        row = {name: value for name, value in asdict(event).items() if name != "name"}
        # An audit log whose end was cut off gives a number again.
        self._db.insert("events", row | {"person": person_key}, "REPLACE")

    def since(self, number: int, limit: int) -> list[Event]:
        sql = f"""SELECT {_OWN}, id AS person, name FROM events LEFT JOIN people ON key = events.person
            WHERE number > ? ORDER BY number LIMIT ?"""
        return [replace(Event(**row), admitted=bool(row["admitted"])) for row in self._db.rows(sql, number, limit)]

    def latest(self) -> int:
        return self._db.value("SELECT max(number) FROM events") or 0

    def remove_before(self, stamp: str) -> None:
        self._db.run("DELETE FROM events WHERE at < ?", stamp)
