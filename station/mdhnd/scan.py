"""The scan of everybody's sketch.

A library's flat scan takes one code at a time, and a probe has hundreds: each turn of one eye with each of the other.
This one takes the best turn of each eye as it goes, and reads the gallery once.
"""

from collections.abc import Sequence
from typing import Any

import numba
import numpy as np
from numba.extending import intrinsic

from station import cores
from station.arrays import Array, slices

# The words of this many people stay in the fastest cache while every turn passes over them.
_BLOCK = 256
# Fewer people than this are not worth a thread.
_LEAST_PART = 100_000
# Weights are whole numbers that add up to about this, so that the weighted counts fit in 16 bits.
_WHOLE = 48


def least_different(
    words: Sequence[Array], codes: Sequence[Array], shares: Sequence[float], people: int, wanted: int
) -> Array:
    """The places of the people who differ in the fewest bits.

    For each trait, `words` is words×people and `codes` is turns×words, an even number of them.
    """
    counts = np.zeros(people, np.uint16)

    def count(part: slice) -> None:
        for own, turns, share in zip(words, codes, shares, strict=True):
            _add_least(own, np.ascontiguousarray(turns), max(1, round(_WHOLE * share)), part.start, counts[part])

    parts = slices(people, max(_LEAST_PART, -(-people // cores.COUNT)))
    list((cores.side_by_side if len(parts) > 1 else map)(count, parts))
    # The wanted-th least of some people is no less than that of all, and spares ranking the rest.
    some = counts[: max(wanted, people // 16)]
    near = np.flatnonzero(counts <= np.partition(some, wanted - 1)[wanted - 1])
    return near[np.argpartition(counts[near], wanted - 1)[:wanted]]


def _count_ones(_context: Any, word: Any) -> Any:
    """The processor's own count of set bits, which numba does not offer."""
    return word(word), lambda _context, builder, _signature, arguments: builder.ctpop(*arguments)


_ones: Any = intrinsic(_count_ones)


@numba.njit("void(u8[:, ::1], u8[:, ::1], i8, i8, u2[::1])", nogil=True, cache=True)
def _add_least(words: Array, turns: Array, weight: int, first: int, counts: Array) -> None:
    least, differing = np.empty(_BLOCK, np.uint64), np.empty(_BLOCK, np.uint64)
    for start in range(0, len(counts), _BLOCK):
        block, at = counts[start : start + _BLOCK], first + start
        least[:] = 1 << 16
        for code in turns:
            differing[:] = 0
            for word in range(0, len(code), 2):
                one, other, these, those = code[word], code[word + 1], words[word, at:], words[word + 1, at:]
                for person in range(len(block)):
                    differing[person] += _ones(these[person] ^ one) + _ones(those[person] ^ other)
            for person in range(len(block)):
                least[person] = min(least[person], differing[person])
        for person in range(len(block)):
            block[person] += np.uint16(weight) * np.uint16(least[person])
