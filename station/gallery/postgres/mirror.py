"""The part of a shared gallery that this desk has needed so far, unsealed, in a gallery file's tables in memory.

The server cannot search or sort sealed rows. So whatever a question needs is first brought here, and the queries of
the gallery file answer it. Writes are made here first, and what they changed is then sealed for the server.
"""

import time
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from enum import Enum, auto
from typing import Any

from station.domain.sharing import SERVER_AWAY
from station.errors import GalleryError
from station.gallery.crypto import Secrets
from station.gallery.postgres import schema, shelves
from station.gallery.postgres.address import ServerAddress
from station.gallery.postgres.connection import Connection, Statement
from station.gallery.postgres.ledger import LOCK, SNAPSHOT, Ledger
from station.gallery.postgres.sealing import Sealing
from station.gallery.postgres.shelves import PEOPLE, SKETCHES, TEMPLATES, WAITS, Key, Parcel, Shelf, Shelving
from station.gallery.sqlite.database import MemoryDatabase
from station.gallery.sqlite.people import PeopleTable

# A notification may be lost or late, so a read asks for news anyway if the last is older than this.
FRESH_SECONDS = 2.0
_MOST_TEMPLATES = 2000
_ALWAYS_WHOLE = (
    *(shelves.SETTINGS, shelves.CONSENT_TEXTS, shelves.PINS),
    *(shelves.ERASED, shelves.AUDIT_KEY, shelves.LAST_ENTRY),
)
_LOWEST_SLOT = -(2**63)
# The server may have kept an erased person's row, and hand it out again.
_DROP_RETURNED = "DELETE FROM people WHERE key IN (SELECT person FROM erased WHERE person BETWEEN ? AND ?)"


class Stance(Enum):
    IDLE = auto()
    # In a transaction that reads, and has not had to ask the server yet.
    READING = auto()
    IN_SNAPSHOT = auto()
    WRITING = auto()


class Mirror:
    """Whatever it has is as of the ledger's version, but for the sketches of people who are not `held`."""

    def __init__(self, address: ServerAddress, secrets: Secrets) -> None:
        self.connection, self.db = Connection(address), MemoryDatabase()
        self.shelving = Shelving(self.db)
        self.sealing = Sealing(address, secrets, self.shelving.columns)
        self.ledger = Ledger(self.connection, self.sealing)
        self.whole: set[Shelf] = set(_ALWAYS_WHOLE)
        # The keys whose parcels are here, or are known not to exist.
        self.held: dict[Shelf, set[Key]] = {PEOPLE: set(), TEMPLATES: set()}
        self._stance, self._news_at = Stance.IDLE, 0.0

    def close(self) -> None:
        self.connection.close()
        self.db.close()

    def refresh(self) -> None:
        if self._stance is Stance.IDLE:
            self._begin((SNAPSHOT,), ("ROLLBACK",))

    @contextmanager
    def reading(self) -> Iterator[None]:
        if self._stance is not Stance.IDLE:
            yield
            return
        if self.connection.has_news() or time.monotonic() - self._news_at > FRESH_SECONDS:
            self.refresh()
        self._stance = Stance.READING
        try:
            yield
        finally:
            if self._stance is Stance.IN_SNAPSHOT:
                self.ledger.end()
            self._stance = Stance.IDLE

    @contextmanager
    def writing(self, creating: bool = False) -> Iterator[None]:
        if self._stance is Stance.WRITING:
            yield
            return
        afterwards = Stance.IDLE if self._stance is Stance.IDLE else Stance.READING
        if self._stance is Stance.IN_SNAPSHOT:
            self.ledger.end()
        self._stance = afterwards
        if creating:
            self.ledger.start_over()
            self.connection.exchange(("BEGIN",), *schema.TABLES)
        else:
            self._begin(LOCK)
        self._stance, whole = Stance.WRITING, set(self.whole)
        try:
            with self.db.transaction(), self.ledger.writing():
                yield
        except BaseException:
            self.whole, self.held = whole, {shelf: set() for shelf in self.held}
            self.shelving.clear(TEMPLATES)
            raise
        finally:
            self._stance = afterwards

    def stage(self, shelf: Shelf, key: Key) -> None:
        """Give the server this parcel as it is here now."""
        self.ledger.stage(shelf, self.shelving.take(shelf, key))

    def ask(self, *statements: Statement) -> list[list[Any]]:
        """Inside `reading` or `writing`."""
        if self._stance is not Stance.READING:
            return self.ledger.exchange(*statements)
        self._stance = Stance.IN_SNAPSHOT
        return self._catch_up((SNAPSHOT,), *statements)

    def fetch(self, sql: str, *values: object) -> dict[Shelf, list[Parcel]]:
        """Bring here the rows that a query finds."""
        parcels = self.sealing.opened(self.ask((sql, *values))[0])
        self._put(parcels)
        return parcels

    def hold(self, keys: Collection[int], templates: bool = False) -> None:
        """These people with their waits, or a desk's wait."""
        self.make_room()
        held = self.held[TEMPLATES if templates else PEOPLE]
        if missing := [key for key in keys if key not in held]:
            wanted = [PEOPLE, WAITS, SKETCHES, TEMPLATES] if templates else [PEOPLE, WAITS]
            sql = f"{schema.ROWS} WHERE shelf = ANY($1::smallint[]) AND slot = ANY($2::bigint[])"
            self.fetch(sql, [shelf.number for shelf in wanted], [self.sealing.disguised(key) for key in missing])
            self.held[PEOPLE].update(missing)
            held.update(missing)

    def make_room(self) -> None:
        if len(self.held[TEMPLATES]) > _MOST_TEMPLATES:
            self.shelving.drop(TEMPLATES, self.held[TEMPLATES])
            self.held[TEMPLATES].clear()

    def hold_whole(self, *wanted: Shelf) -> None:
        # The news that comes with one shelf may take another away.
        while shelf := next((one for one in wanted if one not in self.whole), None):
            with self.db.filling(shelf.table):
                for parcels in self.batches(shelf):
                    self._put({shelf: parcels})
            self.whole.add(shelf)

    def batches(self, shelf: Shelf) -> Iterator[list[Parcel]]:
        """All of a shelf, as it is on the server."""
        sql, first = f"{schema.ROWS} WHERE shelf = $1 AND slot >= $2 ORDER BY slot LIMIT $3", _LOWEST_SLOT
        while rows := self.ask((sql, shelf.number, first, shelf.batch))[0]:
            yield self.sealing.opened(rows)[shelf]
            if len(rows) < shelf.batch:
                return
            first = rows[-1][1] + 1

    def forget(self, *unwanted: Shelf) -> None:
        for shelf in unwanted:
            self.shelving.clear(shelf)
            self.whole.discard(shelf)

    def _begin(self, opening: tuple[Statement, ...], *more: Statement) -> None:
        """The one place that reconnects, so that no transaction goes on over a new connection."""
        self.connection.has_news()
        if self.connection.is_open:
            try:
                self._catch_up(opening, *more)
                return
            except GalleryError as error:
                if error.code != SERVER_AWAY:
                    raise
        # The server that answers now may have been restored from a backup, so nothing that is known is kept.
        self.ledger.start_over()
        self.forget(*shelves.SHELVES)
        self.whole, self.held = set(_ALWAYS_WHOLE), {shelf: set() for shelf in self.held}
        self._catch_up(opening, *more)

    def _catch_up(self, opening: tuple[Statement, ...], *more: Statement) -> list[list[Any]]:
        before = self.ledger.head
        followed = [*self.whole, *((PEOPLE, WAITS) if before.version else ())]
        try:
            changed, found = self.ledger.news(opening, followed, *more)
            self._put(changed)
            if before.version:
                self._drop_outdated(changed)
            if self.ledger.head.prunings != before.prunings:
                self.forget(shelves.ATTEMPTS, shelves.EVENTS)
        except BaseException:
            self.connection.close()
            raise
        self._news_at = time.monotonic()
        return found

    def _drop_outdated(self, changed: Mapping[Shelf, Sequence[Parcel]]) -> None:
        for key, _ in changed.get(shelves.ERASED, ()):
            PeopleTable(self.db).remove(int(key))
        if outdated := self.held[TEMPLATES].intersection(key for key, _ in changed.get(PEOPLE, ())):
            self.shelving.drop(TEMPLATES, outdated)
            self.held[TEMPLATES] -= outdated

    def _put(self, parcels: Mapping[Shelf, Sequence[Parcel]]) -> None:
        if parcels:
            with self.db.transaction():
                for shelf, some in parcels.items():
                    self.shelving.put(shelf, some)
                if keys := [key for key, _ in parcels.get(PEOPLE, ())]:
                    self.db.run(_DROP_RETURNED, min(keys), max(keys))
