"""The checks that a sample must pass, in one order, whether it comes from a file or from a camera."""

from collections.abc import Callable, Mapping, Sequence

from station.domain.reasons import Reason
from station.domain.traits import Trait, other_eye
from station.pipeline.encoder import Sample
from station.support.arrays import Array

# The samples that a visit or an enrolment holds so far.
Held = Mapping[Trait, Sequence[Sample]]
SameEye = Callable[[Sequence[Array], Sequence[Array]], bool]


class SampleChecks:
    def __init__(self, same_eye: SameEye) -> None:
        """`same_eye` says whether any of some embeddings shows the eye of any of some others."""
        self._same_eye = same_eye

    def require(self, trait: Trait, sample: Sample, held: Held | None = None) -> None:
        """Raises CaptureError for the first check that fails."""
        for check in (self._quality, self._not_the_other_eye):
            if reason := check(trait, sample, held or {}):
                raise reason.refusal()

    def _quality(self, _trait: Trait, sample: Sample, _held: Held) -> Reason | None:
        return sample.quality.broken.reason if sample.quality.broken else None

    def _not_the_other_eye(self, trait: Trait, sample: Sample, held: Held) -> Reason | None:
        others = [] if trait is Trait.FACE else [other.embedding for other in held.get(other_eye(trait), ())]
        return Reason.SAME_EYE if others and self._same_eye(others, [sample.embedding]) else None
