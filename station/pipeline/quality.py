"""The quality gate: measurements on one side, the limits that judge them on the other."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from station.domain.reasons import Reason

# Where a meter stands when its measure is just at the gate's limit. A good sample's stands at 1.
PASS_LEVEL = 0.25


@dataclass(frozen=True)
class Limit:
    """A limit that only `explains` refuses nothing by itself. It names the cause when a later one is broken too."""

    measure: str
    reason: Reason
    least: float = -math.inf
    most: float = math.inf
    explains: bool = False


@dataclass(frozen=True)
class Meter:
    """A measure as the operator sees it. `poor` is the value that just passes, if no limit gives it."""

    measure: str
    label: str
    good: float
    poor: float | None = None

    def level(self, value: float, limits: Sequence[Limit]) -> float:
        bounds = (
            min(one.least, one.most, key=abs) for one in limits if one.measure == self.measure and not one.explains
        )
        poor = next(bounds) if self.poor is None else self.poor
        return max(0, PASS_LEVEL + (1 - PASS_LEVEL) * (value - poor) / (self.good - poor))


@dataclass(frozen=True)
class Quality:
    """`broken` is the first limit that the sample breaks; None if the desk may use it."""

    measures: Mapping[str, float]
    broken: Limit | None
    levels: Mapping[str, float] = field(default_factory=dict)

    @classmethod
    def judged(cls, measures: Mapping[str, float], limits: Sequence[Limit], meters: Sequence[Meter]) -> Quality:
        broken = [limit for limit in limits if not limit.least <= measures[limit.measure] <= limit.most]
        levels = {meter.label: meter.level(measures[meter.measure], limits) for meter in meters}
        return cls(measures, None if all(limit.explains for limit in broken) else broken[0], levels)

    @property
    def problem(self) -> str | None:
        return self.broken.reason.words if self.broken else None

    @property
    def score(self) -> float:
        """For ranking samples of one trait. Making up a shortfall counts for more than going beyond good."""
        return math.prod(math.tanh(level) for level in self.levels.values())
