"""The baselines that classify a claim's vector of scores. Both give negative values for genuine claims."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.spatial import KDTree

from station.papers.classic.claims import Claims
from station.papers.classic.levels import normalised, scale_of
from station.support.arrays import Array

_EXAMPLES = 500
# The radial basis function is exp(−_GAMMA·distance²), with distances in impostors' deviations.
_GAMMA = 0.02


def _examples(scores: Array, genuine: Array) -> tuple[Array, Array]:
    """Genuine and impostor vectors to learn from. Half of the impostors are the most alike, who set the boundary."""
    random, complete = np.random.default_rng(0), ~np.isnan(scores).any(axis=1)
    impostors = scores[complete & ~genuine]
    impostors = impostors[impostors.sum(axis=1).argsort()]
    hardest, others = np.split(impostors, [_EXAMPLES // 2])
    others = random.permutation(others)[: _EXAMPLES // 2]
    return random.permutation(scores[complete & genuine])[:_EXAMPLES], np.vstack([hardest, others])


@dataclass(frozen=True)
class NearestScores:
    """Score concatenation: how much nearer the vector of scores is to an impostor's than to a genuine one."""

    scale: Array
    genuine: Array
    impostor: Array

    @classmethod
    def fit(cls, claims: Claims, genuine: Array) -> Self:
        scale = scale_of(claims.scores, genuine)
        return cls(scale, *_examples(normalised(claims.scores, scale), genuine))

    def __call__(self, claims: Claims) -> Array:
        scores = normalised(claims.scores, self.scale)
        return np.asarray(KDTree(self.genuine).query(scores)[0] - KDTree(self.impostor).query(scores)[0])


@dataclass(frozen=True)
class SupportVectors:
    """scikit-learn's RBF machine, kept as plain arrays."""

    scale: Array
    vectors: Array
    weights: Array
    bias: Array
    floor: Array

    @classmethod
    def fit(cls, claims: Claims, genuine: Array) -> Self:
        from sklearn.svm import SVC

        scale = scale_of(claims.scores, genuine)
        ours, theirs = _examples(normalised(claims.scores, scale), genuine)
        svm = SVC(gamma=_GAMMA).fit(np.vstack([ours, theirs]), np.arange(len(ours) + len(theirs)) >= len(ours))
        fitted = (svm.support_vectors_, svm.dual_coef_[0], svm.intercept_, ours.min(axis=0))
        return cls(scale, *(array.astype(np.float32) for array in fitted))

    def __call__(self, claims: Claims) -> Array:
        from sklearn.metrics.pairwise import rbf_kernel

        # The kernel fades beyond the examples, and would doubt a match that is better than all of them.
        scores = np.maximum(np.nan_to_num(normalised(claims.scores, self.scale)), self.floor)
        return np.asarray(rbf_kernel(scores, self.vectors, _GAMMA) @ self.weights + self.bias)
