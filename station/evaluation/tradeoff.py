"""What a threshold would do, in figures and in words."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from station.domain.traits import Subset, traits_label
from station.evaluation.intervals import Trials, wilson
from station.evaluation.rates import Curve
from station.support.arrays import Array
from station.support.language import tr

GRID = np.linspace(0, 0.8, 801)
# A rate is supported if the data could have shown this many errors at it: the rule of three.
_ERRORS_TO_SEE = 3


@dataclass(frozen=True)
class Tradeoff:
    """Rates at each threshold of GRID. The counts are of comparisons, so each pair of samples is in them twice."""

    fmr: Array
    fnmr: Array
    genuine: int
    impostor: int
    trials: Trials

    @classmethod
    def of(cls, curve: Curve, genuine: int, impostor: int, trials: Trials) -> Tradeoff:
        fmr, fnmr = np.transpose([curve.at(threshold) for threshold in GRID])
        return cls(fmr, fnmr, genuine, impostor, trials)

    @property
    def least_fmr(self) -> float:
        return min(1, 2 * _ERRORS_TO_SEE / self.impostor)

    @property
    def least_fnmr(self) -> float:
        return min(1, 2 * _ERRORS_TO_SEE / self.genuine)

    def could_confirm(self, fmr: float) -> bool:
        """Whether these people, with no error among them, would show a false match rate to be so low."""
        return wilson(0, self.trials.impostor)[1] <= fmr

    def at(self, threshold: float) -> tuple[float, float]:
        return float(np.interp(threshold, GRID, self.fmr)), float(np.interp(threshold, GRID, self.fnmr))

    def in_words(self, threshold: float) -> tuple[str, str]:
        """Of strangers accepted, and of genuine visitors refused."""
        fmr, fnmr = self.at(threshold)
        return _in_words(fmr, self.impostor, self.trials.impostor), _in_words(fnmr, self.genuine, self.trials.genuine)


@dataclass(frozen=True)
class ClosePair:
    """Two records that are meant to be of different people, and the traits on which they come nearest."""

    one: str
    other: str
    traits: Subset
    distance: float

    def __str__(self) -> str:
        words = vars(self) | {"traits": traits_label(self.traits).lower()}
        return tr("{one} and {other}: {traits}, distance {distance:.3f}", **words)


@dataclass(frozen=True)
class Study:
    """The first tradeoff is that of the fused code. `classic` has classic fusion's curves on the same data.

    `close_pairs` are the strangers whom the loosest threshold would take for each other, nearest first.
    """

    about: str
    tradeoffs: Mapping[Subset, Tradeoff]
    classic: Mapping[str, tuple[Subset, Curve]] = field(default_factory=dict)
    close_pairs: Sequence[ClosePair] = ()

    def confused(self, threshold: float) -> list[ClosePair]:
        return [pair for pair in self.close_pairs if pair.distance <= threshold]


def odds(rate: float) -> str:
    return f"{rate:.0%}" if rate >= 0.1 else tr("1 in {many:,.0f}", many=float(f"{1 / rate:.2g}"))


def _in_words(rate: float, comparisons: int, trials: int) -> str:
    high = odds(wilson(rate, trials)[1])
    if round(rate * comparisons) == 0:
        return tr("None in {count:,} comparisons; probably at most {high}.", count=comparisons, high=high)
    return tr("About {rate}; probably at most {high}.", rate=odds(rate), high=high)


@dataclass(frozen=True)
class PastDecisions:
    """For each, oldest first: its distance, the strictest setting that accepts it (NaN: none), and the outcome."""

    distances: Array
    needed_fmr: Array
    matched: Array

    @classmethod
    def of(cls, rows: list[tuple[float, float | None, int]]) -> PastDecisions:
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
