"""An enrolment's capture as the window follows it."""

from collections.abc import Mapping, Sequence

from PySide6.QtCore import QObject, Signal

from station.desk import Desk
from station.desk.live import LiveCapture
from station.domain.traits import Subset, Trait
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

    def __init__(self, shell: Shell, parent: QObject) -> None:
        super().__init__(parent)
        self._shell, self._stepper = shell, Stepper(shell, self)
        self.wanted: Subset = ()
        # It belongs to the worker's thread.
        self._capture: LiveCapture | None = None

    def watch(self, keep: Mapping[Trait, int], burst: int, taken: Mapping[Trait, Sequence[Preview]]) -> None:
        """As `CaptureSession.want`."""
        self._stepper.stop()
        self.wanted = tuple(keep)
        held = {trait: [preview.sample for preview in each] for trait, each in taken.items()}

        def begin(desk: Desk) -> LiveCapture:
            self._capture = self._capture or desk.begin_capture(self._shell.cameras)
            self._capture.want(keep, burst, held)
            return self._capture

        def begun(capture: LiveCapture) -> None:
            self._stepper.repeat(capture, lambda _: _seen(capture.step()), self._show, self._shell.complain)

        self._stepper.submit(begin, begun, self._shell.complain)

    def stop(self) -> None:
        self._stepper.stop()
        if self.wanted:
            self._shell.front.insist(self._rest)
        self.wanted = ()

    def _rest(self) -> None:
        if self._capture:
            self._capture.rest()
        self._capture = None

    def _show(self, seen: Seen | None) -> None:
        if seen:
            guidance, preview, captured = seen
            self.guided.emit(guidance, preview)
            if captured:
                self.captured.emit(captured)


def _seen(guidance: Guidance | None) -> Seen | None:
    if guidance is None:
        return None
    captured = {trait: list(map(preview_of, best)) for trait, best in guidance.captured.items()}
    return guidance, preview_of(guidance.sample) if guidance.sample else None, captured
