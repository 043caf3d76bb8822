"""Names for the kinds of array that cross module boundaries."""

from typing import Any

from numpy.typing import NDArray

Array = NDArray[Any]
# 8-bit pixels: height × width for grey, height × width × 3 in RGB order for colour.
Image = NDArray[Any]
