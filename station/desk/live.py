"""Capturing from cameras, one step at a time, so that a window, a command and a program can all drive it."""

import math
import time
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Protocol

from station.capture.cameras import STILL_KINDS
from station.capture.rig import Cameras, FreshFrames
from station.domain.liveness import Liveness
from station.domain.reasons import Reason
from station.domain.sources import Source
from station.domain.traits import Subset, Trait
from station.errors import CaptureError
from station.pipeline.checks import Held
from station.pipeline.encoder import Sample
from station.pipeline.session import CaptureSession, Guidance
from station.support.language import tr

# How long a trait's first sample is waited for.
PATIENCE_SECONDS = 20.0
# A challenge has limits of its own, so while it prompts, only a camera that is silent for this long ends the wait.
_PROMPTING_SECONDS = 5.0
# An enrolment keeps the best few of a burst of usable frames.
ENROLMENT_SAMPLES, ENROLMENT_BURST = 3, 10
_POLL_SECONDS = 0.004

# Hears what each frame showed, to pass on to the person at the camera.
Guide = Callable[[Guidance], object]


class Stepped(Protocol):
    @property
    def due(self) -> bool:
        """Whether a step would do anything now. Any thread may ask."""

    def step(self) -> Any: ...


def next_step(work: Stepped) -> Any:
    while not work.due:
        time.sleep(_POLL_SECONDS)
    return work.step()


class LiveCapture:
    """Feeds a capture session with the newest frames of the camera for the trait that is asked for."""

    def __init__(self, session: CaptureSession, cameras: Cameras, on_failure: Guide | None = None) -> None:
        """`on_failure` hears of each challenge that is failed."""
        self._session, self._cameras, self._on_failure = session, cameras, on_failure
        self.source = Source.CAMERA
        self.wanted: Subset = ()
        self._frames: FreshFrames | None = None
        self._deadline = math.inf
        self._instruction: str | None = None

    def want(self, keep: Mapping[Trait, int], burst: int, taken: Held, patience: float = math.inf) -> None:
        """As `CaptureSession.want`. Frames from before this call never count."""
        if self._session.challenges and burst and Trait.FACE in keep:
            self._require_video()
        self.wanted, self._instruction = tuple(keep), None
        self._session.want(keep, burst, taken)
        self._cameras.ask(self.wanted[0])
        self._frames = self._cameras.frames(self.wanted[0])
        self.wait_for(patience)

    def _require_video(self) -> None:
        """Raises CaptureError if the face comes from a scanner, whose single pictures can pass no challenge."""
        choice = self._cameras.choice(Trait.FACE)
        if choice and choice.kind in STILL_KINDS and choice.source.can_be_live:
            raise Reason.UNPROVEN.refusal(
                tr(
                    "{name} gives single pictures, which cannot show a head turning. Use a video camera for the "
                    "face, or have an administrator limit the challenge.",
                    name=choice.name,
                )
            )

    def wait_for(self, seconds: float) -> None:
        self._deadline = time.monotonic() + seconds

    def rest(self) -> None:
        self.wanted, self._frames, self._deadline = (), None, math.inf
        self._cameras.rest()

    @property
    def overdue(self) -> bool:
        return time.monotonic() > self._deadline

    @property
    def due(self) -> bool:
        frames = self._frames
        return self.overdue or bool(frames and frames.peek())

    def step(self) -> Guidance | None:
        """None if there is no new frame. Raises CaptureError when patience has run out."""
        if self.overdue:
            raise self._nothing_in_time()
        if not (self._frames and (frame := self._frames.take())):
            return None
        guidance = self._session.offer(frame)
        self._instruction, self.source = guidance.instruction, frame.source
        if guidance.turn:
            self._deadline = max(self._deadline, time.monotonic() + _PROMPTING_SECONDS)
        if guidance.liveness is Liveness.FAILED and self._on_failure:
            self._on_failure(guidance)
        return guidance

    def samples(self, traits: Iterable[Trait], guide: Guide | None) -> dict[Trait, list[Sample]]:
        """Those of a whole enrolment, trait by trait."""
        held: dict[Trait, list[Sample]] = {trait: [] for trait in traits}
        asked: dict[Trait, int] = {}
        try:
            while missing := {trait: lack for trait in held if (lack := ENROLMENT_SAMPLES - len(held[trait])) > 0}:
                if missing != asked:
                    self.want(asked := missing, ENROLMENT_BURST, held, PATIENCE_SECONDS)
                if guidance := next_step(self):
                    for trait, samples in guidance.captured.items():
                        held[trait] += samples
                    if guide:
                        guide(guidance)
                    if guidance.liveness is Liveness.FAILED:
                        raise Reason(guidance.reason or Reason.UNPROVEN).refusal()
        finally:
            self.rest()
        return held

    def _nothing_in_time(self) -> CaptureError:
        trait = self.wanted[0]
        fault = feed.fault if (feed := self._cameras.feed(trait)) else None
        cause = fault or tr("{advice}, and try again.", advice=self._instruction or tr("Check the camera"))
        message = tr("No usable {trait} was seen in time. {cause}", trait=trait.label, cause=cause)
        return (Reason.CAMERA_FAULT if fault else Reason.NOTHING_IN_TIME).refusal(message)
