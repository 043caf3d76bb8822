"""Who did what and when, in a chain that shows edits and a cut-off end.

Each entry is authenticated with a key of its own, which is then replaced by its hash (Schneier and Kelsey's scheme).
The file holds only the next key, so whoever can add entries cannot redo earlier ones. Checking starts from the first
key, which only administrators hold. Entries name a person by a random key, and free text is a note that is chained by
its salted hash alone, so erasure leaves the chain whole.
"""

import json
from typing import Any

from station.domain.people import Excerpt
from station.errors import DamageError
from station.gallery.crypto import keyed_hash, new_key
from station.gallery.database import Database
from station.support import clock
from station.support.language import tr

COLUMNS = ("entry", "at", "account", "action", "person", "detail", "note")
_CHAINED = ("id", "at", "account", "action", "person", "detail", "note_hash")


class Audit:
    def __init__(self, db: Database) -> None:
        self._db = db

    def start(self, first_key: bytes) -> None:
        self._db.run("INSERT INTO audit_key VALUES (?)", _next(first_key))

    def add(self, account: str, action: str, person: int | None = None, detail: str = "", note: str = "") -> None:
        """`detail` stays for ever, so it must not identify the person. `note` is erased with them."""
        with self._db.transaction():
            key, salt = self._db.value("SELECT key FROM audit_key"), new_key()
            if key is None:
                raise self._db.damaged()
            last, previous = next(iter(self._db.run("SELECT id, mac FROM audit ORDER BY id DESC LIMIT 1")), (0, b""))
            values = (last + 1, clock.stamp(), account, action, person, detail, _hash(salt, note) if note else None)
            self._db.insert("audit", dict(zip(_CHAINED, values, strict=True)) | {"mac": _mac(key, previous, values)})
            if note:
                self._db.run("INSERT INTO notes VALUES (?, ?, ?, ?)", last + 1, person, salt, note)
            self._db.run("UPDATE audit_key SET key = ?", _next(key))

    def count(self) -> int:
        return self._db.value("SELECT count(*) FROM audit")

    def listed(self, window: Excerpt, person: int | None = None) -> list[dict[str, Any]]:
        """`person` in the result is an id, or "(erased)"."""
        where, values = ("WHERE audit.person = ?", [person]) if person else ("", [])
        return self._db.rows(
            f"""SELECT audit.id AS entry, at, account, action,
                iif(audit.person IS NULL, NULL, coalesce(people.id, '(erased)')) AS person, detail, text AS note
            FROM audit LEFT JOIN people ON key = audit.person LEFT JOIN notes ON entry = audit.id
            {where} {window.sql({"entry": "audit.id"}, "audit.id")}""",
            *values,
        )

    def check(self, first_key: bytes) -> int:
        """The number of entries. Raises DamageError at the first that is not as it was written."""
        with self._db.transaction(write=False):
            rows = self._db.run(
                f"""SELECT mac, salt, text, {", ".join(f"audit.{column}" for column in _CHAINED)}
                FROM audit LEFT JOIN notes ON entry = id ORDER BY id"""
            )
            stored_keys = self._db.run("SELECT key FROM audit_key")
        erased = {row[7] for row in rows if row[6] == "erase"}
        key, previous = _next(first_key), b""
        for number, (mac, salt, note, *values) in enumerate(rows, 1):
            person, note_hash = values[4], values[6]
            note_holds = note_hash == _hash(salt, note) if note is not None else note_hash is None or person in erased
            if mac != _mac(key, previous, tuple(values)) or not note_holds:
                raise DamageError(
                    tr(
                        "Entry {number} of the audit log was edited or removed. Compare it with a backup.",
                        number=number,
                    )
                )
            key, previous = _next(key), mac
        if stored_keys != [(key,)]:
            raise DamageError(
                tr("The audit log was cut off after entry {number}. Compare it with a backup.", number=len(rows))
            )
        return len(rows)


def _next(key: bytes) -> bytes:
    return keyed_hash(key, b"next")


def _mac(key: bytes, previous: bytes, values: tuple[object, ...]) -> bytes:
    return keyed_hash(key, previous + json.dumps(values, default=repr).encode())


def _hash(salt: bytes, note: str) -> str:
    return keyed_hash(salt, note.encode()).hex()
