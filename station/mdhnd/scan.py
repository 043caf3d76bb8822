"""The scan of everybody's sketch.

A library's flat scan takes one code at a time, and a probe has hundreds: each turn of one eye with each of the other.
This one takes the best turn of each eye as it goes, and reads the gallery once.
"""

from collections.abc import Sequence
from typing import Any

import numba
import numpy as np
from numba.extending import intrinsic

from station.support import cores
from station.support.arrays import Array, slices

# The words of this many people stay in the fastest cache while every turn passes over them.
_BLOCK = 256
# Fewer people than this are not worth a thread.
_LEAST_PART = 100_000
# Weights are whole numbers that add up to about this, so that the weighted counts fit in 16 bits.
_WHOLE = 48


def add_differences(words: Sequence[Array], codes: Sequence[Array], shares: Sequence[float], counts: Array) -> None:
    """Adds the bits in which each person differs to their 16-bit count.

    For each trait, `words` is words×people and `codes` is turns×words.
    """

    def count(part: slice) -> None:
        for own, turns, share in zip(words, codes, shares, strict=True):
            weight, width = max(1, round(_WHOLE * share)), tuple(range(turns.shape[1]))
            _add_least(own, np.ascontiguousarray(turns), width, weight, part.start, counts[part])

    parts = slices(len(counts), max(_LEAST_PART, -(-len(counts) // cores.COUNT)))
    list(cores.parallel_map(count, parts))


def least_different(counts: Array, wanted: int) -> Array:
    """The places of the people with the least counts."""
    # The wanted-th least of some people is no less than that of all, and spares ranking the rest.
    some = counts[: max(wanted, len(counts) // 48)]
    near = np.flatnonzero(counts <= np.partition(some, wanted - 1)[wanted - 1])
    return near[np.argpartition(counts[near], wanted - 1)[:wanted]]


def _count_ones(_context: Any, word: Any) -> Any:
    """The processor's own count of set bits, which numba does not offer."""
    return numba.int64(word), lambda _context, builder, _signature, arguments: builder.ctpop(*arguments)


_ones: Any = intrinsic(_count_ones)


@numba.njit(nogil=True, cache=True)
def _add_least(words: Array, turns: Array, width: tuple[int, ...], weight: int, first: int, counts: Array) -> None:
    """The length of `width` is known when this is compiled, which lets each step take a whole vector of people."""
    # Many processors have no vector instruction for the lesser of two 64-bit numbers.
    least = np.empty(_BLOCK, np.int32)
    for start in range(0, len(counts), _BLOCK):
        block = counts[start : start + _BLOCK]
        least[:] = 64 * len(width)
        for code in turns:
            for person in range(len(block)):
                differing = 0
                for word in range(len(width)):
                    differing += _ones(words[word, np.uint64(first + start + person)] ^ code[word])
                least[person] = min(least[person], np.int32(differing))
        for person in range(len(block)):
            block[person] += weight * least[person]
