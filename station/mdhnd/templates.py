"""Anchored templates: a person's most reliable hash bits, kept as their offset from a random codeword.

A new person's hash is nowhere near a codeword. Shifted by the offset, a later hash of the same person is a noisy
copy of that codeword, which a decoder can restore. The codeword is kept too, so that the score is graded: a template
is therefore as sensitive as the hash itself.
"""

import secrets

import numpy as np

from station.arrays import Array
from station.mdhnd.bch import BCH
from station.mdhnd.codes import DESK_CODE


def _layout(length: int) -> np.dtype[np.void]:
    packed = (length + 7) // 8
    return np.dtype(
        [("positions", "<u2", length), ("offset", "u1", packed), ("codeword", "u1", packed), ("samples", "u1")]
    )


TEMPLATE = _layout(DESK_CODE.length)


def anchored(activations: Array, code: BCH, samples: int) -> Array:
    """One record from the hashing layer's activations, averaged over `samples` samples."""
    positions = np.sort(np.argpartition(-np.abs(activations), code.length)[: code.length])
    message = np.frombuffer(secrets.token_bytes(len(code.generator)), np.uint8) & 1
    codeword = code.encode(message)
    offset = codeword ^ (activations[positions] < 0)
    return np.array((positions, np.packbits(offset), np.packbits(codeword), min(samples, 255)), _layout(code.length))


def bits(packed: Array) -> Array:
    """Every code's length is one short of whole bytes."""
    return np.unpackbits(packed, axis=-1, count=-1)


def from_bytes(records: list[bytes]) -> Array:
    return np.frombuffer(b"".join(records), TEMPLATE)
