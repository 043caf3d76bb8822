"""The lists of training images."""

import csv
import zlib
from pathlib import Path

import numpy as np

from station.evaluation.rates import Curve, split_pairs
from station.support.arrays import Array


def read_list(data: Path, name: str) -> list[dict[str, str]]:
    with (data / f"{name}.csv").open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def set_aside(name: str, one_in: int) -> bool:
    """Whether a person or an eye is kept out of training, to validate what `validation.csv` has no labels for."""
    return zlib.crc32(name.encode()) % one_in == 0


def members(labels: Array) -> list[Array]:
    """The row numbers of each distinct label."""
    return [np.flatnonzero(labels == label) for label in np.unique(labels)]


def validation_error(similarities: Array, people: Array) -> float:
    """The mean of the equal error rate and the false non-match rates at three false match rates.

    A few hundred genuine pairs make any one of these too coarse to choose between checkpoints.
    """
    curve = Curve.of(*split_pairs(-similarities, people))
    return float(np.mean([curve.eer, *(curve.fnmr_at(fmr) for fmr in (1e-1, 1e-2, 1e-3))]))
