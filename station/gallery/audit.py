"""Who did what and when, in a chain that shows edits and a cut-off end.

Each entry is authenticated with a key of its own, which is then replaced by its hash (Schneier and Kelsey's scheme).
The file holds only the next key, so whoever can add entries cannot redo earlier ones. Checking starts from the first
key, which only administrators hold. Entries name a person by a random key, and free text is a note that is chained by
its salted hash alone, so erasure leaves the chain whole.
"""

import json
from collections.abc import Collection
from dataclasses import replace

from station.errors import DamageError
from station.gallery.crypto import keyed_hash, new_key
from station.gallery.store import AuditEntry, Store
from station.support import clock
from station.support.language import tr

ERASE = "erase"


class AuditLog:
    def __init__(self, store: Store) -> None:
        self._store, self._entries = store, store.audit

    def start(self, first_key: bytes, account: str) -> None:
        self._append(_next(first_key), account, "create gallery")

    def add(self, account: str, action: str, person: int | None = None, detail: str = "", note: str = "") -> int:
        """Returns its number. `detail` stays for ever, so it must not identify the person. `note` goes with them."""
        with self._store.transaction():
            if (key := self._entries.next_key()) is None:
                raise self._store.damaged()
            return self._append(key, account, action, person, detail, note)

    def _append(
        self, key: bytes, account: str, action: str, person: int | None = None, detail: str = "", note: str = ""
    ) -> int:
        last = self._entries.last()
        entry = AuditEntry(last.number + 1 if last else 1, clock.stamp(), account, action, person, detail, None)
        if note:
            salt = new_key()
            entry = replace(entry, note=note, salt=salt, note_hash=_hash(salt, note))
        self._entries.append(replace(entry, mac=_mac(key, last.mac if last else b"", entry)), _next(key))
        return entry.number

    def check(self, first_key: bytes) -> int:
        """The number of entries. Raises DamageError at the first that is not as it was written."""
        with self._store.transaction(write=False):
            entries, stored_key = self._entries.entries(), self._entries.next_key()
        erased = {entry.person for entry in entries if entry.action == ERASE}
        key, previous = _next(first_key), b""
        for number, entry in enumerate(entries, 1):
            if entry.mac != _mac(key, previous, entry) or not _note_holds(entry, erased):
                raise DamageError(
                    tr(
                        "Entry {number} of the audit log was edited or removed. Compare it with a backup.",
                        number=number,
                    )
                )
            key, previous = _next(key), entry.mac
        if stored_key != key:
            raise DamageError(
                tr("The audit log was cut off after entry {number}. Compare it with a backup.", number=len(entries))
            )
        return len(entries)


def _note_holds(entry: AuditEntry, erased: Collection[int | None]) -> bool:
    """Only an erasure may take a note away."""
    if entry.note is None or entry.salt is None:
        return entry.note_hash is None or entry.person in erased
    return entry.note_hash == _hash(entry.salt, entry.note)


def _next(key: bytes) -> bytes:
    return keyed_hash(key, b"next")


def _mac(key: bytes, previous: bytes, entry: AuditEntry) -> bytes:
    chained = (entry.number, entry.at, entry.account, entry.action, entry.person, entry.detail, entry.note_hash)
    return keyed_hash(key, previous + json.dumps(chained, default=repr).encode())


def _hash(salt: bytes, note: str) -> str:
    return keyed_hash(salt, note.encode()).hex()
