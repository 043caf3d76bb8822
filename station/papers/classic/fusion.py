"""Every way of fusing, fitted for every subset of traits; and the combined scheme, which is built from the others."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from enum import StrEnum
from functools import partial

import numpy as np

from station.domain.traits import Subset, Trait, eyes_of, in_words, subsets
from station.errors import InputError
from station.papers.classic.claims import Claims
from station.papers.classic.classifiers import NearestScores, SupportVectors
from station.papers.classic.levels import DecisionLevel, FeatureLevel, ScoreLevel
from station.papers.classic.swarm import swarm_search
from station.support.arrays import Array
from station.support.progress import Progress, silent

Rule = FeatureLevel | ScoreLevel | DecisionLevel | NearestScores | SupportVectors


class Method(StrEnum):
    """Each comes after those that it is built from."""

    UNSELECTED = "unselected"
    FEATURE = "feature"
    SCORE = "score"
    DECISION = "decision"
    COMBINED = "combined"
    CONCATENATION = "concatenation"
    SVM = "svm"
    PSO = "pso"
    PSO_SVM = "pso-svm"


# The methods that serve any matcher's scores.
ON_SCORES = (Method.SCORE, Method.DECISION)
# Those that need the LDA coordinates.
ON_FEATURES = (Method.UNSELECTED, Method.FEATURE, Method.COMBINED, Method.PSO, Method.PSO_SVM)
RULES: dict[Method, type[Rule]] = {
    **dict.fromkeys((Method.UNSELECTED, Method.FEATURE, Method.PSO), FeatureLevel),
    **dict.fromkeys((Method.DECISION, Method.COMBINED), DecisionLevel),
    **dict.fromkeys((Method.SVM, Method.PSO_SVM), SupportVectors),
    Method.SCORE: ScoreLevel,
    Method.CONCATENATION: NearestScores,
}
_OTHER_FITS: dict[Method, Callable[[Claims, Array], Rule]] = {
    Method.UNSELECTED: FeatureLevel.whole,
    Method.PSO: partial(FeatureLevel.select, search=partial(swarm_search, size=20, iterations=20)),
}


@dataclass(frozen=True)
class FusionRules:
    rules: dict[tuple[Method, Subset], Rule] = field(default_factory=dict)

    @classmethod
    def fit(cls, claims: Claims, genuine: Array, progress: Progress = silent) -> FusionRules:
        fusion = cls()
        for subset in progress(subsets(claims.traits), "Fitting"):
            complete = claims.having(subset)
            if min((complete & genuine).sum(), (complete & ~genuine).sum()) < 2:
                raise InputError(
                    f"Too few validation samples could be compared on the {in_words(subset)}. "
                    "Give several people, each with several rows that have every trait."
                )
            ours = claims.of(subset, complete)
            for method in Method if claims.gaps else ON_SCORES:
                fit = _OTHER_FITS.get(method, RULES[method].fit)
                fusion.rules[method, subset] = fit(fusion.inputs(method, ours), genuine[complete])
        return fusion

    def __call__(self, method: Method, claims: Claims) -> Array:
        """Each claim is judged by the rule for the traits that were compared; NaN if none was."""
        fused = np.full(len(claims.scores), np.nan, np.float32)
        for subset in subsets(claims.traits):
            if (chosen := claims.having(subset, only=True)).any():
                fused[chosen] = self.rules[method, subset](self.inputs(method, claims.of(subset, chosen)))
        return fused

    def inputs(self, method: Method, claims: Claims) -> Claims:
        """What a method's rule is given."""
        if method is Method.COMBINED:
            parts = [self.rules[part](claims.of(part[1])) for part in fused_sets(claims.traits)]
            return Claims(claims.traits, np.column_stack([claims.scores, *parts]))
        if method is Method.PSO_SVM:
            selection = self.rules[Method.PSO, claims.traits]
            assert isinstance(selection, FeatureLevel)
            return Claims(claims.traits, selection.by_trait(claims))
        return claims


def fused_sets(traits: Iterable[Trait]) -> list[tuple[Method, Subset]]:
    """The combined scheme's score sets beyond the traits' own. With all three traits they make the paper's six."""
    whole = tuple(traits)
    sums = [(Method.SCORE, (Trait.FACE, eye)) for eye in eyes_of(whole) if Trait.FACE in whole]
    return [(Method.FEATURE, whole), *sums]
