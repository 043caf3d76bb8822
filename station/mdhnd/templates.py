"""Anchored templates: a person's most reliable hash bits, kept as their offset from a random codeword.

A new person's hash is nowhere near a codeword. Shifted by the offset, a later hash of the same person is a noisy
copy of that codeword, which a decoder can restore. The codeword is kept too, so that the score is graded: a template
is therefore as sensitive as the hash itself.
"""

import secrets

import numpy as np

from station.domain.traits import Trait
from station.mdhnd.bch import BCH
from station.mdhnd.codes import DESK_CODE
from station.support.arrays import Array

BITS = 4096


def _layout(length: int) -> np.dtype[np.void]:
    packed = (length + 7) // 8
    return np.dtype(
        [
            ("positions", "<u2", length),
            ("offset", "u1", packed),
            ("codeword", "u1", packed),
            ("samples", "u1"),
            ("sizes", "<f2", len(Trait)),
        ]
    )


TEMPLATE = _layout(DESK_CODE.length)


def anchored(activations: Array, code: BCH, samples: int) -> Array:
    """A record for each 4096 of the hashing layer's activations, which are averaged over `samples` samples.

    Its positions are in order of reliability.
    """
    records = np.zeros(activations.shape[:-1], _layout(code.length))
    weakness = -np.abs(activations)
    positions = np.argpartition(weakness, code.length)[..., : code.length]
    positions = np.take_along_axis(positions, np.take_along_axis(weakness, positions, -1).argsort(), -1)
    messages = np.frombuffer(secrets.token_bytes(records.size * len(code.generator)), np.uint8) & 1
    codewords = code.encode(messages.reshape(*records.shape, -1))
    offsets = codewords ^ (np.take_along_axis(activations, positions, axis=-1) < 0)
    records["positions"], records["samples"] = positions, min(samples, 255)
    records["offset"], records["codeword"] = np.packbits(offsets, axis=-1), np.packbits(codewords, axis=-1)
    return records


def signs(templates: Array) -> Array:
    """N×4096: ±1 as the hash's activations were where a template keeps a bit, and 0 elsewhere."""
    kept = np.zeros((len(templates), BITS), np.int8)
    values = 1 - 2 * bits(templates["offset"] ^ templates["codeword"]).view(np.int8)
    np.put_along_axis(kept, templates["positions"], values, axis=1)
    return kept


def bits(packed: Array) -> Array:
    """Every code's length is one short of whole bytes."""
    return np.unpackbits(packed, axis=-1, count=-1)


def from_bytes(records: list[bytes]) -> Array:
    return np.frombuffer(b"".join(records), TEMPLATE)
