"""Changing the key file and the gallery together, all or nothing.

The new key file is staged beside the old one, and the gallery's transaction pins its digest. The commit decides: a
staged file counts if it is the pinned one, and is then moved into place by whoever next holds the write lock.
"""

import hashlib
from contextlib import suppress
from functools import partial
from pathlib import Path

from station.errors import DamageError, GalleryError
from station.gallery.crypto import Secrets
from station.gallery.keyring import Keyring, key_file
from station.gallery.sqlite.database import Database
from station.support.files import put_in_place

_PIN = "key file"


def staged_file(gallery: Path) -> Path:
    return gallery.with_name(key_file(gallery).name + ".new")


def current(db: Database, secrets: Secrets) -> Keyring:
    if _is_pinned(db):
        # Another program may move it into place at any moment.
        with suppress(DamageError):
            return Keyring.read(staged_file(db.path), secrets)
    return Keyring.read(key_file(db.path), secrets)


def stage(db: Database, secrets: Secrets, keyring: Keyring) -> None:
    """Inside a transaction that writes, with which it takes effect or does not."""
    if not db.afterwards:
        with db.explained():
            _settle(db)
        db.afterwards = partial(tidy, db)
    keyring.write(staged_file(db.path), secrets)
    db.run("REPLACE INTO pins VALUES (?, ?)", _PIN, _digest(staged_file(db.path)))


def tidy(db: Database) -> None:
    """If this fails the outcome stands all the same, and the next to open the gallery tries again."""
    if staged_file(db.path).exists():
        with suppress(GalleryError), db.transaction():
            _settle(db)
            # Nothing was written, and a commit would wait for every reader.
            db.run("ROLLBACK")


def _settle(db: Database) -> None:
    if _is_pinned(db):
        put_in_place(staged_file(db.path), key_file(db.path))
    else:
        staged_file(db.path).unlink(missing_ok=True)


def _is_pinned(db: Database) -> bool:
    try:
        return _digest(staged_file(db.path)) == db.value("SELECT value FROM pins WHERE name = ?", _PIN)
    except FileNotFoundError:
        return False


def _digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()
