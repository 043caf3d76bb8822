"""Moving a gallery file to a server, where several desks can share it."""

import json

from station.errors import InputError
from station.gallery import sign_in
from station.gallery.gallery import MOVED, SUCCEEDS, Gallery
from station.gallery.postgres.address import ServerAddress
from station.gallery.postgres.upload import upload
from station.gallery.sqlite.store import SqliteStore
from station.support.language import tr
from station.support.progress import Progress


def move(gallery: Gallery, address: ServerAddress, progress: Progress) -> int:
    """Returns the number of people. Writers wait meanwhile, and then find the file closed: no write is left behind."""
    if not isinstance(gallery.store, SqliteStore):
        raise InputError(tr("This gallery is on a server already. Back it up, and restore that backup at the new URL."))
    sign_in.require_none(address)
    with gallery.transaction():
        people = gallery.people.count()
        gallery.record("move", detail=f"{people} people, to {address}")
        gallery.store.pin(SUCCEEDS, json.dumps({address.database: gallery.place}))
        upload(gallery.store, gallery.keyring, address, gallery.session.secrets, progress)
        gallery.store.pin(MOVED, json.dumps({"from": str(gallery.path), "to": address.url}))
    return people
