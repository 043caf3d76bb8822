"""An enrolment's capture as the window follows it."""

from collections.abc import Mapping

from PySide6.QtCore import QObject, Signal

from station.desk import Desk
from station.desk.live import LiveCapture
from station.domain.liveness import Liveness
from station.domain.reasons import Reason
from station.domain.traits import Trait
from station.errors import StationError
from station.gui.pages.draft import Draft
from station.gui.previews import Preview, preview_of
from station.gui.shell import Shell
from station.gui.stepper import Stepper
from station.pipeline.session import Guidance

Seen = tuple[Guidance, Preview | None, dict[Trait, list[Preview]]]


class Sampler(QObject):
    # The guidance, and the pictures of its sample if it has one.
    guided = Signal(object, object)
    # For each trait whose burst is complete, its best samples.
    captured = Signal(object)
    # With the refusal that ended the capture, such as a failed challenge.
    failed = Signal(object)

    def __init__(self, shell: Shell, parent: QObject) -> None:
        super().__init__(parent)
        self._shell, self._stepper = shell, Stepper(shell, self)
        self._begun = False
        # It belongs to the worker's thread.
        self._capture: LiveCapture | None = None

    def watch(self, keep: Mapping[Trait, int], burst: int, draft: Draft) -> None:
        """As `CaptureSession.want`. A waiver counts from the first call after a `stop`."""
        self._stepper.stop()
        self._begun, waiver = True, draft.waiver
        held = {trait: [preview.sample for preview in each] for trait, each in draft.samples.items()}

        def begin(desk: Desk) -> LiveCapture:
            if not self._capture:
                with desk.approved(waiver.approval if waiver else None):
                    self._capture = desk.begin_capture(self._shell.cameras, waiver.reason if waiver else None)
            self._capture.want(keep, burst, held)
            return self._capture

        def begun(capture: LiveCapture) -> None:
            self._stepper.repeat(capture, lambda _: _seen(capture.step()), self._show, self._fail)

        self._stepper.submit(begin, begun, self._fail)

    def pause(self) -> None:
        """The cameras are not told, so a scanner that took both eyes at once keeps the second for its turn."""
        self._stepper.stop()

    def stop(self) -> None:
        self._stepper.stop()
        if self._begun:
            self._shell.front.insist(self._rest)
        self._begun = False

    def _fail(self, error: StationError) -> None:
        self.stop()
        self.failed.emit(error)

    def _rest(self) -> None:
        if self._capture:
            self._capture.rest()
        self._capture = None

    def _show(self, seen: Seen | None) -> None:
        if seen:
            guidance, preview, captured = seen
            self.guided.emit(guidance, preview)
            if guidance.liveness is Liveness.FAILED:
                self._fail(Reason(guidance.reason or Reason.UNPROVEN).refusal())
            elif captured:
                self.captured.emit(captured)


def _seen(guidance: Guidance | None) -> Seen | None:
    if guidance is None:
        return None
    captured = {trait: list(map(preview_of, best)) for trait, best in guidance.captured.items()}
    return guidance, preview_of(guidance.sample) if guidance.sample else None, captured
