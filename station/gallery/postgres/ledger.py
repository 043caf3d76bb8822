"""Transactions on the server. Each begins with the news since the last, and its writes travel with its commit."""

import hashlib
import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from typing import Any

from station.domain.sharing import SERVER_AWAY
from station.errors import GalleryError
from station.gallery.keyring import check_format
from station.gallery.postgres import schema
from station.gallery.postgres.connection import CHANNEL, Connection, Statement
from station.gallery.postgres.sealing import Head, SealedRow, Sealing, damaged
from station.gallery.postgres.shelves import Parcel, Shelf
from station.gallery.sqlite.database import LOCK_SECONDS
from station.gallery.sqlite.schema import FORMAT_VERSION
from station.support import clock
from station.support.language import tr

_MOST_STAGED_BYTES = 4_000_000
SNAPSHOT: Statement = ("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY",)
LOCK: tuple[Statement, ...] = (
    ("BEGIN ISOLATION LEVEL READ COMMITTED",),
    # A desk that vanishes with the write lock must lose it before the others give up.
    (f"SET LOCAL idle_in_transaction_session_timeout = '{LOCK_SECONDS - 5}s'",),
    ("SELECT FROM station_head FOR UPDATE",),
)
_HEAD = """SELECT format, version, box, CASE WHEN keyring_version > $1 THEN keyring END,
    extract(epoch FROM clock_timestamp())::float8 FROM station_head"""
_NEWS = f"{schema.ROWS} WHERE version > $1 AND shelf = ANY($2::smallint[])"


class Ledger:
    """`head` and `keyring` are as of the last news, with the changes of the transaction in hand."""

    def __init__(self, connection: Connection, sealing: Sealing) -> None:
        self.connection, self._sealing = connection, sealing
        self.head, self.keyring = Head(), b""
        self._highest_version = 0
        self._unsent: list[Statement] = []
        self._staged: dict[tuple[int, int], SealedRow] = {}
        self._staged_bytes, self._has_written = 0, False

    def start_over(self) -> None:
        self.connection.close()
        self.connection.open()
        self.head, self.keyring = Head(), b""

    def news(
        self, opening: tuple[Statement, ...], followed: list[Shelf], *more: Statement
    ) -> tuple[dict[Shelf, list[Parcel]], list[list[Any]]]:
        """Begin a transaction. Returns what has changed on these shelves, and the rows of `more` statements."""
        since, began = self.head.version, time.monotonic()
        asking = (_HEAD, since), (_NEWS, since, [shelf.number for shelf in followed])
        heads, changed, *found = self.connection.exchange(*opening, *asking, *more)[len(opening) :]
        if len(heads) != 1:
            raise damaged(self.connection.address)
        found_format, version, box, keyring, seconds = heads[0]
        check_format(self.connection.address, found_format, FORMAT_VERSION)
        head, parcels = self._sealing.opened_head(version, box), self._sealing.opened(changed)
        if version < since:
            raise damaged(self.connection.address)
        if version < self._highest_version:
            logging.getLogger("station").warning(
                tr("The server has gone back to an older state of the gallery. Repeat the latest bars and erasures.")
            )
        clock.follow(datetime.fromtimestamp(seconds, UTC), timedelta(seconds=time.monotonic() - began))
        self.head, self._highest_version = head, version
        self.keyring = self.keyring if keyring is None else keyring
        return parcels, found

    def exchange(self, *statements: Statement) -> list[list[Any]]:
        """Inside a transaction, whose writes so far go first."""
        self._queue_staged()
        unsent, self._unsent = self._unsent, []
        return self.connection.exchange(*unsent, *statements)[len(unsent) :]

    def end(self) -> None:
        """A transaction that has nothing to commit, without waiting for the server."""
        with suppress(GalleryError):
            self.connection.send(("ROLLBACK",))

    @contextmanager
    def writing(self) -> Iterator[None]:
        """The rest of a transaction that holds the write lock."""
        before = self.head, self.keyring
        self._has_written = False
        try:
            yield
            if self._has_written:
                self._commit()
            else:
                self.end()
        except BaseException:
            self.head, self.keyring = before
            self._unsent, self._staged, self._staged_bytes = [], {}, 0
            self.end()
            raise

    def stage(self, shelf: Shelf, parcel: Parcel) -> None:
        row = self._sealing.sealed(shelf, parcel, self.head.version + 1)
        self._staged[row[:2]], self._has_written = row, True
        self._staged_bytes += len(row[-1])
        if self._staged_bytes > _MOST_STAGED_BYTES:
            self.exchange()

    def queue(self, statement: Statement) -> None:
        self._queue_staged()
        self._unsent.append(statement)
        self._has_written = True

    def amend(self, **fields: Any) -> None:
        """The head, in a transaction that writes something else as well."""
        self.head = replace(self.head, **fields)

    def set_keyring(self, packed: bytes) -> None:
        self.keyring = packed
        self.amend(keyring=hashlib.sha256(packed).digest())
        self.queue(("UPDATE station_head SET keyring_version = $1, keyring = $2", self.head.version + 1, packed))

    def _queue_staged(self) -> None:
        if self._staged:
            self._unsent.append(schema.storing(self._staged.values()))
            self._staged, self._staged_bytes = {}, 0

    def _commit(self) -> None:
        self.amend(version=self.head.version + 1)
        head = "UPDATE station_head SET version = $1, box = $2", self.head.version, self._sealing.sealed_head(self.head)
        self.connection.has_news()
        was_open = self.connection.is_open
        try:
            self.exchange(head, (f"NOTIFY {CHANNEL}",), ("COMMIT",))
        except GalleryError as error:
            if not (was_open and error.code == SERVER_AWAY):
                raise
            message = tr(
                "The gallery's server went away while saving, so nothing was decided. "
                "When it is back, look whether the change was kept."
            )
            raise GalleryError(message, SERVER_AWAY) from None
        self._highest_version = self.head.version
