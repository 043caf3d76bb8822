"""A gallery file as a store."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from station.errors import DamageError
from station.gallery.crypto import Secrets
from station.gallery.keyring import Keyring, key_file
from station.gallery.sqlite import key_changes
from station.gallery.sqlite.attempts import AttemptTable
from station.gallery.sqlite.audit import AuditTable
from station.gallery.sqlite.database import Database
from station.gallery.sqlite.events import EventTable
from station.gallery.sqlite.people import PeopleTable
from station.gallery.sqlite.settings import SettingTables


class SqliteStore(SettingTables):
    def __init__(self, path: Path, secrets: Secrets) -> None:
        """Opens the file in whatever format it has, and makes an empty one if there is none."""
        super().__init__(Database(path, secrets))
        self.path, self._secrets = path, secrets
        self.people, self.attempts, self.audit = PeopleTable(self.db), AttemptTable(self.db), AuditTable(self.db)
        self.events = EventTable(self.db)
        self._keyring: tuple[object, Keyring] | None = None

    def refresh(self) -> None:
        """A file is always read as it is."""

    def transaction(self, write: bool = True) -> AbstractContextManager[None]:
        return self.db.transaction(write)

    @contextmanager
    def creating(self) -> Iterator[None]:
        """A transaction in which a file, even an empty one, gets today's format."""
        with self.transaction():
            self.db.migrate()
            yield

    def erasing(self) -> AbstractContextManager[None]:
        return self.db.rewriting("people", "notes")

    @property
    def changes(self) -> object:
        return self.db.changes

    def keyring(self) -> Keyring:
        path = key_file(self.path)
        state = path.exists() and ((found := path.stat()).st_ino, found.st_mtime_ns, found.st_size)
        if key_changes.staged_file(self.path).exists():
            self._keyring = None
            return key_changes.current(self.db, self._secrets)
        if self._keyring is None or self._keyring[0] != state:
            self._keyring = state, Keyring.read(path, self._secrets)
        return self._keyring[1]

    def set_keyring(self, keyring: Keyring) -> None:
        self._keyring = None
        key_changes.stage(self.db, self._secrets, keyring)

    def check(self) -> None:
        self.db.check()

    def damaged(self) -> DamageError:
        return self.db.damaged()

    def copy_to(self, path: Path) -> None:
        self.db.copy_to(path)

    def close(self) -> None:
        self.db.close()
