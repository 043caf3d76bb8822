"""What the server is given in the place of a parcel, and in the place of the gallery's counters."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import astuple, dataclass
from typing import Any

import msgpack
from cryptography.exceptions import InvalidTag

from station.errors import DamageError
from station.gallery.crypto import Sealer, Secrets, derived, keyed_hash
from station.gallery.postgres.address import ServerAddress
from station.gallery.postgres.shelves import BY_NUMBER, Key, Parcel, Shelf
from station.support.language import tr

# A shelf's number, the slot on it, the version, the tag and the time: the row's place. Then its box.
SealedRow = tuple[int, int, int, int, str, bytes]
# Parcels are padded to a multiple of this, so that their size does not give away the length of a name.
_PADDED_BYTES = 128
# It sorts after every stamp.
NEVER = "never"


@dataclass(frozen=True)
class Head:
    """What the desks must agree on without reading every row. `version` counts the commits.

    `prunings` counts the times that old attempts or events were dropped. No visitor who could be erased has an access
    that ends before `visitors_end`. `sole_model`, unless it is empty, made the templates of everybody who has samples.
    `keyring` is the digest of the keyring.
    """

    version: int = 0
    revision: int = 0
    last_attempt: int = 0
    last_event: int = 0
    last_entry: int = 0
    prunings: int = 0
    visitors_end: str = NEVER
    sole_model: str = ""
    keyring: bytes = b""


class Sealing:
    def __init__(self, address: ServerAddress, secrets: Secrets, columns: Mapping[Shelf, Sequence[str]]) -> None:
        self._address, self._columns = address, columns
        self._sealer, self._lookup_key = Sealer(derived(secrets.data, "rows")), derived(secrets.data, "lookups")
        self._pack = msgpack.Packer().pack

    def disguised(self, key: Key | None) -> int:
        """A person's random key and an entry's number stand for themselves. Anything else, for its keyed hash."""
        if key is None or (isinstance(key, int) and key > 0):
            return key or 0
        return -1 - (int.from_bytes(keyed_hash(self._lookup_key, self._pack(key))[:8]) >> 1)

    def sealed(self, shelf: Shelf, parcel: Parcel, version: int) -> SealedRow:
        key, rows = parcel
        tag, time = (rows[0][self._columns[shelf].index(name)] if name else None for name in (shelf.tag, shelf.time))
        place = shelf.number, self.disguised(key), version, self.disguised(tag), time or ""
        plain = self._pack(parcel)
        padded = self._pack((key, rows, bytes(-len(plain) % _PADDED_BYTES)))
        return *place, self._sealer.sealed(padded, self._pack(place))

    def opened(self, rows: Iterable[SealedRow]) -> dict[Shelf, list[Parcel]]:
        """Raises DamageError for a row that was changed, or is in another's place."""
        parcels: dict[int, list[Parcel]] = {}
        for row in rows:
            parcels.setdefault(row[0], []).append(self._unsealed(row[-1], row[:-1])[:2])
        return {BY_NUMBER[number]: parcels[number] for number in sorted(parcels)}

    def sealed_head(self, head: Head) -> bytes:
        return self._sealer.sealed(self._pack(astuple(head)), self._pack(head.version))

    def opened_head(self, version: int, box: bytes) -> Head:
        return Head(*self._unsealed(box, version))

    def _unsealed(self, box: bytes, place: object) -> Any:
        try:
            return msgpack.unpackb(self._sealer.unsealed(box, self._pack(place)), use_list=False)
        except InvalidTag:
            raise damaged(self._address) from None


def damaged(address: ServerAddress) -> DamageError:
    return DamageError(
        tr(
            "The gallery at {path} is damaged, or was changed on its server. "
            "Restore a backup into a new, empty database (`station restore`).",
            path=address,
        )
    )
