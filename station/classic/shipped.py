"""The classic matcher as it ships: LDA from the train lists, rules from the validation list, and a rotation search."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from scipy.special import ndtri

from station.classic.fit_file import FitFile
from station.classic.fusion import RULES, Fusion, Method, Rule
from station.classic.projection import Projection
from station.mdhnd.calibration import DEFAULT_FMR, distance_at
from station.traits import Trait, key, subsets


def organ(trait: Trait) -> str:
    """Both eyes share their projections."""
    return "face" if trait is Trait.FACE else "iris"


def projections(fit: FitFile, name: str) -> dict[Trait, Projection]:
    return {trait: fit.record(f"{name}/{organ(trait)}", Projection) for trait in Trait}


def fusion_records(name: str, fusion: Fusion) -> dict[str, Rule]:
    return {f"{name}/{method}/{key(subset)}": rule for (method, subset), rule in fusion.rules.items()}


def stored_fusion(fit: FitFile, name: str, methods: Iterable[Method]) -> Fusion:
    schemes = [(method, subset) for method in methods for subset in subsets(Trait)]
    return Fusion({(one, part): fit.record(f"{name}/{one}/{key(part)}", RULES[one]) for one, part in schemes})


def or_threshold(references: int = 1) -> float:
    """The OR rule's operating point for the station's false match rate, which each further reference would raise."""
    return float(distance_at(-ndtri(DEFAULT_FMR / references)))


@dataclass(frozen=True)
class Shipped:
    lda: Mapping[Trait, Projection]
    fusion: Fusion

    @classmethod
    def load(cls, fit: FitFile) -> "Shipped":
        return cls(projections(fit, "lda"), stored_fusion(fit, "rule", Method))
