"""Steers a visit at the cameras: asks for each trait in turn, compares as samples arrive, and stops at a verdict."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from station.desk import live
from station.desk.live import Guide, LiveCapture, next_step
from station.desk.visit import Visit
from station.domain.liveness import Liveness, Turn
from station.domain.reasons import Reason
from station.domain.traits import Trait
from station.domain.verdict import Verdict
from station.pipeline.encoder import Readable, Sample
from station.pipeline.session import Guidance
from station.support.language import tr

# How long a trait's second and third samples are waited for.
LINGER_SECONDS = 2.5
# How long a visit that nobody asked for waits for the face that began it, and for each eye.
UNASKED_FACE_SECONDS, UNASKED_EYE_SECONDS = 3.0, 10.0
BURST = 2


@dataclass(frozen=True)
class Reading:
    """The distance of one sample alone or, with no trait, of a whole try."""

    trait: Trait | None
    distance: float
    threshold: float


@dataclass(frozen=True)
class Step:
    """What has happened since the last step. `asking` is the trait that the visitor should show now.

    `passed_by` ends a visit that nobody asked for and that the visitor did not take up. It has no verdict.
    """

    asking: Trait | None
    guidance: Guidance | None
    readings: Sequence[Reading]
    verdict: Verdict | None
    passed_by: bool = False


class LiveVisit:
    """Call `step` whenever it is `due`, until one has the verdict or raises the refusal; or `run` it to its end."""

    def __init__(self, visit: Visit, capture: LiveCapture, given: Mapping[Trait, Readable]) -> None:
        self._visit, self._capture, self.claimed = visit, capture, visit.claimed
        self._pending = visit.to_capture
        self._unasked = False
        self._turn: Turn | None = None
        self._sides_asked = 0
        visit.add_images(given)
        self._readings = self._read(given)
        self._has_news = True
        with visit.refusals_logged():
            self._ask()

    @property
    def due(self) -> bool:
        return self._has_news or self._capture.due

    def as_unasked(self) -> None:
        """For a visit that the station began by itself: whoever walks on before taking it up has made no attempt."""
        self._unasked = True
        self._ask()

    def run(self, guide: Guide | None = None) -> Verdict:
        try:
            while not (step := next_step(self)).verdict:
                if guide and step.guidance:
                    guide(step.guidance)
            return step.verdict
        finally:
            self.abandon()

    def step(self) -> Step:
        self._has_news, guidance = False, None
        if self._may_pass_by and self._capture.overdue:
            return self._passed_by()
        with self._visit.refusals_logged():
            if self._pending and self._capture.overdue and self._visit.held(self._pending[0]):
                self.skip()
            elif self._pending and (guidance := self._capture.step()) and guidance.captured:
                self._take({trait: best[0] for trait, best in guidance.captured.items()})
            if guidance and guidance.turn is not self._turn:
                self._turn = guidance.turn
                self._sides_asked += guidance.turn in (Turn.LEFT, Turn.RIGHT)
            if guidance and guidance.liveness is Liveness.FAILED:
                if self._may_pass_by and guidance.reason == Reason.TRACK_BROKEN:
                    return self._passed_by()
                self._pending = ()
                self._capture.rest()
                verdict: Verdict | None = self._visit.fail_challenge(guidance.reason, self._capture.source)
            else:
                verdict = None if self._pending else self._finish()
        readings, self._readings = self._readings, []
        return Step(next(iter(self._pending), None), guidance, readings, verdict)

    def skip(self) -> None:
        """Go on without the trait that is being asked for. The policy may then refuse the visit."""
        self._pending, self._has_news = self._pending[1:], True
        self._ask()

    def abandon(self) -> None:
        """Harmless after the end."""
        self._capture.rest()
        self._visit.abandon()

    @property
    def _may_pass_by(self) -> bool:
        """Not after the second arrow, or a recording could be taken away each time before it fails."""
        return self._unasked and not self._visit.samples and self._sides_asked < 2

    def _passed_by(self) -> Step:
        self._pending = ()
        self.abandon()
        return Step(None, None, [], None, passed_by=True)

    def _take(self, samples: Mapping[Trait, Sample]) -> None:
        visit, asked = self._visit, self._pending
        for trait, sample in samples.items():
            visit.add(trait, sample)
        self._readings += self._read(samples)
        # A try is due once every trait that is still being captured has one more sample.
        if min(map(visit.held, asked)) > visit.tries_spent and (distance := visit.compare()) is not None:
            self._readings.append(Reading(None, distance, visit.threshold))
        self._pending = () if visit.settled else tuple(trait for trait in asked if visit.held(trait) < visit.tries)
        if self._pending != asked or asked[0] in samples:
            self._ask()

    def _read(self, traits: Iterable[Trait]) -> list[Reading]:
        distances = {trait: self._visit.latest_distance(trait) for trait in traits}
        return [Reading(trait, one, self._visit.threshold) for trait, one in distances.items() if one is not None]

    def _ask(self) -> None:
        if not self._pending:
            self._capture.rest()
            return
        if self._capture.wanted != self._pending:
            self._capture.want(dict.fromkeys(self._pending, 1), BURST, self._visit.samples)
        self._capture.wait_for(self._patience(self._pending[0]))

    def _patience(self, trait: Trait) -> float:
        if self._visit.held(trait):
            return LINGER_SECONDS
        if self._unasked:
            return UNASKED_FACE_SECONDS if trait is Trait.FACE else UNASKED_EYE_SECONDS
        return live.PATIENCE_SECONDS

    def _finish(self) -> Verdict:
        if not self._visit.samples:
            raise Reason.TOO_FEW_TRAITS.refusal(tr("Every trait was skipped. Capture at least one."))
        return self._visit.finish()
