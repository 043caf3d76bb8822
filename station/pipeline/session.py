"""A capture session: frames go in, and guidance and checked samples come out. It has no clock and no thread."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from random import Random, SystemRandom

from station.capture.feed import Frame
from station.domain.liveness import Liveness, Turn
from station.domain.reasons import Reason
from station.domain.traits import Trait
from station.errors import CaptureError
from station.pipeline.checks import Held, SampleChecks
from station.pipeline.encoder import Encoder, Sample
from station.pipeline.face.reader import FaceSample
from station.pipeline.liveness.proof import Proof
from station.pipeline.liveness.track import Track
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

    `turn` is what a challenge asks for, from its first prompt to its end. `liveness` is PASSED along with samples
    that passed one, and FAILED for the one frame in which it fails.
    """

    trait: Trait
    instruction: str | None = None
    reason: str | None = None
    sample: Sample | None = None
    marks: Marks = field(default_factory=Marks)
    captured: Held = field(default_factory=dict)
    liveness: Liveness = Liveness.NOT_CHECKED
    turn: Turn | None = None


class CaptureSession:
    """Call `want`, and then `offer` each new frame. With `one_frame`, a frame may show the face and both eyes.

    With `challenge`, samples of a face that can be live are held back until it has turned as asked. `random` is for
    tests: prompts that can be foreseen prove nothing.
    """

    def __init__(
        self,
        encoder: Encoder,
        checks: SampleChecks,
        one_frame: bool = False,
        challenge: bool = False,
        random: Random | None = None,
    ) -> None:
        self._encoder, self._checks, self._one_frame = encoder, checks, one_frame
        self.challenges, self._random = challenge, random or SystemRandom()
        self._keep: Mapping[Trait, int] = {}
        self._held: Held = {}
        self._burst = 0
        self._bursts: dict[Trait, list[Sample]] = {}
        self._last_usable = -math.inf
        self._proof: Proof | None = None
        self._withheld: dict[Trait, Sequence[Sample]] = {}

    def want(self, keep: Mapping[Trait, int], burst: int, taken: Held) -> None:
        """Capture the best `keep` samples of every `burst` usable frames; with no burst, only look.

        The first trait is the one asked for. `taken` keeps an eye that lingers from being taken for the other.
        A challenge that was passed holds for as long as its track does. Any other is dropped.
        """
        self._keep, self._burst, self._held = keep, burst, taken
        self._start_over(self._proof if self._proof and self._proof.passed else None)

    def offer(self, frame: Frame) -> Guidance:
        asked = next(iter(self._keep))
        if self._proof and self._proof.failure:
            return _refused(asked, self._proof.failure)
        if self._proof and self._shows_face(frame, asked):
            self._proof.see(frame.pixels, frame.at, may_prompt=asked in self._withheld)
            if self._proof.is_void or not frame.source.can_be_live:
                self._start_over(None)
        if proof := self._proof:
            if proof.failure:
                return replace(_refused(asked, proof.failure), liveness=Liveness.FAILED)
            if asked in self._withheld:
                marks = Marks() if self._one_frame else Marks(points=list(proof.track.landmarks))
                return self._released(Guidance(asked, proof.instruction(frame.at), marks=marks, turn=proof.turn))
        if frame.for_preview:
            return Guidance(asked, tr("Show your {trait}", trait=asked.label))
        return self._read(frame, asked)

    def _read(self, frame: Frame, asked: Trait) -> Guidance:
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
        needs_proof = self._needs_proof(frame, asked)
        if needs_proof and (problem := self._off_track(images, samples, problems, frame.at)):
            problems = dict.fromkeys(Trait, problem)
        usable = {trait: samples[trait] for trait in self._keep if trait not in problems}
        instruction, reason = (problems[asked].instruction, problems[asked].code) if asked in problems else (None, None)
        if reason == Reason.SAME_EYE:
            instruction = tr("Now the {eye}", eye=asked.label)
        guidance, complete = Guidance(asked, instruction, reason, sample, marks), self._gathered(usable, frame)
        if not needs_proof:
            return replace(guidance, captured=complete)
        self._withheld |= complete
        return self._released(guidance)

    def _shows_face(self, frame: Frame, asked: Trait) -> bool:
        return self._one_frame or (frame.shows or asked) is Trait.FACE

    def _needs_proof(self, frame: Frame, asked: Trait) -> bool:
        """Eyes that are still wanted after the face of their frame was taken need it too."""
        has_face = Trait.FACE in self._keep or bool(self._held.get(Trait.FACE))
        can_prove = frame.source.can_be_live and self._shows_face(frame, asked)
        return self.challenges and self._burst > 0 and has_face and can_prove

    def _off_track(
        self,
        images: Mapping[Trait, Image],
        samples: Mapping[Trait, Sample],
        problems: Mapping[Trait, CaptureError],
        at: float,
    ) -> CaptureError | None:
        """Why a frame's samples cannot count towards a proof. A usable face that is on no track starts one."""
        face = samples.get(Trait.FACE)
        if Trait.FACE in problems or not isinstance(face, FaceSample):
            return problems.get(Trait.FACE) or _not_in_view(Trait.FACE)
        if self._proof and self._proof.faces_ahead and self._proof.track.holds(face):
            return None
        if (self._proof and not self._proof.faces_ahead) or not Track.can_start_with(face):
            return Reason.HEAD_TURNED.refusal()
        self._start_over(Proof(Track(self._encoder.faces, images[Trait.FACE], face, at), self._random, at))
        return None

    def _start_over(self, proof: Proof | None) -> None:
        self._proof, self._bursts, self._withheld = proof, {}, {}

    def _released(self, guidance: Guidance) -> Guidance:
        """With the samples that were held back, if the challenge is passed."""
        if not (self._proof and self._proof.passed and self._withheld):
            return guidance
        withheld, self._withheld = self._withheld, {}
        captured = {trait: [replace(one, liveness=Liveness.PASSED) for one in best] for trait, best in withheld.items()}
        return replace(guidance, captured=captured, liveness=Liveness.PASSED)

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

    def _gathered(self, usable: Mapping[Trait, Sample], frame: Frame) -> Held:
        if not (usable and self._burst):
            return {}
        if frame.still:
            # The scanner, or whoever works it, has already picked this one from a burst.
            return {trait: [sample] for trait, sample in usable.items()}
        if frame.at - self._last_usable > BURST_GAP_SECONDS:
            self._bursts = {}
        self._last_usable = frame.at
        for trait, sample in usable.items():
            self._bursts.setdefault(trait, []).append(sample)
        complete = [trait for trait in usable if len(self._bursts[trait]) >= self._burst]
        return {trait: best_of(self._bursts.pop(trait), self._keep[trait]) for trait in complete}


def _refused(trait: Trait, reason: Reason) -> Guidance:
    return Guidance(trait, reason.instruction, reason)


def _not_in_view(trait: Trait) -> CaptureError:
    return (Reason.FACE_NOT_IN_VIEW if trait is Trait.FACE else Reason.EYE_NOT_IN_VIEW).refusal()


def best_of(burst: Sequence[Sample], count: int) -> list[Sample]:
    """By quality alone, never by a score. A frame that came round twice counts once."""
    distinct = {sample.origin: sample for sample in burst}
    return sorted(distinct.values(), key=lambda sample: -sample.quality.score)[:count]
