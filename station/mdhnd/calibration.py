"""One scale of distance for every subset of traits and number of enrolment samples."""

import json
import math
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np

from station.domain.thresholds import HALFWAY
from station.domain.traits import Subset, key
from station.runtime.model_files import calibration_in
from station.support.arrays import Array


def strength(raw: Array | float) -> Array:
    """Fisher's transform of the correlation behind a raw distance, on which strangers are close to normal."""
    return np.arctanh(np.minimum(1 - 2 * np.asarray(raw), 0.999))


def distance_at(deviations: Array | float) -> Array:
    """The distance of a pair that lies so many standard deviations inside the impostors' tail: 0.5 for none."""
    return np.asarray((1 - deviations / (np.abs(deviations) + HALFWAY)) / 2)


@dataclass(frozen=True)
class Calibration:
    """What was measured on the validation list for one face pack and one set of weights.

    `tails` gives, for each subset and for 1, 2, … enrolment samples, the mean and deviation of a normal curve that
    bounds the upper tail of the impostors' strengths. `curves` gives each subset's measured thresholds, false
    match rates and false non-match rates, and its numbers of genuine and impostor `pairs`.
    """

    weights: str
    face_weight: float
    face_minimum: float
    tails: dict[str, list[tuple[float, float]]]
    curves: dict[str, dict[str, list[float]]]

    def distances(self, raw: Array, subset: Subset, samples: Array) -> Array:
        """Raw distances, templates×probes, on the common scale. `samples` is each template's count."""
        tails = np.array(self.tails[key(subset)], np.float32)
        mean, deviation = tails[np.minimum(samples, len(tails)) - 1].T[..., None]
        return distance_at((strength(raw) - mean) / deviation)

    def least_agreement(self, subset: Subset, threshold: float) -> float:
        """The correlation of hashes below which no template of `subset` is within `threshold`."""
        share = 1 - 2 * threshold
        deviations = HALFWAY * share / (1 - abs(share))
        return min(math.tanh(mean + deviations * deviation) for mean, deviation in self.tails[key(subset)])

    @classmethod
    def load(cls, path: Path) -> Calibration:
        with calibration_in(path) as saved:
            return cls(**saved)

    def save(self, path: Path) -> None:
        path.write_text(json.dumps(asdict(self)) + "\n", encoding="utf-8")
