"""Claims: a probe set against the references of one person, with all that the fusion rules need of the comparison."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from station.domain.traits import Subset, Trait
from station.papers.classic.features import Features, manhattan
from station.papers.classic.projection import Projection, unit
from station.support.arrays import Array, upright_place

# Comparisons in one batch, which bounds the memory of the gaps and of the SVM's kernel.
_BATCH = 20_000


@dataclass(frozen=True)
class Claims:
    """`scores` is claims×traits: the distance to the nearest reference, NaN if the trait was not compared.

    `gaps` has, for each trait, claims×references×directions: the absolute differences of the LDA coordinates.
    Scores that another matcher gave have no gaps.
    """

    traits: Subset
    scores: Array
    gaps: Sequence[Array] = ()

    def of(self, subset: Subset, chosen: Array | None = None) -> Claims:
        """The claims that a mask chooses, on some of the traits."""
        columns = [self.traits.index(trait) for trait in subset]
        rows = slice(None) if chosen is None or chosen.all() else chosen
        gaps = [self.gaps[column][rows] for column in columns if self.gaps]
        return Claims(subset, self.scores[rows][:, columns], gaps)

    def having(self, subset: Subset, only: bool = False) -> Array:
        """Which claims were compared on these traits; with `only`, on no other."""
        compared, wanted = ~np.isnan(self.scores), np.isin(self.traits, subset)
        return np.asarray((compared == wanted if only else compared >= wanted).all(axis=1))

    @classmethod
    def joined(cls, parts: Sequence[Claims]) -> Claims:
        gaps = [np.concatenate(arrays) for arrays in zip(*(part.gaps for part in parts), strict=True)]
        return cls(parts[0].traits, np.concatenate([part.scores for part in parts]), gaps)


def coordinates(features: Features, projection: Projection) -> Array:
    """samples×turns×directions, with a mean square of 1 so that traits weigh alike; NaN for a missing sample."""
    projected = unit(np.stack([projection(features.vectors(turn)) for turn in features.turns], axis=1))
    projected[~features.present] = np.nan
    return np.asarray(projected * np.float32(np.sqrt(projected.shape[-1])))


@dataclass(frozen=True)
class AllPairs:
    """For each trait: every sample's `distances` and best `turns` against every other, and their LDA coordinates."""

    distances: Mapping[Trait, Array]
    turns: Mapping[Trait, Array] = field(default_factory=dict)
    coordinates: Mapping[Trait, Array] = field(default_factory=dict)

    @classmethod
    def of(cls, features: Mapping[Trait, Features], lda: Mapping[Trait, Projection] | None = None) -> AllPairs:
        distances, turns = {}, {}
        for trait, samples in features.items():
            distances[trait], turns[trait] = manhattan(samples, samples)
        return cls(distances, turns, {trait: coordinates(features[trait], lda[trait]) for trait in features if lda})

    def claims(self, references: Array, probes: Array) -> Claims:
        """`references` is claims×references and `probes` has one for each claim; both are sample numbers."""
        pairs = references, probes[:, None]
        scores = np.column_stack([np.fmin.reduce(matrix[pairs], axis=1) for matrix in self.distances.values()])
        gaps = []
        for trait, points in self.coordinates.items():
            upright = upright_place(points.shape[1])
            gaps.append(abs(points[references, upright] - points[pairs[1], upright + self.turns[trait][pairs]]))
        return Claims(tuple(self.distances), scores, gaps)

    def batches(self, references: Array, probes: Array) -> Iterator[Claims]:
        size = _BATCH // references.shape[1]
        for start in range(0, len(probes), size):
            yield self.claims(references[start : start + size], probes[start : start + size])

    def every_pair(self) -> Iterator[Claims]:
        """Each sample as the one reference of each, in the order of a flattened matrix of references by probes."""
        count = len(next(iter(self.distances.values())))
        for start in range(0, count**2, _BATCH):
            references, probes = np.divmod(np.arange(start, min(start + _BATCH, count**2)), count)
            yield self.claims(references[:, None], probes)
