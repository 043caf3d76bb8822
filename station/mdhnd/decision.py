"""The one rule that accepts or refuses a comparison: at a visit, in an enrolment's checks, and in an evaluation."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from station.domain.reasons import Reason
from station.domain.thresholds import DEFAULT_FMR, threshold_for
from station.domain.traits import Trait, eyes_of
from station.support.arrays import Array

# The eyes of a fused visit must be as convincing as they would have to be alone.
EYES_MINIMUM = threshold_for(DEFAULT_FMR)
# One good eye carries both past that, so each bears a looser minimum too. Under 0.1% of strangers' eyes meet it.
EACH_EYE_MINIMUM = threshold_for(0.03)
_DIFFERS = {Trait.FACE: Reason.FACE_DIFFERS, Trait.LEFT: Reason.LEFT_DIFFERS, Trait.RIGHT: Reason.RIGHT_DIFFERS}


@dataclass(frozen=True)
class Distances:
    """References×probes. `fused` is of all the traits together, after decoding.

    `alone` has each trait's own, and `eyes` that of the eyes without the face, if there are both.
    """

    fused: Array
    alone: Mapping[Trait, Array] = field(default_factory=dict)
    eyes: Array | None = None


@dataclass(frozen=True)
class AcceptRule:
    """An attempt of so many `tries` at so many `people` keeps to the false match rate `fmr`.

    `face_minimum` is the calibration's. `alone` has further limits on single traits, and if `vouched` only those hold.
    """

    face_minimum: float
    fmr: float = DEFAULT_FMR
    tries: int = 1
    people: int = 1
    alone: Mapping[Trait, float] = field(default_factory=dict)
    vouched: bool = False

    @property
    def chances(self) -> int:
        """How many a stranger has."""
        return self.tries * max(1, self.people)

    @property
    def threshold(self) -> float:
        return threshold_for(self.fmr / self.chances)

    @property
    def eyes_minimum(self) -> float:
        """Somebody who holds up a photograph of the face gets every try at the eyes."""
        return threshold_for(DEFAULT_FMR / self.tries)


@dataclass(frozen=True)
class Ruling:
    """Which pairs are `accepted`, and which meet each of the limits, in the order in which a refusal names them."""

    accepted: Array
    met: list[tuple[Reason, Array]]

    def reasons(self, row: int, column: int) -> list[Reason]:
        return [reason for reason, met in self.met if not met[row, column]]


def decide(distances: Distances, rule: AcceptRule) -> Ruling:
    """The fused distance alone would let one trait carry a stranger's others, so each part has a minimum too."""
    limits = []
    if not rule.vouched:
        limits.append((Reason.ABOVE_THRESHOLD, distances.fused, rule.threshold))
        if distances.eyes is not None:
            limits.append((Reason.EYES_DIFFER, distances.eyes, rule.eyes_minimum))
            limits.append((Reason.FACE_DIFFERS, distances.alone[Trait.FACE], rule.face_minimum))
        if len(eyes := eyes_of(distances.alone)) == 2:
            limits += [(_DIFFERS[eye], distances.alone[eye], EACH_EYE_MINIMUM) for eye in eyes]
    limits += [
        (_DIFFERS[trait], each, rule.alone[trait]) for trait, each in distances.alone.items() if trait in rule.alone
    ]
    met = [(reason, measured <= limit) for reason, measured, limit in limits]
    return Ruling(np.all([pairs for _, pairs in met], axis=0), met)
