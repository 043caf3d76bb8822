"""How a gallery's tables are cut into parcels, each of which is one sealed row on the server."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from operator import itemgetter
from typing import Any

from station.gallery.sqlite.database import Database

Key = int | str
# A key, and the values of all the rows that have it. Without rows, it stands for their removal.
Parcel = tuple[Key, Sequence[Sequence[Any]]]


@dataclass(frozen=True, eq=False)
class Shelf:
    """The rows of a table, or `only` some, in one parcel for each value of `key`. The numbers are part of the format.

    The server can find a parcel by its `tag` and `time` columns. A parcel that `shrinks` may lose rows. `batch` is how
    many are read at once.
    """

    number: int
    table: str
    key: str
    only: str = "1"
    tag: str = ""
    time: str = ""
    shrinks: bool = False
    batch: int = 10_000


# In the order in which a file's foreign keys let them be filled.
SHELVES = (
    SETTINGS := Shelf(1, "settings", "name"),
    CONSENT_TEXTS := Shelf(2, "consent_texts", "version"),
    PINS := Shelf(3, "pins", "name"),
    ERASED := Shelf(4, "erased", "person"),
    PEOPLE := Shelf(5, "people", "key", tag="id"),
    WAITS := Shelf(6, "waits", "person", shrinks=True),
    SKETCHES := Shelf(7, "templates", "person", "traits = ''", shrinks=True),
    TEMPLATES := Shelf(8, "templates", "person", "traits != ''", shrinks=True, batch=500),
    SAMPLES := Shelf(9, "samples", "person", shrinks=True, batch=20),
    ATTEMPTS := Shelf(10, "attempts", "id", tag="person", time="at"),
    EVENTS := Shelf(11, "events", "number", tag="person", time="at"),
    # What the next entry of the audit log needs, in one parcel each, so that no desk must read the log to add to it.
    AUDIT_KEY := Shelf(12, "audit_key", "+1", shrinks=True),
    LAST_ENTRY := Shelf(13, "audit", "+1", "id = (SELECT max(id) FROM audit)"),
    AUDIT := Shelf(14, "audit", "id", tag="person"),
    NOTES := Shelf(15, "notes", "entry", tag="person"),
)
BY_NUMBER = {shelf.number: shelf for shelf in SHELVES}
# The key of a shelf that has one parcel.
SOLE = 1


class Shelving:
    """Takes parcels out of a gallery's tables and puts them in, be they in a file or in memory."""

    def __init__(self, db: Database) -> None:
        self._db = db
        # A sample's id only keeps the order, and would clash between desks.
        names = "SELECT name FROM pragma_table_info(?1) WHERE (?1, name) != ('samples', 'id') ORDER BY cid"
        self.columns = {shelf: [name for (name,) in db.run(names, shelf.table)] for shelf in SHELVES}

    def take(self, shelf: Shelf, key: Key) -> Parcel:
        return key, [row[1:] for row in self._rows(shelf, f"{shelf.key} = ?", key)]

    def take_all(self, shelf: Shelf) -> Iterator[list[Parcel]]:
        every = f"SELECT DISTINCT {shelf.key} AS k FROM {shelf.table} WHERE {shelf.only} ORDER BY k"
        keys = [key for (key,) in self._db.run(every)]
        for start in range(0, len(keys), shelf.batch):
            batch = keys[start : start + shelf.batch]
            rows = self._rows(shelf, f"{shelf.key} BETWEEN ? AND ?", batch[0], batch[-1])
            yield [(key, [row[1:] for row in group]) for key, group in groupby(rows, itemgetter(0))]

    def _rows(self, shelf: Shelf, wanted: str, *values: Key) -> list[Any]:
        sql = f"SELECT {shelf.key} AS k, {', '.join(self.columns[shelf])} FROM {shelf.table}"
        return self._db.run(f"{sql} WHERE {shelf.only} AND {wanted} ORDER BY k{', id' * (shelf is SAMPLES)}", *values)

    def put(self, shelf: Shelf, parcels: Sequence[Parcel]) -> None:
        if shelf.shrinks:
            self.drop(shelf, [key for key, _ in parcels])
        columns = self.columns[shelf]
        self._db.run_each(
            f"REPLACE INTO {shelf.table} ({', '.join(columns)}) VALUES ({', '.join('?' * len(columns))})",
            [row for _, rows in parcels for row in rows],
        )

    def drop(self, shelf: Shelf, keys: Collection[Key]) -> None:
        self._db.run_each(f"DELETE FROM {shelf.table} WHERE {shelf.only} AND {shelf.key} = ?", zip(keys))

    def clear(self, shelf: Shelf) -> None:
        self._db.run(f"DELETE FROM {shelf.table} WHERE {shelf.only}")
