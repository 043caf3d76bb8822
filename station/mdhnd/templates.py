"""Anchored templates: a person's most reliable hash bits, kept as their offset from a random codeword.

A new person's hash is nowhere near a codeword. Shifted by the offset, a later hash of the same person is a noisy
copy of that codeword, which a decoder can restore. The codeword is kept too, so that the score is graded: a template
is therefore as sensitive as the hash itself.
"""

import secrets

import numpy as np

from station.arrays import Array
from station.mdhnd.bch import BCH
from station.mdhnd.decoder import LENGTH

_PACKED = (LENGTH + 7) // 8
TEMPLATE = np.dtype(
    [("positions", "<u2", LENGTH), ("offset", "u1", _PACKED), ("codeword", "u1", _PACKED), ("samples", "u1")]
)


def anchored(activations: Array, code: BCH, samples: int) -> Array:
    """One TEMPLATE record from the hashing layer's activations, averaged over `samples` samples."""
    positions = np.sort(np.argpartition(-np.abs(activations), LENGTH)[:LENGTH])
    message = np.frombuffer(secrets.token_bytes(len(code.generator)), np.uint8) & 1
    codeword = code.encode(message)
    offset = codeword ^ (activations[positions] < 0)
    return np.array((positions, np.packbits(offset), np.packbits(codeword), min(samples, 255)), TEMPLATE)


def bits(packed: Array) -> Array:
    return np.unpackbits(packed, axis=-1, count=LENGTH)


def from_bytes(records: list[bytes]) -> Array:
    return np.frombuffer(b"".join(records), TEMPLATE)
