"""The last step of an enrolment: what was taken, what the checks found, and saving."""

from functools import partial

from PySide6.QtCore import QSize, Signal
from PySide6.QtWidgets import QWidget

from station.desk import Desk
from station.errors import DuplicateError, StationError
from station.gallery.records import Consent, Person
from station.gui.pages.enroll_capture import Draft, Thumbnails
from station.gui.parts.basics import Notice, button, card, column, label, row
from station.gui.parts.pictures import Picture
from station.gui.shell import Shell
from station.language import tr
from station.traits import Trait, in_words


class ReviewStep(QWidget):
    change = Signal(object)
    saved = Signal(object)
    readiness_changed = Signal()

    def __init__(self, shell: Shell) -> None:
        super().__init__()
        self._shell = shell
        self._draft, self._id, self._name = Draft(), "", ""
        self._consent: Consent | None = None
        self._earlier, self._duplicate_allowed, self._review = "", False, 0
        self.ready = False
        self.summary, self.notice = label(role="heading"), Notice()
        self.merge_button = button(tr("Add the samples to that record"), self._merge, "primary")
        self.twin_button = button(tr("This is a different person"), self._allow_duplicate)
        self.pictures = {trait: Picture(trait.heading, QSize(160, 120), tr("No sample")) for trait in Trait}
        self.thumbnails = {trait: Thumbnails(trait.heading, 56) for trait in Trait}
        self.captions = {trait: label(role="hint") for trait in Trait}
        cards = []
        for trait in Trait:
            self.thumbnails[trait].currentRowChanged.connect(partial(self._show, trait))
            change = button(tr("Change"), partial(self.change.emit, trait))
            change.setAccessibleName(tr("Change the {trait}", trait=trait.label))
            top = row(label(trait.heading, "heading"), None, change)
            cards.append((card(top, (self.pictures[trait], 1), self.thumbnails[trait], self.captions[trait]), 1))
        verdict = row((self.notice, 1), self.twin_button, self.merge_button)
        self.setLayout(column(self.summary, (row(*cards, spacing=12), 1), verdict, spacing=12))

    def begin(self, draft: Draft, person_id: str, name: str, consent: Consent | None) -> None:
        self._draft, self._id, self._name, self._consent, self._duplicate_allowed = (
            draft,
            person_id,
            name,
            consent,
            False,
        )
        for trait in Trait:
            self.thumbnails[trait].show_samples(draft.samples[trait])
            self._show(trait, len(draft.samples[trait]) - 1)
            if trait in draft.exceptions:
                self.captions[trait].setText(tr("Exception: {reason}", reason=draft.exceptions[trait]))
            else:
                self.captions[trait].setText(tr("Samples: {count}", count=len(draft.samples[trait])))
        self._check()

    def end(self) -> None:
        self.begin(Draft(), "", "", None)

    def _show(self, trait: Trait, place: int) -> None:
        samples = self._draft.samples[trait]
        self.pictures[trait].show_image(samples[place].picture if 0 <= place < len(samples) else None)

    def _state(self, text: object, tone: str, ready: bool = False) -> None:
        self.ready = ready
        self.notice.say(text, tone)
        duplicate = isinstance(text, DuplicateError)
        self.merge_button.setVisible(duplicate)
        self.twin_button.setVisible(duplicate)
        if isinstance(text, DuplicateError):
            self._earlier = text.person
            self.notice.say(tr("This person is enrolled already, as {id}.", id=text.person))
        self.readiness_changed.emit()

    def _check(self) -> None:
        self._review += 1
        self.summary.setText("")
        self._state("", "")
        if not self._consent:
            return
        until = tr("consent until {day}", day=self._consent.until)
        self.summary.setText("  ·  ".join(filter(None, (self._name, self._id, until))))
        self._state(tr("Checking the samples…"), "")
        review, draft, person_id, allowed = self._review, self._draft, self._id, self._duplicate_allowed
        samples = {trait: [one.sample for one in each] for trait, each in draft.samples.items() if each}

        def job(desk: Desk) -> Person | None:
            return desk.check_enrolment(person_id, samples, allowed).person if samples else None

        def checked(known: Person | None) -> None:
            if review != self._review:
                return
            held = {*known.traits, *known.exceptions} if known else set()
            if not samples:
                self._state(tr("There is no sample yet. Capture at least one trait."), "warn")
            elif missing := [trait for trait in Trait if not draft.covers(trait) and trait not in held]:
                self._state(
                    tr("Capture the {traits}, or record why that cannot be done.", traits=in_words(missing)), "warn"
                )
            elif known:
                self._state(
                    tr("✓ The samples match {id}, and will be added to that record.", id=known.id), "good", True
                )
            elif allowed:
                self._state(tr("✓ The samples show one person, who will be enrolled as a look-alike."), "good", True)
            else:
                self._state(
                    tr("✓ The samples show one person, no eye twice, and nobody who is enrolled."), "good", True
                )

        self._shell.front.submit(job, checked, partial(self._refused, review))

    def _refused(self, review: int, error: StationError, ready: bool = False) -> None:
        if review == self._review:
            self._state(error, "warn", ready and not isinstance(error, DuplicateError))

    def _merge(self) -> None:
        self._id, self._name = self._earlier, ""
        self._check()

    def _allow_duplicate(self) -> None:
        self._duplicate_allowed = True
        self._check()

    def save(self) -> None:
        assert self._consent
        face, left, right = ([one.sample for one in self._draft.samples[trait]] for trait in Trait)
        enroll = partial(
            Desk.enroll,
            person_id=self._id,
            name=self._name,
            consent=self._consent,
            face=face,
            left=left,
            right=right,
            exceptions=dict(self._draft.exceptions),
            allow_duplicate=self._duplicate_allowed,
        )
        self._state(tr("Saving…"), "")
        self._shell.front.submit(enroll, self.saved.emit, partial(self._refused, self._review, ready=True))
