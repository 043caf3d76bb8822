"""A capture session: frames go in, and guidance and checked samples come out. It has no clock and no thread."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from station.capture.feed import Frame
from station.domain.liveness import Liveness
from station.domain.reasons import Reason
from station.domain.traits import Trait
from station.errors import CaptureError
from station.pipeline.checks import Held, SampleChecks
from station.pipeline.encoder import Encoder, Sample
from station.pipeline.marks import Marks
from station.pipeline.one_frame import split
from station.support.arrays import Image
from station.support.language import tr

# A burst that is broken off for longer than this starts again, so that it shows one person in one sitting.
BURST_GAP_SECONDS = 2.0


@dataclass(frozen=True)
class Guidance:
    """What one frame showed of the `trait` that is asked for, and what the person should do.

    `instruction` and its `reason` are None if the frame is usable. `sample` is of any quality. `captured` has the best
    samples of each trait whose burst this frame completed.
    """

    trait: Trait
    instruction: str | None = None
    reason: str | None = None
    sample: Sample | None = None
    marks: Marks = field(default_factory=Marks)
    captured: Held = field(default_factory=dict)
    liveness: Liveness = Liveness.NOT_CHECKED


class CaptureSession:
    """Call `want`, and then `offer` each new frame. With `one_frame`, a frame may show the face and both eyes."""

    def __init__(self, encoder: Encoder, checks: SampleChecks, one_frame: bool = False) -> None:
        self._encoder, self._checks, self._one_frame = encoder, checks, one_frame
        self._keep: Mapping[Trait, int] = {}
        self._held: Held = {}
        self._burst = 0
        self._bursts: dict[Trait, list[Sample]] = {}
        self._last_usable = -math.inf

    def want(self, keep: Mapping[Trait, int], burst: int, taken: Held) -> None:
        """Capture the best `keep` samples of every `burst` usable frames; with no burst, only look.

        The first trait is the one asked for. `taken` keeps an eye that lingers from being taken for the other.
        """
        self._keep, self._burst, self._held, self._bursts = keep, burst, taken, {}

    def offer(self, frame: Frame) -> Guidance:
        asked = next(iter(self._keep))
        if frame.for_preview:
            return Guidance(asked, tr("Show your {trait}", trait=asked.label))
        try:
            images = split(self._encoder, frame.pixels) if self._one_frame else {frame.shows or asked: frame.pixels}
        except CaptureError as error:
            return Guidance(asked, error.instruction, error.code)
        samples, problems = self._checked(images, frame)
        sample = samples.get(asked)
        marks = Marks() if sample is None or self._one_frame else Marks.of(sample)
        if Trait.FACE in problems and problems[Trait.FACE].code == Reason.TWO_FACES:
            # The eyes could be either person's.
            problems = dict.fromkeys(Trait, problems[Trait.FACE])
        usable = {trait: samples[trait] for trait in self._keep if trait not in problems}
        instruction, reason = (problems[asked].instruction, problems[asked].code) if asked in problems else (None, None)
        if reason == Reason.SAME_EYE:
            instruction = tr("Now the {eye}", eye=asked.label)
        return Guidance(asked, instruction, reason, sample, marks, self._gathered(usable, frame.at))

    def _checked(
        self, images: Mapping[Trait, Image], frame: Frame
    ) -> tuple[dict[Trait, Sample], dict[Trait, CaptureError]]:
        """The samples of any quality, and why each wanted trait that has no usable one has none."""
        samples, problems = {}, {trait: _not_in_view(trait) for trait in self._keep if trait not in images}
        for trait in images.keys() & {*self._keep, Trait.FACE}:
            try:
                samples[trait] = replace(self._encoder.read(trait, images[trait]), source=frame.source)
                self._checks.require(trait, samples[trait], self._held)
            except CaptureError as error:
                problems[trait] = error
        return samples, problems

    def _gathered(self, usable: Mapping[Trait, Sample], at: float) -> Held:
        if not (usable and self._burst):
            return {}
        if at - self._last_usable > BURST_GAP_SECONDS:
            self._bursts = {}
        self._last_usable = at
        for trait, sample in usable.items():
            self._bursts.setdefault(trait, []).append(sample)
        complete = [trait for trait in usable if len(self._bursts[trait]) >= self._burst]
        return {trait: best_of(self._bursts.pop(trait), self._keep[trait]) for trait in complete}


def _not_in_view(trait: Trait) -> CaptureError:
    return (Reason.FACE_NOT_IN_VIEW if trait is Trait.FACE else Reason.EYE_NOT_IN_VIEW).refusal()


def best_of(burst: Sequence[Sample], count: int) -> list[Sample]:
    """By quality alone, never by a score. A frame that came round twice counts once."""
    distinct = {sample.origin: sample for sample in burst}
    return sorted(distinct.values(), key=lambda sample: -sample.quality.score)[:count]
