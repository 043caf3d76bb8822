"""Confidence intervals by resampling people. Pairs that share a person are not independent, so pairs will not do."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from station.evaluation.rates import Curve
from station.support.arrays import Array

RESAMPLES = 400
CONFIDENCE = 0.95
_THRESHOLDS = 150
_DEVIATIONS = NormalDist().inv_cdf((1 + CONFIDENCE) / 2)
Interval = tuple[float, float]


@dataclass(frozen=True)
class Trials:
    """How much the data says, counted in people: more samples of the same people add pairs, but little that is new.

    Each person with two samples is one `genuine` trial, and each two people are one `impostor` trial.
    """

    genuine: int
    impostor: int

    @classmethod
    def of(cls, distances: Array, people: Array) -> Trials:
        """`people` numbers each row's person from 0. Two people who were never compared are no trial."""
        met = 0
        for person in range(people.max() + 1):
            compared = ~np.isnan(distances[people == person]).all(axis=0)
            met += len(np.unique(people[compared & (people > person)]))
        return cls(int((np.bincount(people) > 1).sum()), max(1, met))

    @classmethod
    def behind(cls, genuine: int, impostor: int) -> Trials:
        """From the numbers of ordered pairs alone, as if everybody had equally many samples."""
        rows = (1 + math.sqrt(1 + 4 * (genuine + impostor))) / 2
        people = max(2, round(rows**2 / (rows + genuine)))
        return cls(min(people, math.ceil(genuine / 2)), math.comb(people, 2))


class Resamples:
    """How often each resample draws each person. The seed is fixed, so a report can be repeated."""

    def __init__(self, people: Array) -> None:
        """`people` numbers each row's person from 0."""
        count = people.max() + 1
        self._people = people
        self.draws = np.random.default_rng(0).multinomial(count, np.full(count, 1 / count), RESAMPLES).astype("f4")

    def curves(self, distances: Array, thresholds: Array) -> list[Curve]:
        """The curve of each resample that has both kinds of pair, read at the sorted `thresholds`.

        Two draws of one person are never each other's impostors.
        """
        # After one bin for each threshold come the pairs beyond them all, then those not compared.
        edges, count = np.append(thresholds, np.inf), self.draws.shape[1]
        width = len(edges) + 1
        genuine, impostor = np.zeros((2, RESAMPLES, width))
        for person, drawn in enumerate(self.draws.T[..., None]):
            rows = np.flatnonzero(self._people == person)
            cells = np.searchsorted(edges, distances[rows]) + width * self._people
            tally = np.bincount(cells[rows[:, None] != np.arange(len(distances))], minlength=count * width)
            counts = tally.reshape(count, width).astype("f4")
            genuine += drawn * counts[person]
            counts[person] = 0
            impostor += drawn * (self.draws @ counts)
        genuine, impostor = genuine.cumsum(axis=1), impostor[:, :-1].cumsum(axis=1)
        return [
            Curve(np.append(-np.inf, edges), np.append(0, false / false[-1]), np.append(1, 1 - true[:-1] / true[-1]))
            for true, false in zip(genuine, impostor, strict=True)
            if true[-1] and false[-1]
        ]

    def trials(self, people: Array) -> list[Array]:
        """For trials that belong to one person each: the numbers of those in each resample that has any."""
        return [np.repeat(np.arange(len(people)), times) for times in self.draws[:, people].astype(int) if times.any()]


def coarse_thresholds(curve: Curve) -> Array:
    """Few enough thresholds to resample: on both sides of false match rates that rise by a constant factor."""
    steps = np.searchsorted(curve.fmr, np.geomspace(curve.fmr[curve.fmr > 0][0], 1, _THRESHOLDS))
    return curve.thresholds[np.unique(np.append(steps - 1, steps).clip(1, len(curve.fmr) - 1))]


def interval(values: Sequence[float] | Array) -> Interval:
    low, high = np.quantile(values, [(1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2])
    return float(low), float(high)


def wilson(rate: float, trials: int) -> Interval:
    weight = _DEVIATIONS**2 / trials
    centre, spread = rate + weight / 2, math.sqrt(weight * rate * (1 - rate) + (weight / 2) ** 2)
    return max(0.0, (centre - spread) / (1 + weight)) if rate else 0.0, min(1.0, (centre + spread) / (1 + weight))


def rate_interval(rate: float, resampled: Sequence[float] | Array, trials: int) -> Interval:
    """No resample can show an error that the data does not hold, so there the number of trials sets the bound."""
    low, high = interval(resampled)
    if 0 < rate < 1 and low < high:
        return low, high
    least, most = wilson(rate, trials)
    return min(low, least), max(high, most)
