"""Calibrated distances, and the rule that turns them into matches."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from station.domain.traits import FACE_ALONE, Subset, Trait, eyes_of, key, subsets
from station.errors import ModelError
from station.mdhnd.calibration import DEFAULT_FMR, Calibration, threshold_for
from station.mdhnd.scoring import DECODER_REACH, Probe, Scorer, Scores
from station.mdhnd.templates import bits
from station.runtime.model_files import CALIBRATION, ModelFiles
from station.support.arrays import Array

# Raise this when a change of code, with the same weights, changes what a template means.
TEMPLATE_FORMAT = 3
# The eyes of a fused visit must be as convincing as they would have to be alone.
EYES_MINIMUM = threshold_for(DEFAULT_FMR)
# One good eye carries both past that, so each bears a looser minimum too. Under 0.1% of strangers' eyes meet it.
EACH_EYE_MINIMUM = threshold_for(0.03)
# The share of strangers whose face may pass for another sample of one person's, in an enrolment.
SAME_FACE_FMR = 1e-3

# The templates of some people, in one order, for each subset of traits.
References = Mapping[Subset, Array]


@dataclass(frozen=True)
class Comparison:
    """References×probes. `face` and `eyes` are the distances of those parts alone, when a visit has both.

    `each_eye` has those of the left and of the right eye alone, when a visit has two.
    """

    distance: Array
    face: Array | None
    eyes: Array | None
    each_eye: Mapping[Trait, Array]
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

    @property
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
        parts = {part: self.before_decoding(references[part], probes, part) for part in parts_of(subset)[1:]}
        face, eyes = (parts[FACE_ALONE], parts[eyes_of(subset)]) if FACE_ALONE in parts else (None, None)
        each_eye = {eye: parts[eye,] for eye in eyes_of(subset)} if len(eyes_of(subset)) == 2 else {}
        distance = self.calibration.distances(raw, subset, templates["samples"])
        return Comparison(distance, face, eyes, each_eye, scores, recovered)

    def before_decoding(self, templates: Array, probes: Sequence[Probe], subset: Subset) -> Array:
        soft = self.scorer.scores(templates, probes, subset).soft
        return self.calibration.distances(soft, subset, templates["samples"])

    def accepts(self, comparison: Comparison, threshold: float) -> Array:
        accepted = comparison.distance <= threshold
        for met in self.minimums(comparison).values():
            accepted &= met
        return accepted

    def minimums(self, comparison: Comparison, eyes_minimum: float = EYES_MINIMUM) -> dict[Subset, Array]:
        """Which pairs meet each part's. A fused distance alone would let one trait carry a stranger's others."""
        met: dict[Subset, Array] = {}
        if comparison.face is not None and comparison.eyes is not None:
            met[eyes_of(Trait)] = comparison.eyes <= eyes_minimum
            met[FACE_ALONE] = comparison.face <= self.calibration.face_minimum
        return met | {(eye,): distance <= EACH_EYE_MINIMUM for eye, distance in comparison.each_eye.items()}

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
