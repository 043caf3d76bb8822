"""Calibrated distances between templates and probes."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from station.domain.thresholds import DEFAULT_FMR
from station.domain.traits import FACE_ALONE, Subset, Trait, eyes_of, key, subsets
from station.errors import ModelError
from station.mdhnd.calibration import Calibration
from station.mdhnd.decision import EYES_MINIMUM, AcceptRule, Distances
from station.mdhnd.scoring import DECODER_REACH, Probe, Scorer, Scores
from station.mdhnd.templates import bits
from station.runtime.model_files import CALIBRATION, ModelFiles
from station.support.arrays import Array

# Raise this when a change of code, with the same weights, changes what a template means.
TEMPLATE_FORMAT = 3
# The share of strangers whose face may pass for another sample of one person's, in an enrolment.
SAME_FACE_FMR = 1e-3

# The templates of some people, in one order, for each subset of traits.
References = Mapping[Subset, Array]


@dataclass(frozen=True)
class Comparison:
    """References×probes: the distances, what they came from, and whether the decoder recovered each codeword."""

    distances: Distances
    scores: Scores
    recovered: Array


def parts_of(subset: Subset) -> list[Subset]:
    """The templates that a comparison on `subset` needs."""
    return [part for part in dict.fromkeys([subset, eyes_of(subset), *((trait,) for trait in subset)]) if part]


class Matcher:
    def __init__(self, files: ModelFiles, pack: str) -> None:
        path, weights = files.path(CALIBRATION.format(pack=pack)), files.digest(pack)
        self.calibration = Calibration.load(path)
        if self.calibration.weights != weights:
            raise ModelError(
                f"{path} was measured with other weights, so its thresholds do not hold. "
                "Restore the weights, or run the calibration recipe on them."
            )
        self.fingerprint = files.fingerprint(pack, weights)
        self.scorer = Scorer(files, self.calibration.face_weight)
        stamp = f"{weights} {self.calibration.face_weight} {TEMPLATE_FORMAT}"
        self.digest = hashlib.sha256(stamp.encode()).hexdigest()

    @cached_property
    def same_face(self) -> float:
        """The distance within which two samples are taken for one face, by the strangers that the calibration saw."""
        curve = self.calibration.curves[key(FACE_ALONE)]
        rates = zip(curve["thresholds"], curve["fmr"], strict=True)
        return min(self.calibration.face_minimum, max(limit for limit, fmr in rates if fmr <= SAME_FACE_FMR))

    def templates(self, hashes: Mapping[Trait, Sequence[Array]]) -> dict[Subset, Array]:
        """A template for each subset of the traits that have samples."""
        return {subset: self.scorer.template(hashes, subset) for subset in subsets(hashes)}

    def compare(self, references: References, probes: Sequence[Probe], subset: Subset) -> Comparison:
        templates = references[subset]
        scores = self.scorer.scores(templates, probes, subset)
        raw, recovered = self.scorer.decoded(templates, probes, scores)
        before = {part: self.before_decoding(references[part], probes, part) for part in parts_of(subset)[1:]}
        before[subset] = self.calibration.distances(scores.soft, subset, templates["samples"])
        fused = self.calibration.distances(raw, subset, templates["samples"])
        eyes = before[eyes_of(subset)] if Trait.FACE in subset and eyes_of(subset) else None
        return Comparison(Distances(fused, {trait: before[trait,] for trait in subset}, eyes), scores, recovered)

    def before_decoding(self, templates: Array, probes: Sequence[Probe], subset: Subset) -> Array:
        soft = self.scorer.scores(templates, probes, subset).soft
        return self.calibration.distances(soft, subset, templates["samples"])

    def rule(self, fmr: float = DEFAULT_FMR, tries: int = 1, people: int = 1) -> AcceptRule:
        return AcceptRule(self.calibration.face_minimum, fmr, tries, people)

    @property
    def same_sample_rule(self) -> AcceptRule:
        """For whether two single samples show one face, or one eye."""
        alone = {trait: self.same_face if trait is Trait.FACE else EYES_MINIMUM for trait in Trait}
        return AcceptRule(self.calibration.face_minimum, alone=alone, vouched=True)

    def wrong_bits(self, templates: Array, probe: Probe, comparison: Comparison, row: int) -> tuple[Array, Array]:
        """Which of a single probe's 511 bits differ from a reference's codeword, before and after the decoder.

        A word beyond the decoder's reach is left as it is.
        """
        word, codeword = (
            self.scorer.word(templates, [probe], comparison.scores, row, 0),
            bits(templates["codeword"][row]),
        )
        if comparison.recovered[row, 0]:
            decoded = codeword
        elif comparison.scores.soft[row, 0] < DECODER_REACH:
            decoded = self.scorer.decoder.decode(word[None])[0]
        else:
            decoded = word < 0
        return (word < 0) != codeword, decoded != codeword
