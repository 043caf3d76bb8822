"""Steers one visit: asks for each trait in turn, feeds the samples to the desk, and stops at a verdict."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QTimer, Signal

from station.desk import Desk
from station.desk.visit import Visit
from station.domain.people import Person
from station.domain.traits import Subset, Trait
from station.domain.verdict import Verdict
from station.errors import CaptureError, StationError
from station.gui.scanner import Scanner
from station.gui.shell import Result, Shell
from station.gui.taken import Preview
from station.support.arrays import Image
from station.support.language import tr

if TYPE_CHECKING:
    from station.desk.live import Look

# How long a trait's first sample is waited for, and each further one.
PATIENCE_SECONDS = 20.0
LINGER_SECONDS = 2.5
BURST = 2


@dataclass(frozen=True)
class Reading:
    """A point of the trace: one sample alone, or with no trait a whole try."""

    trait: Trait | None
    distance: float
    threshold: float


@dataclass(frozen=True)
class Record:
    """Whoever was claimed or identified, with their enrolled photo."""

    person: Person
    photo: Image | None


@dataclass(frozen=True)
class Outcome:
    verdict: Verdict
    record: Record | None


class _Run:
    """A visit's state. `visit` and `claimed` belong to the worker's thread, and the rest to the window's."""

    visit: Visit | None = None
    claimed: Record | None = None

    def __init__(self, given: Mapping[Trait, Preview]) -> None:
        self.taken = {trait: [one] for trait, one in given.items()}
        self.pending: Subset = ()
        self.tries = 1
        self.instruction: str | None = None

    def abandon(self) -> None:
        if self.visit:
            self.visit.abandon()


class VisitRunner(QObject):
    claimed = Signal(object)
    asking = Signal(object)
    took = Signal(object, object)
    read = Signal(object)
    decided = Signal(object)
    refused = Signal(object)

    def __init__(self, shell: Shell, parent: QObject) -> None:
        super().__init__(parent)
        self._shell, self.scanner = shell, Scanner(shell, self)
        self._run: _Run | None = None
        self._patience = QTimer(self, singleShot=True)
        self._patience.timeout.connect(self._waited)
        self.scanner.captured.connect(self._captured)
        self.scanner.looked.connect(self._looked)

    @property
    def running(self) -> bool:
        return self._run is not None

    def start(self, claimed: str | None, given: Mapping[Trait, Preview]) -> None:
        self.cancel()
        self._run = run = _Run(given)
        live = self._shell.rig.traits

        def begin(desk: Desk) -> tuple[Subset, int, list[Reading], Record | None]:
            run.visit = visit = desk.begin_visit(claimed, given, live)
            readings, run.claimed = _add(visit, given), record_of(desk, visit.claimed)
            return visit.to_capture, visit.tries, readings, run.claimed

        def begun(result: tuple[Subset, int, list[Reading], Record | None]) -> None:
            run.pending, run.tries, readings, record = result
            self.claimed.emit(record)
            self._show(readings)
            self._ask()

        self._submit(begin, begun)

    def skip(self) -> None:
        """Go on without the trait that is being asked for. The policy may then refuse the visit."""
        if self._run and self.scanner.wanted:
            self._run.pending = self._run.pending[1:]
            self._ask()

    def cancel(self) -> None:
        if run := self._run:
            self._end()
            self._shell.front.insist(run.abandon)

    def _end(self) -> None:
        self._run = None
        self._pause()

    def _pause(self) -> None:
        self._patience.stop()
        self.scanner.stop()

    def _submit(self, job: Callable[[Desk], Result], done: Callable[[Result], None]) -> None:
        """What comes back for a visit that was cancelled meanwhile is dropped."""
        run = self._run

        def failed(error: StationError) -> None:
            if run is self._run:
                self.cancel()
                self.refused.emit(error)

        self._shell.front.submit(job, lambda result: done(result) if run is self._run else None, failed)

    def _ask(self) -> None:
        run = self._run
        assert run
        if not run.pending:
            self._pause()
            self._submit(lambda desk: _finish(desk, run, bool(run.taken)), self._decided)
            return
        if self.scanner.wanted != run.pending:
            run.instruction = None
            self.scanner.watch(dict.fromkeys(run.pending, 1), BURST, run.taken)
            self.asking.emit(run.pending[0])
        self._patience.start(round(1000 * (LINGER_SECONDS if run.pending[0] in run.taken else PATIENCE_SECONDS)))

    def _looked(self, look: Look) -> None:
        if self._run:
            self._run.instruction = look.instruction

    def _waited(self) -> None:
        run = self._run
        assert run
        if (trait := run.pending[0]) in run.taken:
            self.skip()
            return
        feed = self._shell.rig.feed(trait)
        cause = (feed and feed.fault) or tr(
            "{advice}, and try again.", advice=run.instruction or tr("Check the camera")
        )
        error = CaptureError(tr("No usable {trait} was seen in time. {cause}", trait=trait.label, cause=cause))
        self._pause()
        self._submit(lambda _: _refuse(run, error), lambda _: None)

    def _captured(self, bursts: Mapping[Trait, Sequence[Preview]]) -> None:
        run = self._run
        assert run
        new, asked = {trait: best for trait, (best,) in bursts.items()}, run.pending
        for trait, one in new.items():
            run.taken.setdefault(trait, []).append(one)
            self.took.emit(trait, one)
        # A try is due once every trait that is still being captured has one more sample.
        due = min(len(run.taken.get(trait, ())) for trait in asked)

        def step(desk: Desk) -> tuple[list[Reading], Outcome | None]:
            visit = run.visit
            assert visit
            if visit.ended:
                return [], None
            readings = _add(visit, new)
            if due > visit.tries_spent and (distance := visit.compare()) is not None:
                readings.append(Reading(None, distance, visit.threshold))
            return readings, _finish(desk, run, True) if visit.settled else None

        def stepped(result: tuple[list[Reading], Outcome | None]) -> None:
            self._show(result[0])
            if result[1]:
                self._decided(result[1])

        self._submit(step, stepped)
        run.pending = tuple(trait for trait in asked if len(run.taken.get(trait, ())) < run.tries)
        if run.pending[:1] != asked[:1] or asked[0] in new:
            self._ask()
        elif run.pending != asked:
            self.scanner.watch(dict.fromkeys(run.pending, 1), BURST, run.taken)

    def _show(self, readings: list[Reading]) -> None:
        for reading in readings:
            self.read.emit(reading)

    def _decided(self, outcome: Outcome | None) -> None:
        if outcome:
            self._end()
            self.decided.emit(outcome)
            self._shell.poll()


def _add(visit: Visit, samples: Mapping[Trait, Preview]) -> list[Reading]:
    readings = []
    for trait, one in samples.items():
        visit.add(trait, one.sample, one.source)
        if (distance := visit.latest_distance(trait)) is not None:
            readings.append(Reading(trait, distance, visit.threshold))
    return readings


def _refuse(run: _Run, error: CaptureError) -> None:
    if run.visit:
        run.visit.refuse(error)
    raise error


def _finish(desk: Desk, run: _Run, has_samples: bool) -> Outcome | None:
    visit = run.visit
    assert visit
    if visit.ended:
        return None
    if not has_samples:
        _refuse(run, CaptureError(tr("Every trait was skipped. Capture at least one.")))
    verdict = visit.finish()
    if run.claimed or not verdict.person:
        return Outcome(verdict, run.claimed)
    return Outcome(verdict, record_of(desk, desk.gallery.people.find(verdict.person)))


def record_of(desk: Desk, person: Person | None) -> Record | None:
    from station.gui.previews import enrolled

    return Record(person, next(iter(enrolled(desk, person).values()), None)) if person else None
