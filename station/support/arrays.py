"""Names for the kinds of array that cross module boundaries, and batches of them."""

from typing import Any

from numpy.typing import NDArray

Array = NDArray[Any]
# 8-bit pixels: height × width for grey, height × width × 3 in RGB order for colour.
Image = NDArray[Any]


def slices(count: int, size: int) -> list[slice]:
    return [slice(start, start + size) for start in range(0, count, size)]


def upright_place(turns: int) -> int:
    """An eye is embedded at several turns, with the upright one in the middle. A face has that one alone."""
    return turns // 2


def upright_turn(turns: Array) -> Array:
    """Of turns×… values."""
    return turns[upright_place(len(turns))]
