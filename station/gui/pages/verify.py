"""Verifying or identifying a visitor."""

from functools import partial

from PySide6.QtCore import QTimer, Signal
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QApplication

from station.desk.live_visit import Reading
from station.desk.lookout import Glance
from station.domain.passes import is_typed_pass
from station.domain.traits import Trait
from station.domain.verdict import RECOGNISED, Decision, Verdict
from station.errors import CaptureError, ConsentError, StationError, UnusableRecordError, WaitError
from station.gui.pages import wordings
from station.gui.pages.claim_field import ClaimField
from station.gui.pages.desk_strip import DeskStrip
from station.gui.pages.hands_free import HandsFree
from station.gui.pages.opinion import ask_second_opinion
from station.gui.pages.overrides import Override, ask_to_waive, challenges_at
from station.gui.pages.page import Page
from station.gui.pages.pass_reader import PassReader
from station.gui.pages.remedies import Remedies
from station.gui.pages.result_panel import ResultPanel
from station.gui.pages.trait_cards import TraitCards
from station.gui.pages.visit_runner import Outcome, VisitRunner
from station.gui.pages.wordings import Wording
from station.gui.parts import intake
from station.gui.parts.basics import button, column, holder, row, shortcut
from station.gui.parts.pictures import LiveView
from station.gui.previews import Preview, Record
from station.gui.shell import Shell
from station.gui.visitor_window import Message
from station.support.language import tr

CLEAR_SECONDS = 15.0
# A wait that is no longer than this is counted down to its end before the result clears.
_WATCHED_WAIT_SECONDS = 60


class VerifyPage(Page):
    # With a message for the visitor's window.
    told = Signal(object)

    def __init__(self, shell: Shell) -> None:
        super().__init__(shell, tr("Verify"), "verify")
        self.runner, self.remedies = VisitRunner(shell, self), Remedies(shell, self)
        self.hands_free = HandsFree(shell, self, lambda: self._is_free() and not self.cards.has_files)
        self.passes = PassReader(shell, self, lambda: self._is_free() and not self.hands_free.is_held)
        # A pass's text stays here, as an id stays in the claim, for a second try without the challenge.
        self._pass: str | None = None
        self._record: Record | None = None
        self._in_front = self._spent = self._unattended = False
        self._clearing = QTimer(self, singleShot=True)

        self.cards, self.strip = TraitCards(shell), DeskStrip(shell)
        self.claim = ClaimField(shell, self.cards.paste)
        self.verify_button = button(tr("Verify"), self.verify, "primary")
        self.identify_button = button(tr("Identify (F2)"), partial(self._start, None))
        self.skip_button = button(tr("Skip trait (F3)"), self.runner.skip)
        self.waive_button = button(tr("Cannot turn their head…"), self._waive)
        self.clear_button = button(tr("Clear (Esc)"), self.start_afresh)
        self.opinion_button = button(tr("Second opinion"), self._second_opinion)
        self.live = LiveView(
            shell.cameras, tr("No camera is chosen. Drop or paste images here, or choose one under Cameras.")
        )
        self._actions = holder(row(self.opinion_button, *self.remedies.buttons, spacing=6))
        self.result = ResultPanel(self._actions)
        self.banner, self.detail = self.result.banner, self.result.detail
        self._lay_out()
        self._connect()
        self.start_afresh()

    def _lay_out(self) -> None:
        starts = (self.verify_button, self.identify_button, self.passes.file_button)
        buttons = (*starts, self.skip_button, self.waive_button, self.clear_button)
        for each in buttons:
            each.setMinimumHeight(self.claim.sizeHint().height() + 8)
        self._controls = holder(row((self.claim, 1), *buttons))
        capture = column(self.strip.caution, (self.live, 1), self.cards)
        self.fill(self._controls, (row((capture, 1), (self.result, 1), spacing=12), 1), self.strip)

    def _connect(self) -> None:
        self._clearing.timeout.connect(self._expire)
        self.claim.returnPressed.connect(self.verify)
        self.claim.textEdited.connect(self._next_visitor)
        self.cards.arriving.connect(self._clear)
        self.cards.failed.connect(lambda error: self.result.show_wording(wordings.of_refusal(error)))
        self.remedies.applied.connect(self._remedied)
        self.strip.hands_free.toggled.connect(self._switch_hands_free)
        self.hands_free.glanced.connect(self._glanced)
        self.hands_free.approached.connect(partial(self._start, None, unasked=True))
        self.hands_free.failed.connect(self.strip.end_hands_free)
        self.passes.read.connect(self._start)
        self.passes.failed.connect(self._unreadable)
        self.passes.expected_changed.connect(lambda: None if self._spent or self.runner.running else self._clear())
        self.runner.claimed.connect(partial(self._show_record, confirmed=False))
        self.runner.asking.connect(self._asking)
        self.runner.took.connect(self.cards.took)
        self.runner.read.connect(self._read)
        self.runner.decided.connect(self._decided)
        self.runner.refused.connect(self._refused)
        self.runner.passed_by.connect(self._clear)
        self.runner.without_samples.connect(self._without_samples)
        self.runner.guided.connect(lambda guidance: self.live.show_guidance(guidance, tr("Hold still")))
        intake.Drops(self.live, partial(self.cards.load, None))
        for keys, pressed in (("F2", self.identify_button), ("F3", self.skip_button), ("Esc", self.clear_button)):
            shortcut(self, keys, pressed.click)
        shortcut(self, QKeySequence.StandardKey.Paste, self.cards.paste)

    def enter(self) -> None:
        self._in_front = True
        self.start_afresh()

    def leave(self) -> None:
        self._in_front = False
        self.start_afresh()
        self.told.emit(Message(tr("Please wait"), camera=False))

    def refresh(self) -> None:
        self.strip.refresh()
        self.passes.refresh()
        self.waive_button.setVisible(challenges_at(self.shell))

    def forget(self) -> None:
        self.start_afresh()
        self.hands_free.forget()
        self.passes.forget()
        self.strip.forget()

    def leave_unattended(self, unattended: bool) -> None:
        """Hands-free visits go on, but nothing can be done here, and no more is shown than each visitor's result."""
        self._unattended = unattended
        for part in (self._controls, self._actions, self.cards, self.strip):
            part.setEnabled(not unattended)
            part.setVisible(not unattended)
        self.start_afresh()

    def start_afresh(self) -> None:
        self.cards.drop_files()
        self.passes.drop_file()
        self.claim.reset()
        self._clear()

    def _clear(self) -> None:
        """Everything but the claim and the files that wait for the next visit."""
        self.runner.cancel()
        self._clearing.stop()
        self._pass, self._spent, self.hands_free.held_until = None, False, 0
        self._show_record(None)
        self.cards.clear()
        self.result.trace.show_readings([])
        self._say(wordings.at_rest(self.shell.state, self.strip.hands_free.isChecked(), self.passes.expected))
        self._rest()

    def _rest(self) -> None:
        self.live.point_at(next(iter(self.shell.cameras.traits), Trait.FACE))
        self.skip_button.setEnabled(False)
        self.passes.watch(self._in_front)
        if not (self._in_front and self.strip.hands_free.isChecked()):
            self.hands_free.stop()
        elif not self.hands_free.running:
            self.hands_free.start()

    def _say(self, wording: Wording, verdict: Verdict | None = None) -> None:
        self.result.show_wording(wording, verdict)
        self.remedies.offer()
        self.opinion_button.hide()
        if self._in_front:
            self.told.emit(wording.for_visitor)

    def _show_record(self, record: Record | None, confirmed: bool = True) -> None:
        self._record = record
        self.result.show_person(record, confirmed, self._unattended)

    def _next_visitor(self) -> None:
        if self._spent or self.runner.running:
            self._clear()

    def _expire(self) -> None:
        if QApplication.activeModalWidget():
            self._clearing.start()
        else:
            self._clear()

    def _switch_hands_free(self) -> None:
        if not self.runner.running:
            self._clear()
        self.claim.setFocus()

    def _is_free(self) -> bool:
        return not (self.claim.is_being_typed or QApplication.activeModalWidget())

    def _glanced(self, glance: Glance) -> None:
        self.live.point_at(Trait.FACE, glance.instruction)
        if self._spent and glance.left:
            self.told.emit(wordings.at_rest(self.shell.state, True, self.passes.expected).for_visitor)

    def verify(self) -> None:
        if self.claim.text().strip():
            self._start(self.claim.text())
        else:
            self.claim.setFocus()
            self.shell.said.emit(tr("Enter the visitor's id first, or identify them."), "warn")

    def _waive(self) -> None:
        claimed = self.claim.text().strip() or self._pass
        if self.runner.running:
            self._clear()
        ask_to_waive(self, self.shell, partial(self._start, claimed))

    def _start(self, claimed: str | None, waiver: Override | None = None, unasked: bool = False) -> None:
        def begin(files: dict[Trait, Preview]) -> None:
            self._clear()
            self.hands_free.stop()
            self.passes.watch(False)
            if claimed and is_typed_pass(claimed):
                self._pass = claimed
                self.passes.taken(claimed)
            self.claim.setText("" if self._pass else claimed or "")
            self.claim.hold_for_next()
            self._say(Wording(tr("Checking…"), told=Message(tr("Please follow the prompts"))))
            self.runner.start(claimed, files, waiver, unasked)

        self.cards.hand_over(begin)

    def _unreadable(self, error: StationError) -> None:
        self._clear()
        self._say(wordings.of_refusal(error))

    def _asking(self, trait: Trait) -> None:
        self.live.point_at(trait, tr("Show your {trait}", trait=trait.label), trait.heading)
        self.banner.say(tr("Capturing the {trait}…", trait=trait.label))
        self.skip_button.setEnabled(True)

    def _read(self, reading: Reading) -> None:
        self.result.trace.show_readings([*self.result.trace.readings, reading])

    def _decided(self, outcome: Outcome) -> None:
        verdict, record = outcome.verdict, outcome.record
        has_try = any(reading.trait is None for reading in self.result.trace.readings)
        if verdict.distance is not None and verdict.threshold is not None and not has_try:
            self._read(Reading(None, verdict.distance, verdict.threshold))
        if verdict.eyes_swapped:
            self.cards.swap_eyes()
        if verdict.decision is not Decision.NOT_LIVE:
            self._pass = None
            self.claim.clear()
        self._show_record(record, confirmed=verdict.decision in RECOGNISED)
        self._end(wordings.of_verdict(verdict), verdict)
        self.opinion_button.setVisible(record is not None and verdict.distance is not None)
        if record and not verdict.matched:
            self.remedies.offer(record.person, self.remedies.admit_button)

    def _refused(self, error: StationError) -> None:
        self._end(wordings.of_refusal(error))
        remedies, person = self.remedies, self._record.person if self._record else None
        if isinstance(error, WaitError):
            remedies.offer(person, remedies.lift_button, remedies.admit_button)
            if error.seconds:
                self.result.count_down(error.seconds)
                self._clearing.start(round(1000 * (CLEAR_SECONDS + min(error.seconds, _WATCHED_WAIT_SECONDS))))
        elif isinstance(error, CaptureError | ConsentError | UnusableRecordError):
            remedies.offer(person, remedies.admit_button)

    def _without_samples(self, record: Record) -> None:
        self.claim.clear()
        self._end(wordings.of_registered(record.person, self.remedies.leaving(record.person)))
        self.remedies.offer(record.person, self.remedies.sign_button)

    def _remedied(self, wording: Wording) -> None:
        if wording.lets_through:
            self.claim.clear()
            self._show_record(self._record)
        self._end(wording)
        self.claim.hold_for_next()

    def _end(self, wording: Wording, verdict: Verdict | None = None) -> None:
        self._say(wording, verdict)
        if not self._record:
            self.result.show_nobody()
        face = self.cards.shown.get(Trait.FACE)
        self.hands_free.served(face.sample if face else None, wording.lets_through)
        self._spent = True
        self._rest()
        self._clearing.start(round(1000 * CLEAR_SECONDS))

    def _second_opinion(self) -> None:
        if self._record:
            ask_second_opinion(self, self.shell, self._record.person.id, self.cards.shown)
