"""One connection to a SQLCipher file: its key, its transactions, and its errors in plain words."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, closing, contextmanager
from pathlib import Path
from typing import Any

import sqlcipher3
import sqlite_utils

from station.domain.listings import Excerpt
from station.errors import DamageError, GalleryError
from station.gallery.crypto import Secrets, derived
from station.gallery.keyring import check_format
from station.gallery.sqlite.schema import FORMAT_VERSION, migrations
from station.gallery.store import Fields
from station.support.language import tr
from station.support.text import searchable

LOCK_SECONDS = 30
# Large enough that a template fits in its page.
PAGE_BYTES = 8192
_CACHE_KIB = 64 * 1024
# Pages that are rewritten stay in memory until the commit: each is then encrypted once, and readers need not wait.
_REWRITING_CACHE_KIB = 1024 * 1024


def ordered(excerpt: Excerpt, columns: Mapping[str, str], tiebreak: str) -> str:
    way, limit = "DESC" if excerpt.descending else "ASC", -1 if excerpt.limit is None else excerpt.limit
    return f"ORDER BY {columns[excerpt.order]} {way}, {tiebreak} {way} LIMIT {limit:d} OFFSET {excerpt.offset:d}"


def where(terms: Mapping[str, Sequence[object] | None]) -> tuple[str, list[object]]:
    """The clause and the values of those terms that are not None."""
    used = {term: values for term, values in terms.items() if values is not None}
    return f"WHERE {' AND '.join(used)}" if used else "", [value for each in used.values() for value in each]


def exists(path: Path) -> bool:
    """An empty file is what an interrupted creation leaves, so it counts as no gallery."""
    return path.is_file() and path.stat().st_size > 0


class Database:
    """Use each instance from one thread. Other threads and processes may have the same file open."""

    def __init__(self, path: Path, secrets: Secrets) -> None:
        """Makes an empty private file if there is none."""
        self.path, self._secrets = path, secrets
        # Run once, when the transaction in hand has ended either way.
        self.afterwards: Callable[[], None] | None = None
        with self.explained():
            if not exists(path):
                path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                if not path.exists():
                    os.close(os.open(path, os.O_CREAT | os.O_WRONLY, 0o600))
                path.chmod(0o600)
            self._connection = sqlcipher3.connect(str(path), timeout=LOCK_SECONDS, isolation_level=None)
            try:
                for pragma in (
                    "cipher_log_level = NONE",
                    f'''key = "x'{derived(secrets.data, "pages").hex()}'"''',
                    "cipher_compatibility = 4",
                    f"cipher_page_size = {PAGE_BYTES}",
                    "foreign_keys = ON",
                    "temp_store = MEMORY",
                    f"cache_size = -{_CACHE_KIB}",
                    # The default journal is kept, because a write-ahead log would hold on to erased pages.
                    "secure_delete = ON",
                    "synchronous = EXTRA",
                    # Without this, macOS leaves a commit in the drive's cache.
                    "fullfsync = ON",
                ):
                    self._connection.execute(f"PRAGMA {pragma}")
                self._equip()
                check_format(path, self.version, FORMAT_VERSION)
            except BaseException:
                self.close()
                raise

    def _equip(self) -> None:
        self._connection.create_function("searchable", 1, searchable)
        self._db = sqlite_utils.Database(self._connection, execute_plugins=False)

    def close(self) -> None:
        self._connection.close()

    @property
    def version(self) -> int:
        return self.value("PRAGMA user_version")

    @property
    def changes(self) -> tuple[int, int]:
        """Differs after any write, by this connection or another."""
        return self.value("PRAGMA data_version"), self._connection.total_changes

    def migrate(self) -> None:
        if self.version < FORMAT_VERSION:
            with self.transaction():
                migrations.apply(self._db)

    @contextmanager
    def transaction(self, write: bool = True) -> Iterator[None]:
        """All or nothing. A writer takes the lock first, so that what it reads still holds when it writes."""
        if self._connection.in_transaction:
            yield
            return
        with self.explained():
            self._connection.execute("BEGIN IMMEDIATE" if write else "BEGIN")
            try:
                yield
                self._connection.commit()
            finally:
                self._connection.rollback()
                afterwards, self.afterwards = self.afterwards, None
                if afterwards:
                    afterwards()

    def run(self, sql: str, *values: object) -> list[Any]:
        with self.explained():
            return self._connection.execute(sql, values).fetchall()

    def run_each(self, sql: str, rows: Iterable[Sequence[object]]) -> None:
        with self.explained():
            self._connection.executemany(sql, rows)

    def value(self, sql: str, *values: object) -> Any:
        """The first column of the first row, if any."""
        return next((row[0] for row in self.run(sql, *values)), None)

    def rows(self, sql: str, *values: object) -> list[dict[str, Any]]:
        with self.explained():
            return list(self._db.query(sql, values))

    def insert(self, table: str, row: Fields, verb: str = "INSERT") -> None:
        self.run(f"{verb} INTO {table} ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})", *row.values())

    def update(self, table: str, key: int, row: Fields) -> None:
        self.run(f"UPDATE {table} SET {', '.join(f'{name} = ?' for name in row)} WHERE rowid = ?", *row.values(), key)

    @contextmanager
    def rewriting(self, *tables: str) -> Iterator[None]:
        """A transaction that ends by writing these tables to fresh pages.

        `secure_delete` overwrites a row where it lies, but not the copies left behind when pages were rebalanced.
        Emptying a table overwrites all its pages, provided that foreign keys are off.
        """
        self.run("PRAGMA foreign_keys = OFF")
        try:
            with self.transaction():
                yield
                self.run(f"PRAGMA cache_size = -{_REWRITING_CACHE_KIB}")
                for table in tables:
                    self._rewrite(table)
        finally:
            self.run("PRAGMA foreign_keys = ON")
            self.run(f"PRAGMA cache_size = -{_CACHE_KIB}")

    def _rewrite(self, table: str) -> None:
        """Between tables that are alike, indexes too, SQLite copies each index in order instead of building it anew."""
        own = "SELECT type, name, sql FROM sqlite_schema WHERE tbl_name = ? AND sql NOT NULL ORDER BY type = 'index'"
        for kind, name, sql in self.run(own, table):
            head = "TEMP TABLE kept" if kind == "table" else f"INDEX kept_{name} ON kept"
            self.run(f"CREATE {head} {sql[sql.index('(') :]}")
        self.run(f"INSERT INTO kept SELECT * FROM {table}")
        self.run(f"DELETE FROM {table}")
        self.run(f"INSERT INTO {table} SELECT * FROM kept")
        self.run("DROP TABLE kept")

    def check(self) -> None:
        """Read every page, also the free ones. Raises DamageError for a changed byte or a broken structure."""
        with self.transaction(write=False):
            whole = self.run("PRAGMA quick_check") == [("ok",)]
            if not whole or self.run("PRAGMA cipher_integrity_check") or self.run("PRAGMA foreign_key_check"):
                raise self.damaged()

    def copy_to(self, path: Path) -> None:
        """Write a snapshot under the same key, all or nothing, and read it back."""
        with closing(Database(path, self._secrets)) as copy, self.transaction(write=False):
            # Reading first takes the lock, with a time limit. The copying itself would wait for ever.
            self.run("SELECT count(*) FROM settings")
            with copy.explained():
                self._connection.backup(copy._connection)
        with closing(Database(path, self._secrets)) as copy:
            copy.check()

    def damaged(self) -> DamageError:
        return _damaged(self.path)

    def explained(self) -> AbstractContextManager[None]:
        return explained_for(self.path)


class MemoryDatabase(Database):
    """A gallery's tables, empty and in memory. They may hold only a part of one, so no foreign key is enforced."""

    def __init__(self) -> None:
        self.path, self.afterwards = Path(":memory:"), None
        self._connection = sqlcipher3.connect(":memory:", isolation_level=None)
        for pragma in (f"page_size = {PAGE_BYTES}", "temp_store = MEMORY", "secure_delete = ON"):
            self.run(f"PRAGMA {pragma}")
        self._equip()
        self.migrate()

    @contextmanager
    def filling(self, table: str) -> Iterator[None]:
        """Its indexes are built afterwards, which is quicker for many rows."""
        own = "SELECT name, sql FROM sqlite_schema WHERE tbl_name = ? AND type = 'index' AND sql NOT NULL"
        indexes = dict(self.run(own, table))
        for name in indexes:
            self.run(f"DROP INDEX {name}")
        try:
            yield
        finally:
            for sql in indexes.values():
                self.run(sql)


@contextmanager
def explained_for(path: Path) -> Iterator[None]:
    try:
        yield
    except (sqlcipher3.DatabaseError, OSError) as error:
        kind = getattr(error, "sqlite_errorname", "")
        if kind.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
            raise _damaged(path) from error
        if kind.startswith("SQLITE_BUSY"):
            raise busy() from error
        raise GalleryError(
            tr(
                "Cannot use {path}: {cause}. Nothing was changed. Check the free space and the permissions.",
                path=path,
                cause=getattr(error, "strerror", None) or error,
            )
        ) from error


def busy() -> GalleryError:
    return GalleryError(tr("Another program is keeping the gallery busy. Try again."))


def _damaged(path: Path) -> DamageError:
    return DamageError(
        tr(
            "{path} is damaged or changed, or does not fit its key file. Restore a backup (`station restore`).",
            path=path,
        )
    )
