"""The audit log of a gallery file."""

from typing import Any

from station.domain.listings import Excerpt
from station.gallery.sqlite.database import Database, ordered, where
from station.gallery.sqlite.people import MATCHES_SEARCH, searched_for
from station.gallery.store import AuditEntry

_ENTRIES = """SELECT id, at, account, action, audit.person, detail, note_hash, mac, salt, text
    FROM audit LEFT JOIN notes ON entry = id"""
_JOINED = "audit LEFT JOIN people ON key = audit.person LEFT JOIN notes ON entry = audit.id"


class AuditTable:
    def __init__(self, db: Database) -> None:
        self._db = db

    def next_key(self) -> bytes | None:
        keys = self._db.run("SELECT key FROM audit_key")
        return keys[0][0] if len(keys) == 1 else None

    def last(self) -> AuditEntry | None:
        return next((AuditEntry(*row) for row in self._db.run(f"{_ENTRIES} ORDER BY id DESC LIMIT 1")), None)

    def append(self, entry: AuditEntry, next_key: bytes) -> None:
        columns = {name: getattr(entry, name) for name in ("at", "account", "action", "person", "detail", "note_hash")}
        self._db.insert("audit", {"id": entry.number, "mac": entry.mac} | columns)
        if entry.note is not None:
            self._db.run("INSERT INTO notes VALUES (?, ?, ?, ?)", entry.number, entry.person, entry.salt, entry.note)
        self._db.run("REPLACE INTO audit_key (rowid, key) VALUES (1, ?)", next_key)

    def entries(self) -> list[AuditEntry]:
        return [AuditEntry(*row) for row in self._db.run(f"{_ENTRIES} ORDER BY id")]

    def count(self, search: str = "") -> int:
        clause, values = _where(None, search)
        return self._db.value(f"SELECT count(*) FROM {_JOINED if search else 'audit'} {clause}", *values)

    def listed(self, excerpt: Excerpt, person: int | None = None, search: str = "") -> list[dict[str, Any]]:
        clause, values = _where(person, search)
        return self._db.rows(
            f"""SELECT audit.id AS entry, at, account, action,
                iif(audit.person IS NULL, NULL, coalesce(people.id, '(erased)')) AS person, detail, text AS note
            FROM {_JOINED} {clause} {ordered(excerpt, {"entry": "audit.id"}, "audit.id")}""",
            *values,
        )


def _where(person: int | None, search: str) -> tuple[str, list[object]]:
    words = "searchable(account || ' ' || action || ' ' || detail || ' ' || coalesce(text, ''))"
    wanted = searched_for(search)
    return where(
        {
            "audit.person = ?": [person] if person else None,
            f"({MATCHES_SEARCH} OR instr({words}, ?))": wanted and [*wanted, wanted[0]],
        }
    )
