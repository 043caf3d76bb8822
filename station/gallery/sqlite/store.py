"""A gallery file as a store."""

import json
from contextlib import AbstractContextManager
from dataclasses import asdict
from pathlib import Path

from station.domain.settings import Settings
from station.errors import DamageError
from station.gallery.crypto import Secrets
from station.gallery.keyring import Keyring, key_file
from station.gallery.sqlite import key_changes
from station.gallery.sqlite.attempts import AttemptTable
from station.gallery.sqlite.audit import AuditTable
from station.gallery.sqlite.database import Database
from station.gallery.sqlite.events import EventTable
from station.gallery.sqlite.people import PeopleTable


class SqliteStore:
    def __init__(self, path: Path, secrets: Secrets) -> None:
        """Opens the file in whatever format it has, and makes an empty one if there is none."""
        self.path, self._secrets = path, secrets
        self.db = Database(path, secrets)
        self.people, self.attempts, self.audit = PeopleTable(self.db), AttemptTable(self.db), AuditTable(self.db)
        self.events = EventTable(self.db)
        self._keyring: tuple[object, Keyring] | None = None

    def transaction(self, write: bool = True) -> AbstractContextManager[None]:
        return self.db.transaction(write)

    def erasing(self) -> AbstractContextManager[None]:
        return self.db.rewriting("people", "notes")

    @property
    def changes(self) -> object:
        return self.db.changes

    def settings(self) -> Settings:
        return Settings(**{name: json.loads(value) for name, value in self.db.run("SELECT name, value FROM settings")})

    def set_settings(self, settings: Settings) -> None:
        for name, value in asdict(settings).items():
            self.db.run("REPLACE INTO settings VALUES (?, ?)", name, json.dumps(value))
        self.add_consent_text(settings.consent_version, settings.consent_text)

    def consent_texts(self) -> dict[str, str]:
        return dict(self.db.run("SELECT version, text FROM consent_texts"))

    def add_consent_text(self, version: str, text: str) -> None:
        self.db.run("INSERT OR IGNORE INTO consent_texts VALUES (?, ?)", version, text)

    def pinned(self, name: str) -> str | None:
        return self.db.value("SELECT value FROM pins WHERE name = ?", name)

    def pin(self, name: str, value: str) -> None:
        self.db.run("REPLACE INTO pins VALUES (?, ?)", name, value)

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
