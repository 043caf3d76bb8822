"""The server's two tables, and what can be read from them without a key."""

from collections.abc import Collection
from contextlib import closing

from station.domain.sharing import NO_GALLERY
from station.errors import GalleryError
from station.gallery.keyring import check_format
from station.gallery.postgres.address import ServerAddress
from station.gallery.postgres.connection import Connection, Statement
from station.gallery.postgres.sealing import SealedRow
from station.gallery.sqlite.schema import FORMAT_VERSION
from station.support.language import tr

TABLES: tuple[Statement, ...] = (
    # Its one row is also the write lock.
    (
        """CREATE TABLE station_head (
            format integer NOT NULL, version bigint NOT NULL, box bytea NOT NULL,
            keyring_version bigint NOT NULL, keyring bytea NOT NULL)""",
    ),
    (f"INSERT INTO station_head VALUES ({FORMAT_VERSION}, 0, '', 0, '')",),
    (
        """CREATE TABLE station_rows (
            shelf smallint, slot bigint, version bigint NOT NULL, tag bigint NOT NULL, at text COLLATE "C" NOT NULL,
            box bytea NOT NULL, PRIMARY KEY (shelf, slot))""",
    ),
    # Sealed bytes do not compress.
    ("ALTER TABLE station_rows ALTER box SET STORAGE EXTERNAL",),
    ("CREATE INDEX station_rows_by_version ON station_rows (version, shelf)",),
    ("CREATE INDEX station_rows_by_tag ON station_rows (tag) WHERE tag != 0",),
    ("CREATE INDEX station_rows_by_time ON station_rows (shelf, at, slot) WHERE at != ''",),
)
ROWS = "SELECT shelf, slot, version, tag, at, box FROM station_rows"
_EXISTS = ("SELECT to_regclass('station_head') IS NOT NULL",)


def storing(rows: Collection[SealedRow]) -> Statement:
    return (
        """INSERT INTO station_rows
        SELECT * FROM unnest($1::smallint[], $2::bigint[], $3::bigint[], $4::bigint[], $5::text[], $6::bytea[])
        ON CONFLICT (shelf, slot) DO UPDATE
        SET version = excluded.version, tag = excluded.tag, at = excluded.at, box = excluded.box""",
        *map(list, zip(*rows, strict=True)),
    )


def holds_gallery(address: ServerAddress) -> bool:
    with closing(Connection(address)) as connection:
        connection.open()
        return connection.exchange(_EXISTS) == [[(True,)]]


def packed_keyring(address: ServerAddress) -> bytes:
    """For signing in."""
    with closing(Connection(address)) as connection:
        connection.open()
        if connection.exchange(_EXISTS) != [[(True,)]]:
            raise no_gallery(address)
        (heads,) = connection.exchange(("SELECT format, keyring FROM station_head",))
    found, keyring = heads[0] if heads else (FORMAT_VERSION, b"")
    check_format(address, found, FORMAT_VERSION)
    return keyring


def no_gallery(address: ServerAddress) -> GalleryError:
    message = tr(
        "There is no gallery at {path}. Set one up, or bring one there (`station init`, `station move`).", path=address
    )
    return GalleryError(message, NO_GALLERY)
