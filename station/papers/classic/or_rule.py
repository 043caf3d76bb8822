"""The threshold-optimised OR rule: several matchers' ROC curves, fused into one."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np

from station.evaluation.rates import Curve
from station.support.arrays import Array


@dataclass(frozen=True)
class OperatingPoints:
    """From the strictest on. `thresholds` is points×matchers; a pair is accepted if it is within any of them."""

    thresholds: Array
    fmr: Array
    fnmr: Array

    def __getitem__(self, points: Array | list[int]) -> OperatingPoints:
        return OperatingPoints(self.thresholds[points], self.fmr[points], self.fnmr[points])


def fuse(curves: Sequence[Curve]) -> OperatingPoints:
    """For independent matchers, the greatest product of correct reject rates at each product of false reject rates."""
    singles = (OperatingPoints(curve.thresholds[:, None], curve.fmr, curve.fnmr) for curve in curves)
    return reduce(_fuse_two, (points[unbeaten(points.fmr, points.fnmr)] for points in singles))


def _fuse_two(first: OperatingPoints, second: OperatingPoints) -> OperatingPoints:
    fmr, fnmr = 1 - np.outer(1 - first.fmr, 1 - second.fmr).ravel(), np.outer(first.fnmr, second.fnmr).ravel()
    kept = unbeaten(fmr, fnmr)
    ours, theirs = np.divmod(kept, len(second.fmr))
    return OperatingPoints(np.hstack([first.thresholds[ours], second.thresholds[theirs]]), fmr[kept], fnmr[kept])


def unbeaten(fmr: Array, fnmr: Array) -> Array:
    """The numbers of the points that no other beats or equals on both rates, by rising false match rate."""
    order = np.argsort(fmr)
    order = order[fnmr[order] < np.minimum.accumulate(np.r_[np.inf, fnmr[order[:-1]]])]
    return order[np.diff(fmr[order], append=np.inf) > 0]


def nested(points: OperatingPoints) -> OperatingPoints:
    """The points along which no matcher's threshold ever falls, so that one distance can stand for them all.

    They are the lower convex hull of log FRR against −log CRR, in which the matchers' terms add. No rate may be 0 or 1,
    but for the point that accepts nothing.
    """
    x, y = -np.log1p(-points.fmr), np.log(points.fnmr)
    hull = [0]
    while (last := hull[-1]) < len(x) - 1:
        slopes = (y[last + 1 :] - y[last]) / (x[last + 1 :] - x[last])
        # Of points in line, the farthest: those between are alternatives to each other.
        hull.append(last + 1 + int(np.flatnonzero(slopes <= slopes.min() * (1 - 1e-9))[-1]))
    return points[hull]
