"""Reading and writing one gallery file."""

import os
import sqlite3
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from sqlite_utils import Database

from station.errors import GalleryError, InputError
from station.gallery.records import Person, StoredSample
from station.gallery.schema import APPLICATION_ID, FORMAT_VERSION, migrations
from station.traits import Subset, Trait, from_key, key

LOCK_SECONDS = 30


class Gallery:
    """Use each instance from one thread. Other processes may have the same file open."""

    def __init__(self, path: Path, new_settings: Mapping[str, str] | None = None) -> None:
        """Open a gallery and bring its format up to date; with `new_settings`, create it if there is none."""
        self.path = path
        if new_settings is None and not exists(path):
            raise self._absent()
        with self._explained():
            if not exists(path):
                path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                os.close(os.open(path, os.O_CREAT | os.O_WRONLY, 0o600))
                path.chmod(0o600)
            self._db = Database(sqlite3.connect(path, timeout=LOCK_SECONDS), execute_plugins=False)
            try:
                self._prepare(new_settings or {})
            except BaseException:
                self.close()
                raise

    def _prepare(self, new_settings: Mapping[str, str]) -> None:
        self._db.execute("PRAGMA foreign_keys = ON")
        # Erased rows are overwritten. The default journal is kept because a write-ahead log would hold old pages.
        self._db.execute("PRAGMA secure_delete = ON")
        with self.transaction(write=False):
            owner, version = self._rows("SELECT * FROM pragma_application_id, pragma_user_version")[0]
            if owner != APPLICATION_ID and self._db.table_names():
                raise GalleryError(f"{self.path} is another program's database. Name a gallery with --gallery.")
        if version > FORMAT_VERSION:
            raise GalleryError(f"{self.path} comes from a newer release (format {version}). Upgrade the station.")
        if not version and not new_settings:
            raise self._absent()
        if version < FORMAT_VERSION:
            with self.transaction():
                migrations.apply(self._db)
                for name, value in new_settings.items():
                    self._db.execute("INSERT OR IGNORE INTO settings VALUES (?, ?)", [name, value])

    def _absent(self) -> GalleryError:
        return GalleryError(f"There is no gallery at {self.path}. Run `station init`, or name one with --gallery.")

    def close(self) -> None:
        self._db.close()

    @contextmanager
    def transaction(self, write: bool = True) -> Iterator[None]:
        """All or nothing. A writer takes the lock first, so that what it reads still holds when it writes."""
        if self._db.conn.in_transaction:
            yield
            return
        with self._explained():
            self._db.execute("BEGIN IMMEDIATE" if write else "BEGIN")
            try:
                yield
                self._db.commit()
            finally:
                self._db.rollback()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.DatabaseError, OSError) as error:
            cause = getattr(error, "strerror", None) or error
            raise GalleryError(
                f"Cannot use the gallery {self.path}: {cause}. Check the path, its permissions and the free space."
            ) from error

    def _rows(self, sql: str, *values: object) -> list[Any]:
        with self._explained():
            return self._db.execute(sql, values).fetchall()

    def setting(self, name: str) -> str:
        return str(self._rows("SELECT value FROM settings WHERE key = ?", name)[0][0])

    def change_setting(self, name: str, value: str) -> None:
        self._rows("REPLACE INTO settings VALUES (?, ?)", name, value)

    def people(self) -> list[Person]:
        return self._people("")

    def find(self, person_id: str) -> Person | None:
        return next(iter(self._people("WHERE people.id = ?", person_id)), None)

    def person(self, person_id: str) -> Person:
        if person := self.find(person_id):
            return person
        raise InputError(f"Nobody is enrolled as {person_id!r}. Check the id against the list of people.")

    def _people(self, where: str, *values: str) -> list[Person]:
        people: dict[str, Person] = {}
        for person_id, name, enrolled_at, trait, count in self._rows(
            "SELECT people.id, name, enrolled_at, trait, count(*) FROM people JOIN samples ON person = people.id "
            f"{where} GROUP BY people.id, trait ORDER BY people.id, trait",
            *values,
        ):
            people.setdefault(person_id, Person(person_id, name, enrolled_at, {})).samples[Trait(trait)] = count
        return list(people.values())

    def add(self, person_id: str, name: str, consent_text: str, samples: Sequence[StoredSample]) -> None:
        """Add a person, or more samples to one. An empty name leaves the stored one."""
        now = _now()
        with self.transaction():
            self._db.execute(
                "INSERT INTO people VALUES (:id, :name, :now, :now, :consent) ON CONFLICT (id) DO UPDATE "
                "SET name = iif(:name = '', name, :name), consent_at = :now, consent_text = :consent",
                {"id": person_id, "name": name, "now": now, "consent": consent_text},
            )
            rows = [asdict(sample) | {"person": person_id, "added_at": now} for sample in samples]
            self._db.table("samples").insert_all(rows)

    def samples(self, person_id: str) -> list[StoredSample]:
        rows = self._rows("SELECT trait, crop, circles, mask FROM samples WHERE person = ? ORDER BY id", person_id)
        return [StoredSample(Trait(trait), *rest) for trait, *rest in rows]

    def erase(self, person_id: str) -> None:
        """Remove a person with their samples, templates and attempts."""
        with self.transaction():
            self._db.table("people").delete(self.person(person_id).id)

    def replace_templates(self, person_id: str, model: str, templates: Mapping[Subset, bytes]) -> None:
        with self.transaction():
            self._db.execute("DELETE FROM templates WHERE person = ?", [person_id])
            self._db.table("templates").insert_all(
                {"person": person_id, "traits": key(subset), "model": model, "data": data}
                for subset, data in templates.items()
            )

    def templates(self, model: str, person_id: str | None = None) -> dict[str, dict[Subset, bytes]]:
        """The templates that `model` made, of one person or of everybody."""
        one, values = ("AND person = ?", [person_id]) if person_id else ("", [])
        found: dict[str, dict[Subset, bytes]] = defaultdict(dict)
        sql = f"SELECT person, traits, data FROM templates WHERE model = ? {one}"
        for person, traits, data in self._rows(sql, model, *values):
            found[person][from_key(traits)] = data
        return dict(found)

    def outdated(self, model: str) -> list[str]:
        """The people whose templates another model made."""
        sql = "SELECT DISTINCT person FROM templates WHERE model < ? OR model > ?"
        return [person for (person,) in self._rows(sql, model, model)]

    def log_attempt(self, **columns: object) -> None:
        with self.transaction():
            self._db.table("attempts").insert({"at": _now(), **columns})

    def attempts(self, limit: int) -> list[dict[str, Any]]:
        """The latest first."""
        with self._explained():
            return list(self._db.table("attempts").rows_where(order_by="id DESC", limit=limit))


def exists(path: Path) -> bool:
    """An empty file is what an interrupted creation leaves, so it counts as no gallery."""
    return path.is_file() and path.stat().st_size > 0


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")
