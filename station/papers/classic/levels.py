"""The paper's three levels of fusion. Each is fitted on claims of which it is known which are genuine.

Each gives deviations: standard deviations from a typical impostor, negative for more alike.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np
from scipy.special import ndtri

from station.evaluation.rates import Curve
from station.papers.classic.backtracking import BitSpace, Box, backtracking_search
from station.papers.classic.claims import Claims
from station.papers.classic.or_rule import fuse, nested
from station.support.arrays import Array

# The false accept rate at which the paper reads its genuine accept rates.
PAPER_FAR = 1e-4
# The most LDA directions of one trait.
MOST_DIRECTIONS = 128
# In deviations: how far the OR rule's thresholds run on, together, past its first and last operating points.
_RUN_ON = 100


def total_error(curve: Curve) -> float:
    """The least sum of the two error rates."""
    return float((curve.fmr + curve.fnmr).min())


def scale_of(scores: Array, genuine: Array) -> Array:
    """The impostors' mean and deviation, for `normalised`."""
    return np.stack([np.nanmean(scores[~genuine], axis=0), np.nanstd(scores[~genuine], axis=0) + 1e-6])


def normalised(scores: Array, scale: Array) -> Array:
    return np.asarray((scores - scale[0]) / scale[1])


def _curve(scores: Array, genuine: Array) -> Curve:
    """The curve at the genuine scores alone. Every best point is there, and a search asks for thousands of curves."""
    ours, theirs = np.sort(scores[genuine]), np.sort(scores[~genuine])
    thresholds = np.r_[-np.inf, np.unique(ours[~np.isnan(ours)])].astype(scores.dtype)
    matched, mistaken = (np.searchsorted(side, thresholds, "right") / len(side) for side in (ours, theirs))
    return Curve(thresholds, mistaken, 1 - matched)


@dataclass(frozen=True)
class FeatureLevel:
    """The Manhattan distance over the `chosen` of the concatenated LDA coordinates, which is traits×directions."""

    chosen: Array
    scale: Array

    @classmethod
    def fit(cls, claims: Claims, genuine: Array) -> Self:
        return cls.select(claims, genuine, partial(backtracking_search, size=30, iterations=30, goal=0))

    @classmethod
    def whole(cls, claims: Claims, genuine: Array) -> Self:
        """Without selection."""
        return cls.select(claims, genuine, lambda _cost, space, _random: np.ones(space.dimensions, bool))

    @classmethod
    def select(cls, claims: Claims, genuine: Array, search: Callable[..., Array]) -> Self:
        """Directions are chosen by their rank, so the choice carries over to the LDA of other people."""
        fitted = np.arange(MOST_DIRECTIONS) < np.array([gaps.shape[-1] for gaps in claims.gaps])[:, None]

        def choices(population: Array) -> Array:
            chosen = np.ones((len(population), *fitted.shape), bool)
            chosen[:, fitted] = population
            return chosen

        def false_rejects(population: Array) -> Array:
            columns = _feature_distances(claims, choices(population)).T
            return np.array([_curve(distances, genuine).fnmr_at(PAPER_FAR) for distances in columns])

        best = choices(search(false_rejects, BitSpace(int(fitted.sum())), np.random.default_rng(0))[None])
        return cls(best[0], scale_of(_feature_distances(claims, best)[:, 0], genuine))

    def __call__(self, claims: Claims) -> Array:
        return normalised(_feature_distances(claims, self.chosen[None])[:, 0], self.scale)

    def by_trait(self, claims: Claims) -> Array:
        """claims×traits: each trait's distance over its own chosen directions."""
        alone = self.chosen & np.eye(len(self.chosen), dtype=bool)[..., None]
        return _feature_distances(claims, alone)


def _feature_distances(claims: Claims, choices: Array) -> Array:
    """claims×choices: the mean gap over each choice of directions, to the nearest reference."""
    totals, counts = np.float32(0), np.float32(0)
    for gaps, chosen in zip(claims.gaps, choices.swapaxes(0, 1), strict=True):
        weights = chosen[:, : gaps.shape[-1]].T.astype(np.float32)
        totals, counts = totals + gaps.reshape(-1, len(weights)) @ weights, counts + weights.sum(axis=0)
    means = np.reshape(totals / np.maximum(counts, 1), (*claims.gaps[0].shape[:2], -1))
    return np.asarray(np.fmin.reduce(means, axis=1))


@dataclass(frozen=True)
class ScoreLevel:
    """A weighted sum of normalised scores. The weights are hundredths that add up to 1."""

    scale: Array
    weights: Array

    @classmethod
    def fit(cls, claims: Claims, genuine: Array) -> Self:
        scale = scale_of(claims.scores, genuine)
        scores = normalised(claims.scores, scale)

        def error(individual: Array) -> float:
            fused = scores @ _hundredths(individual)
            # Few errors leave many weights tied. Then the one that sets genuine claims farthest out wins.
            return total_error(_curve(fused, genuine)) + 1e-7 * fused[genuine].mean() / (fused[~genuine].std() + 1e-6)

        def errors(population: Array) -> Array:
            return np.array([error(individual) for individual in population])

        best = backtracking_search(errors, Box(scores.shape[1]), np.random.default_rng(0), size=20, iterations=100)
        return cls(scale, _hundredths(best))

    def __call__(self, claims: Claims) -> Array:
        return np.asarray(normalised(claims.scores, self.scale) @ self.weights / np.linalg.norm(self.weights))


def _hundredths(individual: Array) -> Array:
    return np.diff(np.round(np.cumsum(individual) / individual.sum(), 2), prepend=0).astype(np.float32)


@dataclass(frozen=True)
class DecisionLevel:
    """The OR rule as a distance: the strictest operating point that accepts a claim.

    `thresholds` is points×matchers, on normalised scores, and −inf where a matcher has no say. `deviations` are the
    normal quantiles of the points' false match rates.
    """

    scale: Array
    thresholds: Array
    deviations: Array

    @classmethod
    def fit(cls, claims: Claims, genuine: Array) -> Self:
        scale = scale_of(claims.scores, genuine)
        points = nested(fuse([_expected(scores, genuine) for scores in normalised(claims.scores, scale).T]))
        thresholds, deviations = np.maximum.accumulate(points.thresholds[1:]), ndtri(points.fmr[1:])
        return cls(scale, _run_on(thresholds), _run_on(deviations))

    def __call__(self, claims: Claims) -> Array:
        columns = zip(normalised(claims.scores, self.scale).T, self.thresholds.T, strict=True)
        return np.asarray(np.fmin.reduce([self._first_accepted(*column) for column in columns]))

    def _first_accepted(self, scores: Array, thresholds: Array) -> Array:
        """Between two operating points, a threshold moves in a straight line."""
        after = np.searchsorted(thresholds, scores).clip(1, len(thresholds) - 1)
        low, high = thresholds[after - 1], thresholds[after]
        with np.errstate(invalid="ignore", divide="ignore"):
            short = np.where(np.isinf(low), 0, (high - scores) / (high - low))
        deviations = self.deviations[after] - short * np.diff(self.deviations)[after - 1]
        return np.where(np.isnan(scores), np.nan, deviations)


def _expected(scores: Array, genuine: Array) -> Curve:
    """The rates to expect of new people, by the rule of succession: k errors in n make (k + 1)/(n + 2).

    With the rates as counted, the weakest matcher would get a say for nothing, just short of its nearest impostor.
    """
    curve = _curve(scores, genuine)
    counted = ((curve.fmr, (~genuine).sum()), (curve.fnmr, genuine.sum()))
    fmr, fnmr = ((rates * count + 1) / (count + 2) for rates, count in counted)
    fmr[0], fnmr[0] = 0, 1
    return Curve(curve.thresholds, fmr, fnmr)


def _run_on(values: Array) -> Array:
    return np.concatenate([values[:1] - _RUN_ON, values, values[-1:] + _RUN_ON])
