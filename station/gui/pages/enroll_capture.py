"""The step of an enrolment that takes one trait's samples."""

from functools import partial

from PySide6.QtCore import QSize, QTimer, Signal
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QCheckBox, QWidget

from station.desk.live import ENROLMENT_BURST, ENROLMENT_SAMPLES
from station.domain.names import clean_reason
from station.domain.people import MAX_SAMPLES
from station.domain.traits import Trait
from station.errors import StationError
from station.gui.pages.draft import Draft, reason_choice
from station.gui.pages.overrides import Override, ask_to_waive, challenges_at
from station.gui.pages.sampler import Sampler
from station.gui.pages.thumbnails import Thumbnails
from station.gui.parts import intake
from station.gui.parts.basics import Notice, button, card, column, label, row, shortcut
from station.gui.parts.dialogs import Question
from station.gui.parts.pictures import LiveView, Meters, Picture
from station.gui.previews import Preview
from station.gui.shell import Shell
from station.pipeline.session import Guidance
from station.support.language import tr

# How long the captured samples are shown before the next step.
PAUSE_SECONDS = 1.0


class CaptureStep(QWidget):
    changed = Signal()
    finished = Signal()

    def __init__(self, shell: Shell) -> None:
        super().__init__()
        self._shell, self.sampler = shell, Sampler(shell, self)
        self.draft, self.trait = Draft(), Trait.FACE
        self._active = self._by_hand = self._retaking = self.has_failed = False
        self._pause = QTimer(self, singleShot=True)
        self._pause.timeout.connect(self.finished)

        self.live = LiveView(
            shell.cameras,
            tr("No camera is chosen for this. Open, drop or paste images, or say why it cannot be captured."),
        )
        self.heading, self.count, self.notice = label(role="heading"), label(role="hint", wrap=False), Notice()
        self.picture = Picture(tr("Aligned face or outlined iris"), QSize(200, 110), tr("No sample yet"))
        self.strip = Picture(tr("Unwrapped iris"), QSize(200, 46), tr("Unwrapped iris"))
        self.meters, self.thumbnails = Meters(), Thumbnails(tr("Samples"), 64)
        self.automatic = QCheckBox(tr("Capture automatically"))
        self.automatic.setChecked(True)
        self.capture_button = button(tr("Capture (Space)"), self._capture_by_hand)
        self.retake_button = button(tr("Retake (Del)"), self._retake)
        self.open_button = button(tr("Open files…"), self._choose_files)
        self.exception_button = button(tr("Cannot capture…"), self._ask_exception)
        self.waive_button = button(tr("Cannot turn their head…"), self._ask_waiver)
        self.again_button = button(tr("Try again"), self._try_again, "primary")
        side = card(
            self.heading,
            (self.picture, 1),
            self.strip,
            self.meters,
            row(self.count, None, self.retake_button),
            self.thumbnails,
            self.automatic,
        )
        side.setMinimumWidth(380)
        controls = row(self.capture_button, self.open_button, self.exception_button, self.waive_button, None)
        trouble = row((self.notice, 1), self.again_button)
        self.setLayout(row((column((self.live, 1), trouble, controls, spacing=10), 2), (side, 1), spacing=12))

        self.automatic.toggled.connect(self._watch)
        self.thumbnails.currentRowChanged.connect(self._show_chosen)
        self.sampler.guided.connect(self._guided)
        self.sampler.captured.connect(self._captured)
        self.sampler.failed.connect(self._failed)
        intake.Drops(self, self._load)
        shortcut(self, "Space", self.capture_button.click)
        shortcut(self, "Del", self.retake_button.click)
        shortcut(self, QKeySequence.StandardKey.Paste, lambda: self._load(intake.pasted()))

    @property
    def _samples(self) -> list[Preview]:
        return self.draft.samples[self.trait]

    def begin(self, draft: Draft, trait: Trait) -> None:
        self.draft, self.trait, self._active, self._retaking = draft, trait, True, False
        self.heading.setText(trait.heading if trait is Trait.FACE else tr("The person's own {eye}", eye=trait.label))
        self.strip.setVisible(trait is not Trait.FACE)
        self._try_again()

    def _try_again(self) -> None:
        self.has_failed = False
        self.notice.say()
        self._update()

    def _failed(self, error: StationError) -> None:
        """The operator starts again, or a picture that is left before the camera would fill the log."""
        self.has_failed = True
        self.notice.say(tr("Nothing was kept of this try. {cause}", cause=error))
        self._update()

    def end(self) -> None:
        self.draft, self._active = Draft(), False
        self._update()

    def _update(self) -> None:
        self._pause.stop()
        self.thumbnails.show_samples(self._samples)
        self._show_chosen()
        if not self._samples and self.trait in self.draft.exceptions:
            self.count.setText(tr("Recorded as an exception"))
        else:
            self.count.setText(tr("Samples: {count} of {enough}", count=len(self._samples), enough=ENROLMENT_SAMPLES))
        has_camera = bool(self._shell.cameras.choice(self.trait))
        self.capture_button.setEnabled(has_camera and len(self._samples) < MAX_SAMPLES)
        self.automatic.setEnabled(has_camera)
        self.retake_button.setEnabled(bool(self._samples))
        self.again_button.setVisible(self.has_failed)
        self.waive_button.setVisible(self.trait is Trait.FACE and challenges_at(self._shell))
        self._by_hand = False
        self._watch()
        self.changed.emit()

    def _watch(self) -> None:
        if not self._active:
            self.sampler.stop()
            return
        self.live.point_at(self.trait, tr("Show your {trait}", trait=self.trait.label), self.trait.heading)
        missing = {
            trait: ENROLMENT_SAMPLES - len(self.draft.samples[trait])
            for trait in dict.fromkeys((self.trait, *Trait))
            if trait is self.trait or (self._shell.cameras.one_camera and not self.draft.covers(trait))
        }
        wanting = self.automatic.isChecked() and missing[self.trait] > 0 and self.trait not in self.draft.exceptions
        if self.has_failed:
            self.live.point_at(self.trait, caption=self.trait.heading)
        elif self._by_hand:
            self.sampler.watch({self.trait: 1}, 1, self.draft)
        elif wanting or not self._samples:
            self.sampler.watch(missing, ENROLMENT_BURST if wanting else 0, self.draft)
        else:
            self.sampler.pause()
            self.live.point_at(self.trait, tr("Captured"), self.trait.heading)

    def _guided(self, guidance: Guidance, first: Preview | None) -> None:
        capturing = self.automatic.isChecked() or self._by_hand
        self.live.show_guidance(guidance, tr("Hold still") if capturing else tr("Ready to capture"))
        if first or not (self._samples or guidance.turn):
            self._show(first)

    def _show_chosen(self) -> None:
        place = self.thumbnails.currentRow()
        self._show(self._samples[place] if 0 <= place < len(self._samples) else None)

    def _show(self, one: Preview | None) -> None:
        self.picture.show_image(one.picture if one else None)
        self.strip.show_image(one.strip if one else None)
        self.meters.show_levels(one.sample.quality.levels if one else {})

    def _capture_by_hand(self) -> None:
        """Takes the next frame that passes the gate."""
        self._try_again()
        self._by_hand = True
        self._watch()

    def _captured(self, bursts: dict[Trait, list[Preview]]) -> None:
        by_hand = self._by_hand
        for trait, best in bursts.items():
            self.draft.add(trait, best)
        self._update()
        if len(self._samples) >= ENROLMENT_SAMPLES and not by_hand and not self._retaking:
            self._pause.start(round(1000 * PAUSE_SECONDS))

    def _retake(self) -> None:
        del self._samples[self.thumbnails.currentRow()]
        self._retaking = True
        self._update()

    def _choose_files(self) -> None:
        self._load(intake.choose_images(self, tr("Images of the {trait}", trait=self.trait.label), several=True))

    def _load(self, images: intake.Arrivals) -> None:
        self.notice.say()
        if len(images) + len(self._samples) > MAX_SAMPLES:
            self.notice.say(tr("A person holds at most {most} samples of a trait. Give fewer.", most=MAX_SAMPLES))
            return
        draft, trait, one_frame = self.draft, self.trait, self._shell.cameras.one_camera

        def done(loaded: dict[Trait, Preview]) -> None:
            for found, one in loaded.items():
                draft.add(found, [one])
            if draft is self.draft:
                self._update()
            self.changed.emit()

        def failed(error: StationError) -> None:
            self.notice.say("\n".join([*self.notice.text().splitlines()[-2:], str(error)]))

        for image in images:
            self._shell.front.submit(partial(intake.read, [image], [trait], one_frame), done, failed)

    def _hold(self) -> None:
        self._pause.stop()
        self.sampler.pause()
        self.live.point_at(self.trait, caption=self.trait.heading)

    def _ask_waiver(self) -> None:
        def given(waiver: Override) -> None:
            self.draft.waiver = waiver
            self.sampler.stop()
            self._try_again()
            self.notice.say(tr("This person is not asked to turn their head: {reason}", reason=waiver.reason), "")

        self._hold()
        ask_to_waive(self, self._shell, given).rejected.connect(self._update)

    def _ask_exception(self) -> None:
        self._hold()
        reason = reason_choice(tr("Reason"))

        def record() -> None:
            self.draft.go_without(self.trait, clean_reason(reason.currentText()))

        title = tr("Cannot capture the {trait}", trait=self.trait.label)
        text = tr("The reason is kept in the record, and the person is verified without this trait.")
        question = Question(self, self._shell, title, text, tr("Record"), record, fields={tr("Reason"): reason})
        question.rejected.connect(self._update)
        question.accepted.connect(self.finished)
