"""The classic matchers behind the interface of `station evaluate`, all with the shipped fit."""

from collections.abc import Sequence

import numpy as np

from station.capture.manifest import Row
from station.domain.traits import Subset
from station.evaluation.matchers import RowMatcher, Scored, Setup
from station.mdhnd.calibration import distance_at
from station.papers.classic.claims import AllPairs
from station.papers.classic.fit_file import FitFile
from station.papers.classic.fusion import ON_FEATURES, ON_SCORES, FusionRules, Method
from station.papers.classic.gabor import SHIPPED_GRIDS, gabor_distances, gabor_points
from station.papers.classic.projection import Projection
from station.papers.classic.reading import NormalisedRows, trait_by_trait
from station.papers.classic.shipped import Shipped, or_threshold, projections, stored_fusion
from station.papers.names import DEEP_MATCHERS, DEFAULT_MATCHER, GABOR_MATCHERS
from station.support.arrays import Array


def classic_matcher(name: str, setup: Setup) -> RowMatcher:
    if name in GABOR_MATCHERS:
        return gabor_matcher(name, setup)
    return (deep_matcher if name in DEEP_MATCHERS else log_gabor_matcher)(name, setup)


def log_gabor_matcher(name: str, setup: Setup) -> RowMatcher:
    ending, shipped = name.partition("-")[2], Shipped.load(FitFile(setup.files))
    method = Method.COMBINED if ending in ("", "hough") else Method(ending)

    def score(rows: Sequence[Row], traits: Subset) -> Scored:
        reading = NormalisedRows.of(setup, rows, traits, hough=ending == "hough")
        comparison = setup.once(reading, lambda: AllPairs.of(reading.features(turning=True), shipped.lda))
        if method not in ON_FEATURES:
            comparison = AllPairs(comparison.distances)
        distances = fused_matrix(shipped.fusion, method, comparison, traits)
        return Scored(distances, reading.failures, reading.refusals, _threshold(method))

    return score


def deep_matcher(name: str, setup: Setup) -> RowMatcher:
    """MDHND's distance for each trait, fused at the score or the decision level."""
    method, fusion = Method(name.rpartition("-")[2]), stored_fusion(FitFile(setup.files), "deep", ON_SCORES)

    def score(rows: Sequence[Row], traits: Subset) -> Scored:
        comparison, results = trait_by_trait(DEFAULT_MATCHER, setup, rows, traits)
        failures = [problem for scored in results for problem in scored.failures]
        refusals = [problem for scored in results for problem in scored.refusals]
        return Scored(fused_matrix(fusion, method, comparison, traits), failures, refusals, _threshold(method))

    return score


def gabor_matcher(name: str, setup: Setup) -> RowMatcher:
    fit = FitFile(setup.files)
    components, fuser = projections(fit, "gabor"), fit.record(name, Projection)

    def score(rows: Sequence[Row], traits: Subset) -> Scored:
        reading = NormalisedRows.of(setup, rows, traits)
        points = setup.once((reading, "gabor"), lambda: gabor_points(reading.images, components, SHIPPED_GRIDS))
        return Scored(gabor_distances(fuser, points), reading.failures, reading.refusals)

    return score


def fused_matrix(fusion: FusionRules, method: Method, comparison: AllPairs, traits: Subset) -> Array:
    """References by probes, on the station's scale of 0 to 1."""
    distances = np.concatenate([distance_at(-fusion(method, claims.of(traits))) for claims in comparison.every_pair()])
    return distances.reshape(round(len(distances) ** 0.5), -1)


def _threshold(method: Method) -> float | None:
    """Only the OR rule has operating points of a known false match rate."""
    return or_threshold() if method in (Method.DECISION, Method.COMBINED) else None
