"""The order of decoding: conventional decoders first, and belief propagation for the words that they leave in doubt."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from station.mdhnd.bch import BCH
from station.mdhnd.elimination import adapted
from station.mdhnd.loading import load_network
from station.mdhnd.soft_decoding import discrepancy, hard, ordered_statistics
from station.runtime import hardware
from station.runtime.batching import at_once
from station.runtime.own import read_weights
from station.support.arrays import Array, slices

# The mean size of the likelihoods on a channel that the decoder can just cope with.
TYPICAL_LIKELIHOOD = 6.0
WORDS_AT_ONCE = 32
# The graphs of this many of the desk's words stay in the processor's cache.
WORDS_IN_CACHE = 4
# A wrong codeword differs from a word in about half of n − k bits. One this many deviations nearer is taken as right.
_SURE = 5.5


@dataclass(frozen=True)
class StagedDecoder:
    """`beliefs` gives what propagation makes of N×n likelihoods after each iteration."""

    code: BCH
    beliefs: Callable[[Array], Array]

    @classmethod
    def load(cls, weights: Path) -> Self:
        """The desk's adaptive decoder."""
        propagate, tables = load_network("decoder", weights), read_weights(weights)
        code = BCH(tables["generator"], tables["powers"], int(tables["corrects"]))

        def beliefs(likelihoods: Array) -> Array:
            order, edges = ranked_graphs(code, likelihoods)
            ranked = np.take_along_axis(likelihoods, order, 1)
            together = len(order) if hardware.device().cuda else WORDS_IN_CACHE
            parts = [propagate(ranked[part], edges[part])[0] for part in slices(len(order), together)]
            return np.take_along_axis(np.concatenate(parts).swapaxes(0, 1), order.argsort(axis=1)[None], 2)

        return cls(code, beliefs)

    def decode(self, values: Array) -> Array:
        """N×n soft values of any scale to the likeliest codewords found. Each stage takes the words left in doubt."""
        words, found = self.code.decode(hard(values))
        least = np.where(found, discrepancy(values, words), np.inf)
        redundancy = len(self.code.parity_checks)
        sure = max((redundancy - _SURE * redundancy**0.5) / 2, self.code.corrects // 2)
        for neural in (False, True):
            doubtful = np.flatnonzero(np.isinf(least) | ((words != hard(values)).sum(axis=1) > sure))
            for part in slices(len(doubtful), at_once(WORDS_AT_ONCE)):
                rows = doubtful[part]
                for guesses, valid in self._guesses(values[rows], neural):
                    cost = discrepancy(values[rows], guesses)
                    better = valid & (cost < least[rows])
                    words[rows[better]], least[rows[better]] = guesses[better], cost[better]
        return words

    def _guesses(self, values: Array, neural: bool) -> Iterator[tuple[Array, Array]]:
        # Each iteration trusts other bits, which gives ordered statistics another chance.
        for beliefs in self.beliefs(as_likelihoods(values)) if neural else [values]:
            yield ordered_statistics(self.code, values, beliefs), np.ones(len(values), bool)
            if neural:
                yield self.code.decode(hard(beliefs))


def ranked_graphs(code: BCH, likelihoods: Array) -> tuple[Array, Array]:
    """Each word's bits from the weakest on, and the parity checks adapted to that order."""
    order = np.abs(likelihoods).argsort(axis=1)
    return order, adapted(code.parity_checks, order)


def as_likelihoods(values: Array) -> Array:
    return np.asarray(values * TYPICAL_LIKELIHOOD / (np.abs(values).mean(axis=1, keepdims=True) + 1e-12))
