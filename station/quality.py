"""The quality gate: measurements on one side, the limits that judge them on the other."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class Limit:
    measure: str
    advice: str
    least: float = -math.inf
    most: float = math.inf


@dataclass(frozen=True)
class Quality:
    """`problem` names the first limit that the sample breaks, with the remedy; None if the desk may use it."""

    measures: Mapping[str, float]
    problem: str | None

    @classmethod
    def judged(cls, measures: Mapping[str, float], limits: Iterable[Limit]) -> "Quality":
        broken = (limit for limit in limits if not limit.least <= measures[limit.measure] <= limit.most)
        return cls(measures, next((limit.advice for limit in broken), None))
