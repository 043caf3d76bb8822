"""Conventional soft-decision decoders. Values are N×n of any scale, positive for bit 0."""

import numpy as np

from station.mdhnd.bch import BCH
from station.mdhnd.elimination import adapted
from station.support.arrays import Array

CHASE_BITS = 4
# Ordered statistics tries every pair of errors of which one is among this many weakest of the trusted bits.
_SUSPECTS = 64
# A few of the n − k weakest columns depend on weaker ones, so the trusted bits start a little earlier.
_DEPENDENT = 8


def hard(values: Array) -> Array:
    return (values < 0).astype(np.uint8)


def discrepancy(values: Array, words: Array) -> Array:
    """The summed size of the values that a word contradicts. The likeliest codeword has the least."""
    return np.asarray((np.abs(values) * (words != hard(values))).sum(axis=-1))


def chase(code: BCH, values: Array) -> tuple[Array, Array]:
    """Chase's second algorithm: algebraic decoding under every flip of the weakest bits.

    Returns the likeliest codeword found, else the values' own signs; and which of the two it is.
    """
    weakest = np.abs(values).argsort(axis=1)[:, :CHASE_BITS]
    words, least = hard(values), np.full(len(values), np.inf)
    for flips in np.ndindex((2,) * CHASE_BITS):
        trial = hard(values)
        trial[np.arange(len(values))[:, None], weakest] ^= np.array(flips, np.uint8)
        guesses, found = code.decode(trial)
        cost = np.where(found, discrepancy(values, guesses), np.inf)
        words[cost < least], least = guesses[cost < least], np.minimum(cost, least)
    return words, np.isfinite(least)


def ordered_statistics(code: BCH, values: Array, beliefs: Array) -> Array:
    """The likeliest codeword that keeps the k strongest independent `beliefs`, but for two. There always is one."""
    order, words = np.abs(beliefs).argsort(axis=1), np.arange(len(values))[:, None]
    checks, bits = adapted(code.parity_checks, order), hard(beliefs)[words, order]
    costs = (values[words, order] * (1 - 2.0 * bits)).astype(np.float32)
    pivots, start = checks.argmax(axis=2), max(0, checks.shape[1] - _DEPENDENT)
    syndromes = np.bitwise_xor.reduce(checks & bits[:, None], axis=2)
    pivot_costs = costs[words, pivots] * (1 - 2.0 * syndromes.astype(np.float32))
    costs[words, pivots] = np.inf
    # The first column tried stands for flipping nothing.
    checks[:, :, start], costs[:, start] = 0, 0

    # Flipping two trusted bits flips each pivot whose check holds one of them, so one product prices every pair.
    signs, costs = 1 - 2 * checks[:, :, start:].astype(np.float32), costs[:, start:]
    pairs = (signs[:, :, :_SUSPECTS] * (pivot_costs / -2)[..., None]).swapaxes(1, 2) @ signs
    pairs += costs[:, :_SUSPECTS, None]
    pairs += costs[:, None]
    twice = np.arange(1, pairs.shape[1])
    pairs[:, twice, twice] = np.inf
    for column in np.unravel_index(pairs.reshape(len(pairs), -1).argmin(axis=1), pairs.shape[1:]):
        bits[words[:, 0], start + column] ^= column > 0
        syndromes ^= checks[words[:, 0], :, start + column]
    bits[words, pivots] ^= syndromes
    return bits[words, order.argsort(axis=1)]
