"""The classic matcher as it ships: LDA from the train lists, rules from the validation list, and a rotation search."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from scipy.special import ndtri

from station.domain.thresholds import DEFAULT_FMR
from station.domain.traits import Trait, key, subsets
from station.mdhnd.calibration import distance_at
from station.papers.classic.fit_file import FitFile
from station.papers.classic.fusion import RULES, FusionRules, Method, Rule
from station.papers.classic.projection import Projection


def organ(trait: Trait) -> str:
    """Both eyes share their projections."""
    return "face" if trait is Trait.FACE else "iris"


def projections(fit: FitFile, name: str) -> dict[Trait, Projection]:
    return {trait: fit.record(f"{name}/{organ(trait)}", Projection) for trait in Trait}


def fusion_records(name: str, fusion: FusionRules) -> dict[str, Rule]:
    return {f"{name}/{method}/{key(subset)}": rule for (method, subset), rule in fusion.rules.items()}


def stored_fusion(fit: FitFile, name: str, methods: Iterable[Method]) -> FusionRules:
    schemes = [(method, subset) for method in methods for subset in subsets(Trait)]
    return FusionRules({(one, part): fit.record(f"{name}/{one}/{key(part)}", RULES[one]) for one, part in schemes})


def or_threshold(references: int = 1) -> float:
    """The OR rule's operating point for the station's false match rate, which each further reference would raise."""
    return float(distance_at(-ndtri(DEFAULT_FMR / references)))


@dataclass(frozen=True)
class Shipped:
    lda: Mapping[Trait, Projection]
    fusion: FusionRules

    @classmethod
    def load(cls, fit: FitFile) -> Shipped:
        return cls(projections(fit, "lda"), stored_fusion(fit, "rule", Method))
