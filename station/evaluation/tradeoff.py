"""What a threshold would do, in figures and in words."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from station.domain.traits import Subset
from station.evaluation.rates import Curve
from station.support.arrays import Array
from station.support.language import tr

GRID = np.linspace(0, 0.8, 801)
_Z = 1.96
# A rate is supported if the data could have shown this many errors at it: the rule of three.
_ERRORS_TO_SEE = 3


@dataclass(frozen=True)
class Tradeoff:
    """Rates at each threshold of GRID. The counts are of comparisons, so each pair of samples is in them twice."""

    fmr: Array
    fnmr: Array
    genuine: int
    impostor: int

    @classmethod
    def of(cls, curve: Curve, genuine: int, impostor: int) -> "Tradeoff":
        fmr, fnmr = np.transpose([curve.at(threshold) for threshold in GRID])
        return cls(fmr, fnmr, genuine, impostor)

    @property
    def least_fmr(self) -> float:
        return min(1, 2 * _ERRORS_TO_SEE / self.impostor)

    @property
    def least_fnmr(self) -> float:
        return min(1, 2 * _ERRORS_TO_SEE / self.genuine)

    def at(self, threshold: float) -> tuple[float, float]:
        return float(np.interp(threshold, GRID, self.fmr)), float(np.interp(threshold, GRID, self.fnmr))

    def in_words(self, threshold: float) -> tuple[str, str]:
        """Of strangers accepted, and of genuine visitors refused."""
        fmr, fnmr = self.at(threshold)
        return _in_words(fmr, self.impostor), _in_words(fnmr, self.genuine)


@dataclass(frozen=True)
class Study:
    """The first tradeoff is that of the fused code. `classic` has classic fusion's curves on the same data."""

    about: str
    tradeoffs: Mapping[Subset, Tradeoff]
    classic: Mapping[str, tuple[Subset, Curve]] = field(default_factory=dict)


def interval(rate: float, comparisons: int) -> tuple[float, float]:
    """Wilson's 95% interval over the distinct pairs. Pairs share people, so the true one is somewhat wider."""
    pairs = comparisons / 2
    centre, spread = rate + _Z**2 / (2 * pairs), _Z * math.sqrt(rate * (1 - rate) / pairs + (_Z / (2 * pairs)) ** 2)
    return max(0, centre - spread) / (1 + _Z**2 / pairs), min(1, (centre + spread) / (1 + _Z**2 / pairs))


def odds(rate: float) -> str:
    return f"{rate:.0%}" if rate >= 0.1 else tr("1 in {many:,.0f}", many=float(f"{1 / rate:.2g}"))


def _in_words(rate: float, comparisons: int) -> str:
    if round(rate * comparisons) == 0:
        return tr(
            "None in {count:,} comparisons; probably fewer than {high}.",
            count=comparisons,
            high=odds(interval(0, comparisons)[1]),
        )
    low, high = interval(rate, comparisons)
    return tr("About {rate}; probably between {low} and {high}.", rate=odds(rate), low=odds(low), high=odds(high))


@dataclass(frozen=True)
class PastDecisions:
    """For each, oldest first: its distance, the strictest setting that accepts it (NaN: none), and the outcome."""

    distances: Array
    needed_fmr: Array
    matched: Array

    @classmethod
    def of(cls, rows: list[tuple[float, float | None, int]]) -> "PastDecisions":
        distances, needed, matched = np.array(rows, float).reshape(-1, 3).T
        return cls(distances, needed, matched > 0)

    def changes(self, fmr: float) -> tuple[int, int]:
        """How many matches this setting would refuse, and how many refusals it would accept."""
        accepted = self.needed_fmr <= fmr
        return int((self.matched & ~accepted).sum()), int((accepted & ~self.matched).sum())

    def in_words(self, fmr: float) -> str:
        if not len(self.matched):
            return tr("There are none yet.")
        refused, accepted = self.changes(fmr)
        if not refused + accepted:
            return tr("None of {all:,} would change.", all=len(self.matched))
        return tr(
            "{changed:,} of {all:,} would change: {refused:,} to no match, {accepted:,} to a match.",
            changed=refused + accepted,
            all=len(self.matched),
            refused=refused,
            accepted=accepted,
        )
