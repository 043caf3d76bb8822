"""Filling an empty database from a gallery file, under the same keys."""

from collections.abc import Iterable
from contextlib import closing

import msgpack

from station.errors import GalleryError
from station.gallery.crypto import Secrets, keyed_hash
from station.gallery.keyring import Keyring
from station.gallery.postgres.address import ServerAddress
from station.gallery.postgres.people import sole_model, visitors_end
from station.gallery.postgres.shelves import SHELVES, Parcel, Shelving
from station.gallery.postgres.store import PostgresStore
from station.gallery.sqlite.store import SqliteStore
from station.support.language import tr
from station.support.progress import Progress


def upload(source: SqliteStore, keyring: Keyring, address: ServerAddress, secrets: Secrets, progress: Progress) -> None:
    """All or nothing: every parcel is read back and compared before the server commits."""
    shelving = Shelving(source.db)
    with source.transaction(write=False), closing(PostgresStore(address, secrets)) as target, target.creating():
        ledger = target.mirror.ledger
        for shelf in progress(SHELVES, tr("Copying the gallery")):
            sent = 0
            for parcels in shelving.take_all(shelf):
                sent += _tally(parcels, secrets)
                for parcel in parcels:
                    ledger.stage(shelf, parcel)
            # Without figures on the table, the server may read all of it for each batch.
            ledger.queue(("ANALYZE station_rows (shelf, slot, version, tag, at)",))
            if sent != sum(_tally(parcels, secrets) for parcels in target.mirror.batches(shelf)):
                raise GalleryError(
                    tr("The copy at {path} differs from the gallery, and was not kept. Check the server.", path=address)
                )
        ledger.amend(
            revision=source.people.revision,
            last_attempt=source.db.value("SELECT max(id) FROM attempts") or 0,
            last_event=source.events.latest(),
            last_entry=last.number if (last := source.audit.last()) else 0,
            visitors_end=visitors_end(source.db),
            sole_model=sole_model(source.db),
        )
        target.set_keyring(keyring)


def _tally(parcels: Iterable[Parcel], secrets: Secrets) -> int:
    """The same for the same parcels, in whatever order."""
    return sum(int.from_bytes(keyed_hash(secrets.data, msgpack.packb(parcel))) for parcel in parcels)
