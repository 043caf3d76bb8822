"""Calibrated distances, and the rule that turns them into matches."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from station.arrays import Array
from station.errors import ModelError
from station.mdhnd.calibration import DEFAULT_FMR, Calibration, threshold_for
from station.mdhnd.scoring import Probe, Scorer, Scores
from station.mdhnd.templates import bits
from station.model_files import CALIBRATION, ModelFiles
from station.traits import FACE_ALONE, Subset, Trait, eyes_of, subsets

# Raise this when a change of code, with the same weights, changes what a template means.
TEMPLATE_FORMAT = 2
# The eyes of a fused visit must be as convincing as they would have to be alone.
EYES_MINIMUM = threshold_for(DEFAULT_FMR)

# The templates of some people, in one order, for each subset of traits.
References = Mapping[Subset, Array]


@dataclass(frozen=True)
class Comparison:
    """References×probes. `face` and `eyes` are the distances of those parts alone, when a visit has both."""

    distance: Array
    face: Array | None
    eyes: Array | None
    scores: Scores
    recovered: Array


def parts_of(subset: Subset) -> list[Subset]:
    """The templates that a comparison on `subset` needs."""
    return [subset, FACE_ALONE, eyes_of(subset)] if Trait.FACE in subset and eyes_of(subset) else [subset]


class Matcher:
    def __init__(self, files: ModelFiles, pack: str) -> None:
        path, weights = files.path(CALIBRATION.format(pack=pack)), files.digest(pack)
        self.calibration = Calibration.load(path)
        if self.calibration.weights != weights:
            raise ModelError(
                f"{path} was measured with other weights, so its thresholds do not hold. "
                "Restore the weights, or run the calibration recipe on them."
            )
        self.scorer = Scorer(files, self.calibration.face_weight)
        stamp = f"{weights} {self.calibration.face_weight} {TEMPLATE_FORMAT}"
        self.digest = hashlib.sha256(stamp.encode()).hexdigest()

    def templates(self, hashes: Mapping[Trait, Sequence[Array]]) -> dict[Subset, Array]:
        """A template for each subset of the traits that have samples."""
        return {subset: self.scorer.template(hashes, subset) for subset in subsets(hashes)}

    def compare(self, references: References, probes: Sequence[Probe], subset: Subset) -> Comparison:
        templates = references[subset]
        scores = self.scorer.scores(templates, probes, subset)
        raw, recovered = self.scorer.decoded(templates, probes, scores)
        parts = [self.before_decoding(references[part], probes, part) for part in parts_of(subset)[1:]]
        face, eyes = parts or (None, None)
        return Comparison(self.calibration.distances(raw, subset, templates["samples"]), face, eyes, scores, recovered)

    def before_decoding(self, templates: Array, probes: Sequence[Probe], subset: Subset) -> Array:
        soft = self.scorer.scores(templates, probes, subset).soft
        return self.calibration.distances(soft, subset, templates["samples"])

    def accepts(self, comparison: Comparison, threshold: float) -> Array:
        """A fused distance alone would pass a photograph of the face, so the face and the eyes each bear a minimum."""
        accepted = comparison.distance <= threshold
        if comparison.face is not None and comparison.eyes is not None:
            accepted &= (comparison.face <= self.calibration.face_minimum) & (comparison.eyes <= EYES_MINIMUM)
        return accepted

    def wrong_bits(self, templates: Array, probe: Probe, comparison: Comparison, row: int) -> Array:
        """Which of a single probe's 511 bits differ from a reference's codeword, before the decoder."""
        word = self.scorer.word(templates, [probe], comparison.scores, row, 0)
        return (word < 0) != bits(templates["codeword"][row])
