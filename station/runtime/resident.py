"""Values that stay where they were computed: numpy's arrays on the CPU, and torch's tensors on a GPU.

Code that takes its functions from `library` runs on either.
"""

import sys
from typing import Any

import numpy as np

from station.support.arrays import Array

Resident = Any


def library(values: Resident) -> Any:
    return np if isinstance(values, np.ndarray) else sys.modules["torch"]


def beside(values: Resident, array: Array) -> Resident:
    """`array` on the device of `values`, and of their type."""
    own = library(values)
    return own.asarray(own.asarray(array, device=values.device), dtype=values.dtype, device=values.device)


def fetched(values: Resident) -> Array:
    return values if isinstance(values, np.ndarray) else values.cpu().numpy()
