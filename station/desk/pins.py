"""Small records that the gallery keeps by name, for work that its desks and programs share."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from station.gallery.gallery import Gallery
from station.support import clock


def read(gallery: Gallery, name: str) -> dict[str, Any]:
    return json.loads(gallery.store.pinned(name) or "{}")


@contextmanager
def changing(gallery: Gallery, name: str) -> Iterator[dict[str, Any]]:
    """In one transaction, which writes nothing if the record stays as it was."""
    with gallery.transaction():
        record = read(gallery, name)
        before = json.dumps(record)
        yield record
        if (after := json.dumps(record)) != before:
            gallery.store.pin(name, after)


def place_of(gallery: Gallery) -> str:
    """A backup holds these records too, and must not act on them when it is opened as a gallery. This tells it."""
    return hashlib.sha256(gallery.place.encode()).hexdigest()


def within(stamp: str | None, seconds: float) -> bool:
    """Whether there is a stamp, and it is younger than this."""
    return bool(stamp and clock.seconds_since(stamp) < seconds)
