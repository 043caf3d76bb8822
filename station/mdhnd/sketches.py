"""Sketches: the first bits of each trait's own hash, by which a large gallery is searched.

A template keeps other bits for each person, so comparing it takes a look-up for every bit. Sketches all keep the same
bits, and compare by counting.
"""

from collections.abc import Mapping

import numpy as np

from station.domain.traits import Subset, Trait
from station.support.arrays import Array, slices, upright_place
from station.support.cores import one_blas_thread

BITS = 1024
WORDS = BITS // 64
# The summed size of a sample's own activations.
_OWN_AGREEMENT = BITS * (2 / np.pi) ** 0.5
# So many people pass from the scan to the comparison of whole sketches.
CANDIDATES = 256
# The words that a scan reads, shared out among the traits. Where doubt is left, another scan adds as many more.
_SCANNED, _MOST_SCANS = 6, 2
# There is no doubt if the nearest person agrees this many times as much as the tenth.
_STANDING_OUT, _RUNNER_UP = 1.8, 9
# The scan tries the upright eye, and every so many turns from it.
_TURN_STEP = 3


def sketch(activations: Array) -> Array:
    """…×4096 activations to …×16 words."""
    return np.packbits(activations[..., :BITS] < 0, axis=-1).view("<u8")


class Sketches:
    """Those of people with the same traits, as traits×words×people, so that a scan reads only the words it needs."""

    def __init__(self, traits: Subset, room: int) -> None:
        self._traits, self.count = traits, 0
        self._keys, self._words = np.zeros(room, np.int64), np.zeros((len(traits), WORDS, room), np.uint64)

    def add(self, keys: Array, records: bytes) -> None:
        start, self.count = self.count, self.count + len(keys)
        if self.count > len(self._keys):
            more = self.count + self.count // 4 - len(self._keys)
            self._keys, self._words = np.pad(self._keys, (0, more)), np.pad(self._words, ((0, 0), (0, 0), (0, more)))
        self._keys[start : self.count] = keys
        words = np.frombuffer(records, "<u8").reshape(len(keys), len(self._traits), WORDS)
        self._words[..., start : self.count] = words.transpose(1, 2, 0)

    def remove(self, keys: Array) -> None:
        for place in np.flatnonzero(np.isin(self._keys[: self.count], keys))[::-1]:
            self.count -= 1
            self._keys[place], self._words[..., place] = self._keys[self.count], self._words[..., self.count]
            self._words[..., self.count] = 0

    @one_blas_thread
    def nearest(self, probe: Mapping[Trait, Array], shares: Mapping[Trait, float]) -> tuple[Array, Array]:
        """The keys of the nearest people and their agreements, up to 1, best first. `shares` weighs the traits."""
        words = {trait: self._words[self._traits.index(trait)] for trait in shares}
        if self.count <= CANDIDATES:
            return self._ranked(np.arange(self.count), words, probe, shares)
        # numba takes half a second to import, which a small gallery is spared.
        from station.mdhnd.scan import add_differences, least_different

        turns = [sketch(probe[trait][upright_place(len(probe[trait])) % _TURN_STEP :: _TURN_STEP]) for trait in shares]
        counts, width = np.zeros(self.count, np.uint16), _SCANNED // len(shares)
        for part in slices(_MOST_SCANS * width, width):
            own, codes = [each[part] for each in words.values()], [each[:, part] for each in turns]
            add_differences(own, codes, list(shares.values()), counts)
            keys, agreements = self._ranked(least_different(counts, CANDIDATES), words, probe, shares)
            if agreements[0] > _STANDING_OUT * agreements[_RUNNER_UP]:
                break
        return keys, agreements

    def _ranked(
        self, places: Array, words: Mapping[Trait, Array], probe: Mapping[Trait, Array], shares: Mapping[Trait, float]
    ) -> tuple[Array, Array]:
        agreement = np.zeros(len(places), np.float32)
        for trait, share in shares.items():
            bits = np.unpackbits(np.ascontiguousarray(words[trait].take(places, axis=1).T).view(np.uint8), axis=1)
            turns = probe[trait][:, :BITS]
            agreement += share * (turns.sum(axis=1) - 2 * (bits.astype(np.float32) @ turns.T)).max(axis=1)
        order = np.argsort(-agreement)
        return self._keys[places[order]], agreement[order] / _OWN_AGREEMENT
