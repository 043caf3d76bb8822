"""Error rates from distances. A pair matches when its distance is at most the threshold."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from station.capture.manifest import Row
from station.support.arrays import Array


@dataclass(frozen=True)
class Curve:
    """False match and false non-match rates at every threshold that changes either, from accepting nothing."""

    thresholds: Array
    fmr: Array
    fnmr: Array

    @classmethod
    def of(cls, genuine: Array, impostor: Array) -> Curve:
        """NaN marks a pair that could not be compared: no threshold accepts it."""
        scores = np.concatenate([genuine, impostor])
        thresholds = np.concatenate([[-np.inf], np.unique(scores[~np.isnan(scores)])])
        return cls(thresholds, _accepted(impostor, thresholds), 1 - _accepted(genuine, thresholds))

    @property
    def eer(self) -> float:
        """Where the two rates cross, on the straight line between neighbouring points."""
        gap = self.fmr - self.fnmr
        if gap[-1] < 0:
            return float(self.fnmr[-1])
        after = int(np.argmax(gap >= 0))
        return float(np.interp(0, gap[after - 1 : after + 1], self.fmr[after - 1 : after + 1]))

    def fnmr_at(self, fmr: float) -> float:
        return float(self.fnmr[np.searchsorted(self.fmr, fmr, side="right") - 1])

    def at(self, threshold: float) -> tuple[float, float]:
        """The false match rate and the false non-match rate at a threshold."""
        index = np.searchsorted(self.thresholds, threshold, side="right") - 1
        return float(self.fmr[index]), float(self.fnmr[index])


def _accepted(scores: Array, thresholds: Array) -> Array:
    return np.searchsorted(np.sort(scores), thresholds, side="right") / len(scores)


def people_of(rows: Sequence[Row]) -> Array:
    """Each row's person, numbered from 0."""
    return np.unique([row.person for row in rows], return_inverse=True)[1]


def split_pairs(distances: Array, people: Array) -> tuple[Array, Array]:
    """Genuine and impostor distances of a square matrix, without its diagonal.

    A genuine pair that was not compared stays, as an error. Such an impostor pair is dropped, or failures to
    encode would flatter the false match rate.
    """
    same = people[:, None] == people
    impostor = distances[~same]
    np.fill_diagonal(same, False)
    return distances[same], impostor[~np.isnan(impostor)]
