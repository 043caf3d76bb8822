"""Recombining a code's parity checks: around a word's weak bits, or into sparse ones."""

import numpy as np

from station.support.arrays import Array

_SEARCHES = 2000


def adapted(checks: Array, orders: Array) -> Array:
    """For each order of the columns, the same code's checks with the first independent columns in one check each."""
    ordered = np.zeros((len(orders), len(checks), -(-checks.shape[1] // 64) * 64), np.uint8)
    ordered[..., : checks.shape[1]] = checks[:, orders].swapaxes(0, 1)
    rows = np.ascontiguousarray(np.packbits(ordered, axis=2, bitorder="little").view("<u8").swapaxes(1, 2))
    words = np.arange(len(orders))
    # Gauss–Jordan elimination modulo 2, on 64 columns at a time. A row's pivot is its first column.
    for index in range(len(checks)):
        pivot = rows[:, :, index].copy()
        limb = (pivot != 0).argmax(axis=1)
        leading = pivot[words, limb]
        meets = rows[words, limb] & (leading & -leading)[:, None] != 0
        rows ^= pivot[:, :, None] * meets[:, None]
        rows[:, :, index] = pivot
    packed = np.ascontiguousarray(rows.swapaxes(1, 2)).view(np.uint8)
    return np.unpackbits(packed, axis=2, count=checks.shape[1], bitorder="little")


def sparse_checks(checks: Array, weight: int, orbits: int) -> Array:
    """The bits of parity checks of a cyclic code, orbits×weight, none of them a shift of another.

    After elimination in a random order, the rows and their sums in pairs are far lighter than most checks. Doubling
    every bit's power maps checks to checks, and in a long code those that it leaves unchanged are lighter still.
    """
    length, found = checks.shape[1], set[tuple[int, ...]]()
    doubled = length - 1 - np.arange(length)[::-1] * 2 ** np.arange(length.bit_length())[:, None] % length
    for seed in range(_SEARCHES):
        order = np.random.default_rng(seed).permutation(length)
        rows = adapted(checks, order[None])[0][:, order.argsort()]
        rows = np.vstack([rows, np.bitwise_xor.reduce(rows[:, doubled], axis=1), np.zeros(length, np.uint8)])
        signs = 1 - 2 * rows.astype(np.float32)
        for first, second in np.argwhere(signs @ signs.T == length - 2 * weight):
            taps = np.flatnonzero(rows[first] != rows[second])
            found.add(min(tuple(np.sort((taps - tap) % length).tolist()) for tap in taps))
            if len(found) == orbits:
                return np.array(sorted(found))
    raise ValueError(f"Found fewer than {orbits} parity checks of weight {weight}.")
