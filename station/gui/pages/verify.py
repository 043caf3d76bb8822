"""Verifying or identifying a visitor."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QSize, QTimer
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QDialog, QFrame

from station.desk.live_visit import Reading
from station.domain.accounts import Permission
from station.domain.reasons import explained
from station.domain.sources import source_label
from station.domain.traits import Trait, swapped
from station.errors import CaptureError, ConsentError, StationError, UnusableRecordError, WaitError
from station.gui.pages.claim_field import ClaimField
from station.gui.pages.evidence import Banner, Bits, Gauge, Shares, Trace
from station.gui.pages.opinion import ask_second_opinion
from station.gui.pages.page import Page
from station.gui.pages.visit_runner import Outcome, VisitRunner
from station.gui.parts import intake
from station.gui.parts.basics import button, card, column, label, row, shortcut
from station.gui.parts.dialogs import ask_to_admit, ask_to_lift
from station.gui.parts.pictures import LiveView, Picture
from station.gui.previews import Preview, Record
from station.gui.shell import Shell
from station.support.language import tr

CLEAR_SECONDS = 15.0


class TraitCard(QFrame):
    """One trait of a visit."""

    def __init__(self, trait: Trait, arrived: Callable[[intake.Arrivals], None]) -> None:
        super().__init__()
        self.setObjectName("card")
        self.picture, self.status = Picture(trait.heading, QSize(84, 84)), label(role="hint", wrap=False)
        self.picture.setFixedSize(84, 84)
        self.status.setMinimumWidth(40)
        title = tr("Image of the {trait}", trait=trait.label)
        self.open_button = button(tr("File…"), lambda: arrived(intake.choose_images(self, title, several=False)))
        self.open_button.setAccessibleName(title)
        words = column(
            label(trait.heading, "heading", wrap=False), self.status, None, row(self.open_button, None), spacing=2
        )
        self.setLayout(layout := row(self.picture, (words, 1), spacing=10))
        layout.setContentsMargins(10, 10, 6, 10)
        intake.Drops(self, arrived)

    def show_sample(self, taken: Preview | None, otherwise: str = "") -> None:
        self.picture.show_image(taken.picture if taken else None)
        self.status.setText(source_label(taken.sample.source) if taken else otherwise)


class VerifyPage(Page):
    def __init__(self, shell: Shell) -> None:
        super().__init__(shell, tr("Verify"), "verify")
        self.runner = VisitRunner(shell, self)
        self._files: dict[Trait, Preview] = {}
        self._shown: dict[Trait, Preview] = {}
        self._claimed: str | None = None
        self._record: Record | None = None
        self._loading: set[Trait] = set()
        self._visitor = 0
        self._spent = False
        self._clearing = QTimer(self, singleShot=True)

        self.claim = ClaimField(shell, self._paste)
        self.verify_button = button(tr("Verify"), self.verify, "primary")
        self.identify_button = button(tr("Identify (F2)"), partial(self._start, None))
        self.skip_button = button(tr("Skip trait (F3)"), self.runner.skip)
        self.clear_button = button(tr("Clear (Esc)"), self.start_afresh)
        self.live = LiveView(
            shell.cameras, tr("No camera is chosen. Drop or paste images here, or choose one under Cameras.")
        )
        self.slots = {trait: TraitCard(trait, partial(self._load, trait)) for trait in Trait}
        self.banner, self.gauge, self.shares, self.trace, self.bits = Banner(), Gauge(), Shares(), Trace(), Bits()
        self.photo = Picture(tr("Enrolled photo"), QSize(96, 96), tr("Enrolled photo").replace(" ", "\n"))
        self.photo.setFixedSize(96, 96)
        self.who, self.detail = label(role="heading"), label()
        self.admit_button = button(tr("Admit by hand…"), lambda: ask_to_admit(self, shell, self._claimed or ""))
        self.lift_button = button(tr("Lift the wait…"), lambda: ask_to_lift(self, shell, self._claimed))
        self.opinion_button = button(tr("Second opinion"), self._second_opinion)
        self._lay_out()
        self._connect()
        self.start_afresh()

    def _lay_out(self) -> None:
        buttons = (self.verify_button, self.identify_button, self.skip_button, self.clear_button)
        for each in buttons:
            each.setMinimumHeight(self.claim.sizeHint().height() + 8)
        actions = row(self.opinion_button, self.admit_button, self.lift_button, None)
        actions.addStrut(self.admit_button.sizeHint().height() + 6)
        result = card(
            (self.banner, 2),
            row(self.photo, (column(self.who, self.detail, None, spacing=2), 1), spacing=12),
            self.gauge,
            self.shares,
            (self.trace, 2),
            self.bits,
            actions,
            spacing=10,
        )
        result.setMinimumWidth(440)
        capture = column((self.live, 1), row(*((slot, 1) for slot in self.slots.values())), spacing=12)
        self.fill(row((self.claim, 1), *buttons), (row((capture, 3), (result, 2), spacing=12), 1))

    def _connect(self) -> None:
        self._clearing.timeout.connect(self._expire)
        self.claim.returnPressed.connect(self.verify)
        self.claim.textEdited.connect(self._next_visitor)
        self.runner.claimed.connect(self._show_record)
        self.runner.asking.connect(self._asking)
        self.runner.took.connect(self._took)
        self.runner.read.connect(self._read)
        self.runner.decided.connect(self._decided)
        self.runner.refused.connect(self._refused)
        self.runner.guided.connect(lambda guidance: self.live.show_guidance(guidance, tr("Hold still")))
        intake.Drops(self.live, partial(self._load, None))
        shortcut(self, "F2", self.identify_button.click)
        shortcut(self, "F3", self.skip_button.click)
        shortcut(self, "Esc", self.start_afresh)
        shortcut(self, QKeySequence.StandardKey.Paste, self._paste)

    def enter(self) -> None:
        self.start_afresh()

    def leave(self) -> None:
        self.start_afresh()

    def forget(self) -> None:
        self.start_afresh()

    def start_afresh(self) -> None:
        self._files, self._loading = {}, set()
        self._visitor += 1
        self._clear()
        self.claim.clear()
        self.claim.withdraw_offers()
        self.claim.setFocus()

    def _clear(self) -> None:
        """Everything but the claim and the files that wait for the next visit."""
        self.runner.cancel()
        self._clearing.stop()
        self._spent, self._shown = False, dict(self._files)
        self._show_record(None)
        for trait, slot in self.slots.items():
            slot.show_sample(
                self._files.get(trait), tr("By camera") if self.shell.cameras.choice(trait) else tr("No camera")
            )
        self.trace.show_readings([])
        nobody = self.shell.state and not self.shell.state.people
        hint = (
            tr("Nobody is enrolled yet. Start on the Enroll page.")
            if nobody
            else tr("Enter an id to verify a claim, or identify the visitor among everybody.")
        )
        self._say(tr("Ready"), "", hint)
        self._rest()

    def _rest(self) -> None:
        self.live.point_at(next(iter(self.shell.cameras.traits), Trait.FACE))
        self.skip_button.setEnabled(False)

    def _say(self, headline: str, tone: str, detail: str, outcome: Outcome | None = None) -> None:
        self.banner.say(headline, tone)
        self.detail.setText(detail)
        for drawing in (self.gauge, self.shares, self.bits):
            drawing.show_verdict(outcome.verdict if outcome else None)
        for action in (self.admit_button, self.lift_button, self.opinion_button):
            action.hide()

    def _show_record(self, record: Record | None) -> None:
        self._record = record
        self.who.setText("  ·  ".join(filter(None, (record.person.name, record.person.id))) if record else "")
        self.who.setVisible(record is not None)
        self.photo.show_image(record.photo if record else None)

    def _next_visitor(self) -> None:
        if self._spent or self.runner.running:
            self._clear()

    def _expire(self) -> None:
        if self.window().findChildren(QDialog):
            self._clearing.start()
        else:
            self._clear()

    def _paste(self) -> bool:
        self._load(None, images := intake.pasted())
        return bool(images)

    def _load(self, trait: Trait | None, images: intake.Arrivals) -> None:
        """With no trait named, each image goes to the first that has none."""
        if not images:
            return
        self._next_visitor()
        free = [trait] if trait else [one for one in Trait if one not in {*self._files, *self._loading}]
        if len(images) > len(free):
            self._say(tr("Could not capture"), "warn", tr("A visit takes one image of each trait."))
            return
        self._clear()
        self._loading.update(free := free[: len(images)])
        visitor = self._visitor

        def arrived(outcome: dict[Trait, Preview] | StationError) -> None:
            if visitor != self._visitor:
                return
            self._loading -= set(free)
            if isinstance(outcome, StationError):
                # A failed capture must not leave an earlier sample in place.
                for failed in free:
                    self._files.pop(failed, None)
                self._clear()
                self._say(tr("Could not capture"), "warn", str(outcome))
                return
            self._files |= outcome
            for loaded, one in outcome.items():
                self._took(loaded, one)

        one_frame = self.shell.cameras.one_camera and not trait
        self.shell.front.submit(partial(intake.read, images, free, one_frame), arrived, arrived)

    def verify(self) -> None:
        if self.claim.text().strip():
            self._start(self.claim.text())
        else:
            self.claim.setFocus()
            self.shell.said.emit(tr("Enter the visitor's id first, or identify them."), "warn")

    def _start(self, claimed: str | None) -> None:
        if self._loading:
            visitor = self._visitor
            self.shell.front.call(lambda: None, lambda _: self._start(claimed) if visitor == self._visitor else None)
            return
        self._clear()
        self.claim.withdraw_offers()
        # The next badge then replaces this id.
        self.claim.selectAll()
        self.claim.setFocus()
        self._claimed = claimed
        files, self._files = self._files, {}
        self._say(tr("Checking…"), "", "")
        self.runner.start(claimed, files)

    def _asking(self, trait: Trait) -> None:
        self.live.point_at(trait, tr("Show your {trait}", trait=trait.label), trait.heading)
        self.banner.say(tr("Capturing the {trait}…", trait=trait.label))
        self.skip_button.setEnabled(True)

    def _took(self, trait: Trait, taken: Preview) -> None:
        self._shown[trait] = taken
        self.slots[trait].show_sample(taken)

    def _read(self, reading: Reading) -> None:
        self.trace.show_readings([*self.trace.readings, reading])

    def _decided(self, outcome: Outcome) -> None:
        verdict = outcome.verdict
        origin = tr("Samples from: {source}", source=source_label(verdict.source))
        headline, tone = (tr("Match"), "good") if verdict.matched else (tr("No match"), "bad")
        self._say(headline, tone, "\n".join(filter(None, (explained(verdict.remarks), origin))), outcome)
        if verdict.distance is not None and all(reading.trait for reading in self.trace.readings):
            self._read(Reading(None, verdict.distance, verdict.threshold))
        self.admit_button.setVisible(
            self.shell.may(Permission.OVERRIDE) and bool(self._claimed) and not verdict.matched
        )
        self.opinion_button.setVisible(outcome.record is not None)
        if verdict.eyes_swapped:
            self._shown = swapped(self._shown)
            for trait, slot in self.slots.items():
                slot.show_sample(self._shown.get(trait))
        self.claim.clear()
        self._show_record(outcome.record)
        self._ended()

    def _refused(self, error: StationError) -> None:
        headlines = {
            CaptureError: tr("Could not capture"),
            WaitError: tr("Please wait"),
            ConsentError: tr("Consent ended"),
            UnusableRecordError: tr("Needs new samples"),
        }
        self._say(headlines.get(type(error), tr("Not checked")), "warn", str(error))
        self.lift_button.setVisible(self.shell.may(Permission.OVERRIDE) and isinstance(error, WaitError))
        rejected = bool(self._claimed) and isinstance(error, CaptureError | UnusableRecordError | WaitError)
        self.admit_button.setVisible(self.shell.may(Permission.OVERRIDE) and rejected)
        self._ended()

    def _ended(self) -> None:
        self._spent = True
        self._rest()
        self._clearing.start(round(1000 * CLEAR_SECONDS))

    def _second_opinion(self) -> None:
        if self._record:
            ask_second_opinion(self, self.shell, self._record.person.id, self._shown)
