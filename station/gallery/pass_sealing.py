"""What a visitor's pass holds, encrypted and authenticated under a key of the gallery."""

import struct
from dataclasses import dataclass, field
from datetime import UTC, datetime

from cryptography.exceptions import InvalidTag

from station.domain.traits import Subset, Trait, subset_of
from station.errors import InputError
from station.gallery.crypto import Secrets, derived, sealed, unsealed
from station.support import clock
from station.support.language import tr

# Raise this when a change of code, with the same weights, changes what helper data means.
PASS_FORMAT = 1
# The digest only has to tell the gallery's own weights apart: nobody can forge it without the key.
_DIGEST_BYTES = 4
# The format, the number, the end in seconds since 1970, a bit for each trait, and the start of the weights' digest.
_HEADER = struct.Struct(f">BQIB{_DIGEST_BYTES}s")
# The years whose seconds fit the header in every time zone.
_YEARS = range(1971, 2106)


class OtherWeightsError(InputError):
    """The pass `number` is the gallery's own, but its helper data means nothing to these models. Never a non-match."""

    kind = "pass_other_weights"

    def __init__(self, number: int) -> None:
        super().__init__(
            tr("Pass {number} was made with other weights or by another release. Issue a new pass.", number=number)
        )
        self.number = number


@dataclass(frozen=True)
class PassContents:
    """`number` fits 64 bits, and `until` is kept to the second."""

    number: int
    until: datetime
    traits: Subset
    helper_data: bytes = field(repr=False)

    @property
    def ended(self) -> bool:
        return clock.now() > self.until.astimezone(UTC)


def seal_pass(secrets: Secrets, contents: PassContents, weights: str) -> bytes:
    """`weights` is the digest, in hexadecimal, of the models that made the helper data."""
    if contents.until.year not in _YEARS:
        raise InputError(tr("A pass cannot end in the year {year}. Check the date.", year=contents.until.year))
    traits = sum(1 << place for place, trait in enumerate(Trait) if trait in contents.traits)
    header = _HEADER.pack(PASS_FORMAT, contents.number, int(contents.until.timestamp()), traits, _short(weights))
    return sealed(_key(secrets), header + contents.helper_data)


def open_pass(secrets: Secrets, box: bytes, weights: str) -> PassContents:
    """The contents of a pass that this gallery sealed with these weights. It may have ended, or been revoked."""
    try:
        plain = unsealed(_key(secrets), box)
    except InvalidTag, ValueError:  # A box that is shorter than a nonce gives the second.
        raise InputError(
            tr("This pass is damaged, was changed, or is another gallery's. Scan it again, or issue a new one."),
            "pass_invalid",
        ) from None
    made_as, number, until, traits, digest = _HEADER.unpack_from(plain)
    if (made_as, digest) != (PASS_FORMAT, _short(weights)):
        raise OtherWeightsError(number)
    held = subset_of(trait for place, trait in enumerate(Trait) if traits >> place & 1)
    return PassContents(number, datetime.fromtimestamp(until, UTC), held, plain[_HEADER.size :])


def _key(secrets: Secrets) -> bytes:
    return derived(secrets.data, "pass")


def _short(digest: str) -> bytes:
    return bytes.fromhex(digest)[:_DIGEST_BYTES]
