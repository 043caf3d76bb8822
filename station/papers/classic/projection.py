"""Linear projections of features: principal components and linear discriminants."""

import warnings
from dataclasses import dataclass

import numpy as np

from station.papers.classic.features import Features, manhattan
from station.support.arrays import Array

# There are far fewer samples than features, so the scatter within people is drawn this far towards a sphere.
SHRINKAGE = 0.1
_MOST_COMPONENTS = 600


@dataclass(frozen=True)
class Projection:
    """Coordinates are `vectors @ matrix − offset`. The mean vector, which is a likeness of the people, is not kept."""

    matrix: Array
    offset: Array

    def __call__(self, vectors: Array) -> Array:
        return np.asarray(vectors @ self.matrix - self.offset)

    def then(self, other: Projection) -> Projection:
        offset = self.offset @ other.matrix + other.offset
        return Projection((self.matrix @ other.matrix).astype(np.float32), offset.astype(np.float32))

    @classmethod
    def linear(cls, matrix: Array) -> Projection:
        return cls(matrix, np.zeros(matrix.shape[1], matrix.dtype))


def principal(vectors: Array, most: int, whiten: bool = False) -> Projection:
    from sklearn.decomposition import PCA

    pca = PCA(min(most, len(vectors) - 1, vectors.shape[1]), random_state=0).fit(vectors)
    variances = pca.explained_variance_
    matrix = pca.components_.T / (np.sqrt(variances + 1e-3 * variances.mean() + 1e-12) if whiten else 1)
    return Projection(matrix, pca.mean_ @ matrix)


def discriminant(vectors: Array, people: Array, most: int) -> Projection:
    """At most one direction fewer than there are people, the most telling first."""
    from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

    components = principal(vectors, _MOST_COMPONENTS)
    lda = LinearDiscriminantAnalysis(solver="eigen", shrinkage=SHRINKAGE)
    with warnings.catch_warnings():
        # A person with one sample adds to the scatter between people, and rightly nothing to that within.
        warnings.filterwarnings("ignore", "Only one sample available")
        lda.fit(components(vectors).astype(np.float64), people)
    return components.then(Projection.linear(lda.scalings_[:, : min(most, len(lda.classes_) - 1)]))


def upright_vectors(features: Features, people: Array) -> Array:
    """The samples' vectors, with each turned to agree with the first sample of its person."""
    vectors = features.vectors()
    for person in np.unique(people) if features.are_phases else ():
        rows = np.flatnonzero(people == person)
        for row, turn in zip(rows, manhattan(features[rows[:1]], features[rows])[1][0], strict=True):
            vectors[row] = features[row : row + 1].vectors(int(turn))
    return vectors


def unit(coordinates: Array) -> Array:
    return np.asarray(coordinates / (np.linalg.norm(coordinates, axis=-1, keepdims=True) + 1e-12))
