"""A visit as the window follows it: the desk steers, and this turns each step into signals."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial

from PySide6.QtCore import QObject, Signal

from station.desk import Desk
from station.desk.live_visit import LiveVisit, Step
from station.domain.passes import is_typed_pass
from station.domain.traits import Trait
from station.domain.verdict import Verdict
from station.errors import StationError
from station.gui.pages.overrides import Override
from station.gui.previews import Preview, Record, preview_of, record_of
from station.gui.shell import Shell
from station.gui.stepper import Stepper

# A step, the pictures of the samples that it took, and the record of whomever its verdict names.
Shown = tuple[Step, dict[Trait, Preview], Record | None]


@dataclass(frozen=True)
class Outcome:
    verdict: Verdict
    record: Record | None


class _Run:
    """`visit` belongs to the worker's thread."""

    visit: LiveVisit | None = None
    record: Record | None = None
    asking: Trait | None = None

    def abandon(self) -> None:
        if self.visit:
            self.visit.abandon()


class VisitRunner(QObject):
    """A visit ends as `decided`, as `refused`, as `passed_by`, or with a record that is `without_samples`."""

    claimed = Signal(object)
    asking = Signal(object)
    guided = Signal(object)
    took = Signal(object, object)
    read = Signal(object)
    decided = Signal(object)
    refused = Signal(object)
    passed_by = Signal()
    without_samples = Signal(object)

    def __init__(self, shell: Shell, parent: QObject) -> None:
        super().__init__(parent)
        self._shell, self._stepper = shell, Stepper(shell, self)
        self._run: _Run | None = None

    @property
    def running(self) -> bool:
        return self._run is not None

    def start(
        self,
        claimed: str | None,
        given: Mapping[Trait, Preview],
        waiver: Override | None = None,
        unasked: bool = False,
    ) -> None:
        self.cancel()
        self._run = run = _Run()
        samples = {trait: preview.sample for trait, preview in given.items()}

        def begin(desk: Desk) -> None:
            find = desk.passes.holder if is_typed_pass(claimed) else desk.find
            run.record = record_of(desk, find(claimed)) if claimed else None
            # Whoever may be signed in by hand has made no attempt.
            if run.record and run.record.person.is_only_registered and not run.record.person.access.hindrance:
                return
            with desk.approved(waiver.approval if waiver else None):
                run.visit = desk.begin_visit(claimed, samples, self._shell.cameras, waiver.reason if waiver else None)
            if unasked:
                run.visit.as_unasked()

        self._stepper.submit(begin, partial(self._begun, run), partial(self._begun, run))

    def _begun(self, run: _Run, refusal: StationError | None) -> None:
        self.claimed.emit(run.record)
        if run.record and run.record.person.is_only_registered:
            self.cancel()
            self.without_samples.emit(run.record)
        elif refusal:
            self._failed(refusal)
        elif visit := run.visit:
            self._stepper.repeat(visit, partial(_step, visit), partial(self._show, run), self._failed)
            self._stepper.submit(partial(_step, visit), partial(self._show, run), self._failed)

    def skip(self) -> None:
        if self._run and self._run.visit and self._run.asking:
            self._shell.front.call(self._run.visit.skip)

    def cancel(self) -> None:
        if run := self._run:
            self._run = None
            self._stepper.stop()
            self._shell.front.insist(run.abandon)

    def _failed(self, error: StationError) -> None:
        self.cancel()
        self.refused.emit(error)

    def _show(self, run: _Run, shown: Shown) -> None:
        step, previews, recognised = shown
        if step.guidance:
            self.guided.emit(step.guidance)
        for trait, preview in previews.items():
            self.took.emit(trait, preview)
        for reading in step.readings:
            self.read.emit(reading)
        if step.verdict:
            self.cancel()
            self.decided.emit(Outcome(step.verdict, recognised or run.record))
            self._shell.poll()
        elif step.passed_by:
            self.cancel()
            self.passed_by.emit()
        elif step.asking != run.asking:
            run.asking = step.asking
            self.asking.emit(step.asking)


def _step(visit: LiveVisit, desk: Desk) -> Shown:
    step = visit.step()
    captured = step.guidance.captured if step.guidance else {}
    recognised = desk.find(step.verdict.person) if step.verdict and step.verdict.person else None
    return step, {trait: preview_of(best[0]) for trait, best in captured.items()}, record_of(desk, recognised)
