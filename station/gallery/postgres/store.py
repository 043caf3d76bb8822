"""A database on a PostgreSQL server as a store."""

import hashlib
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from dataclasses import asdict
from pathlib import Path

from station.domain.people import NO_CONSENT
from station.domain.settings import Settings
from station.errors import DamageError
from station.gallery.crypto import Secrets
from station.gallery.keyring import Keyring
from station.gallery.postgres.address import ServerAddress
from station.gallery.postgres.logs import SharedAttempts, SharedAudit, SharedEvents
from station.gallery.postgres.mirror import Mirror
from station.gallery.postgres.people import SharedPeople
from station.gallery.postgres.sealing import damaged
from station.gallery.postgres.shelves import CONSENT_TEXTS, PINS, SETTINGS, SHELVES, Shelving
from station.gallery.sqlite.database import Database
from station.gallery.sqlite.settings import SettingTables
from station.support.language import tr


class PostgresStore(SettingTables):
    def __init__(self, address: ServerAddress, secrets: Secrets) -> None:
        """It connects when it is first used, and again whenever it must."""
        self._address, self._secrets = address, secrets
        self.mirror = mirror = Mirror(address, secrets)
        super().__init__(mirror.db)
        self.people, self.attempts, self.audit = SharedPeople(mirror), SharedAttempts(mirror), SharedAudit(mirror)
        self.events = SharedEvents(mirror)
        self._keyring: tuple[bytes, Keyring] | None = None

    def refresh(self) -> None:
        self.mirror.refresh()

    def transaction(self, write: bool = True) -> AbstractContextManager[None]:
        return self.mirror.writing() if write else self.mirror.reading()

    @contextmanager
    def creating(self) -> Iterator[None]:
        """The first transaction, in a database that holds no gallery."""
        with self.mirror.writing(creating=True):
            # The format's own: that of a person who needs no consent.
            self.mirror.stage(CONSENT_TEXTS, NO_CONSENT.version)
            yield

    def erasing(self) -> AbstractContextManager[None]:
        return self.mirror.writing()

    @property
    def changes(self) -> object:
        with self.mirror.reading():
            return self.mirror.ledger.head

    def settings(self) -> Settings:
        with self.mirror.reading():
            if self.db.value("SELECT 1 FROM settings WHERE name = 'pack'") is None:
                raise self.damaged()
            return super().settings()

    def set_settings(self, settings: Settings) -> None:
        with self.mirror.writing():
            super().set_settings(settings)
            for name in asdict(settings):
                self.mirror.stage(SETTINGS, name)

    def consent_texts(self) -> dict[str, str]:
        with self.mirror.reading():
            return super().consent_texts()

    def add_consent_text(self, version: str, text: str) -> None:
        with self.mirror.writing():
            super().add_consent_text(version, text)
            self.mirror.stage(CONSENT_TEXTS, version)

    def pinned(self, name: str) -> str | None:
        with self.mirror.reading():
            return super().pinned(name)

    def pin(self, name: str, value: str) -> None:
        with self.mirror.writing():
            super().pin(name, value)
            self.mirror.stage(PINS, name)

    def keyring(self) -> Keyring:
        with self.mirror.reading():
            packed, digest = self.mirror.ledger.keyring, self.mirror.ledger.head.keyring
        if not self._keyring or self._keyring[0] != digest:
            # Or the server could hand out an older one, with an account that was removed since.
            if hashlib.sha256(packed).digest() != digest:
                raise self.damaged()
            self._keyring = digest, Keyring.unpacked(packed, self._address, self._secrets)
        return self._keyring[1]

    def set_keyring(self, keyring: Keyring) -> None:
        with self.mirror.writing():
            self.mirror.ledger.set_keyring(keyring.packed(self._secrets))

    def check(self) -> None:
        with self.mirror.reading():
            read = sum(len(parcels) for shelf in SHELVES for parcels in self.mirror.batches(shelf))
            if self.mirror.ask(("SELECT count(*) FROM station_rows",)) != [[(read,)]]:
                raise self.damaged()

    def cautions(self) -> list[str]:
        """What is amiss in the server's setup."""
        with self.mirror.reading():
            if self.mirror.ask(("SELECT current_setting('fsync')",)) == [[("on",)]]:
                return []
        return [tr("The server runs with fsync off, so a power cut can destroy the gallery. Turn it on.")]

    def damaged(self) -> DamageError:
        return damaged(self._address)

    def copy_to(self, path: Path) -> None:
        with closing(Database(path, self._secrets)) as copy, copy.transaction(), self.mirror.reading():
            copy.migrate()
            shelving = Shelving(copy)
            for shelf in SHELVES:
                for parcels in self.mirror.batches(shelf):
                    shelving.put(shelf, parcels)
        with closing(Database(path, self._secrets)) as copy:
            copy.check()

    def close(self) -> None:
        self.mirror.close()
