"""The last step of an enrolment: what was taken, what the checks found, and saving."""

from collections.abc import Callable
from functools import partial
from typing import Any

from PySide6.QtCore import QSize, Signal
from PySide6.QtWidgets import QWidget

from station.desk import Approval, Desk
from station.desk.enrolment import Enrolment
from station.domain.accounts import NEEDS_APPROVAL
from station.domain.people import Consent, Person
from station.domain.traits import Trait, in_words
from station.errors import DuplicateError, MismatchError, StationError, UnusableRecordError
from station.gui.pages.draft import Draft
from station.gui.pages.overrides import Override, ask_override
from station.gui.pages.thumbnails import Thumbnails
from station.gui.parts.basics import Notice, button, card, column, label, row
from station.gui.parts.dialogs import Question
from station.gui.parts.pictures import Picture
from station.gui.previews import Record, record_of
from station.gui.shell import Shell
from station.pipeline.checks import Held
from station.support.language import tr


class ReviewStep(QWidget):
    change = Signal(object)
    saved = Signal(object)
    readiness_changed = Signal()

    def __init__(self, shell: Shell) -> None:
        super().__init__()
        self._shell = shell
        self._draft, self._id = Draft(), ""
        self._fields: dict[str, str] = {}
        self._approval: Approval | None = None
        self._consent: Consent | None = None
        self._earlier, self._review = "", 0
        # A supervisor's reasons, under the names by which the desk takes them.
        self._overrides: dict[str, str] = {}
        self.ready = False
        self.summary, self.notice = label(role="heading"), Notice()
        self.merge_button = button(tr("Add the samples to that record"), self._merge, "primary")
        self.twin_button = button(tr("This is a different person…"), self._allow_duplicate)
        self.vouch_button = button(tr("Vouch for this person…"), self._vouch, "primary")
        self.approve_button = button(tr("Ask a supervisor…"), self._ask_approval, "primary")
        self.other_photo = Picture(tr("Photo of the enrolled person"), QSize(150, 150))
        self.other_photo.setFixedSize(150, 150)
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
        remedies = (self.twin_button, self.merge_button, self.vouch_button, self.approve_button)
        verdict = row(self.other_photo, (self.notice, 1), *remedies)
        self.setLayout(column(self.summary, (row(*cards, spacing=12), 1), verdict, spacing=12))

    def begin(self, draft: Draft, person_id: str, fields: dict[str, str], consent: Consent | None) -> None:
        self._draft, self._id, self._fields, self._consent, self._overrides = draft, person_id, fields, consent, {}
        self._approval = draft.waiver.approval if draft.waiver else None
        for trait in Trait:
            self.thumbnails[trait].show_samples(draft.samples[trait])
            self._show(trait, len(draft.samples[trait]) - 1)
            if trait in draft.exceptions:
                self.captions[trait].setText(tr("Exception: {reason}", reason=draft.exceptions[trait]))
            else:
                self.captions[trait].setText(tr("Samples: {count}", count=len(draft.samples[trait])))
        self._check()

    def end(self) -> None:
        self.begin(Draft(), "", {}, None)

    def _show(self, trait: Trait, place: int) -> None:
        samples = self._draft.samples[trait]
        self.pictures[trait].show_image(samples[place].picture if 0 <= place < len(samples) else None)

    def _state(self, text: object, tone: str, ready: bool = False) -> None:
        self.ready = ready
        self.notice.say(text, tone)
        duplicate = isinstance(text, DuplicateError)
        vouchable = isinstance(text, MismatchError | UnusableRecordError) and "vouch" not in self._overrides
        self.merge_button.setVisible(duplicate)
        self.twin_button.setVisible(duplicate)
        self.vouch_button.setVisible(vouchable)
        self.approve_button.setVisible(isinstance(text, StationError) and text.code == NEEDS_APPROVAL)
        self.other_photo.show_image(None)
        self.other_photo.hide()
        if isinstance(text, DuplicateError):
            self._earlier = earlier = text.person
            self._shell.front.submit(
                lambda desk: record_of(desk, desk.find(earlier)), partial(self._show_other, self._review)
            )
        self.readiness_changed.emit()

    def _show_other(self, review: int, other: Record | None) -> None:
        if other and review == self._review:
            self.notice.say(tr("This person is enrolled already, as {who}. Compare the photo.", who=other.person.who))
            self.other_photo.show_image(other.photo)
            self.other_photo.show()

    def _summarise(self, consent: Consent, known: Person | None = None) -> None:
        name = self._fields.get("name", known.name if known else "")
        until = tr("consent until {day}", day=consent.until)
        self.summary.setText("  ·  ".join(filter(None, (name, self._id, until))))

    def _check(self) -> None:
        self._review += 1
        self.summary.setText("")
        self._state("", "")
        if not self._consent:
            return
        self._summarise(self._consent)
        samples = {trait: [one.sample for one in each] for trait, each in self._draft.samples.items() if each}
        if not samples:
            self._state(tr("There is no sample yet. Capture at least one trait."), "warn")
            return
        self._state(tr("Checking the samples…"), "")
        self._check_samples(samples)

    def _check_samples(self, samples: Held) -> None:
        job = self._approved(Desk.check_enrolment, samples=samples)
        self._shell.front.submit(job, partial(self._checked, self._review), partial(self._refused, self._review))

    def _approved[Result](self, call: Callable[..., Result], **given: Any) -> Callable[[Desk], Result]:
        """A worker's job that checks or saves the enrolment as it is now, with all that a supervisor allowed."""
        waiver, approval = self._draft.waiver, self._approval
        given |= self._subject() | self._overrides
        given["without_challenge"] = waiver.reason if waiver else None

        def job(desk: Desk) -> Result:
            with desk.approved(approval):
                return call(desk, **given)

        return job

    def _subject(self) -> dict[str, Any]:
        return {"person_id": self._id, "exceptions": self._draft.exceptions.copy()}

    def _checked(self, review: int, enrolment: Enrolment) -> None:
        if review != self._review or not self._consent:
            return
        if missing := enrolment.unoffered:
            self._state(
                tr("Capture the {traits}, or record why that cannot be done.", traits=in_words(missing)), "warn"
            )
            return
        if known := enrolment.person:
            self._summarise(self._consent.after(known.consent), known)
            found = tr("✓ The samples will be added to the record of {who}.", who=known.who)
        elif self._overrides:
            found = tr("✓ The samples show one person, who will be enrolled as a look-alike.")
        else:
            found = tr("✓ The samples show one person, no eye twice, and nobody who is enrolled.")
        self._state("\n".join([found, *enrolment.cautions]), "warn" if enrolment.cautions else "good", True)

    def _refused(self, review: int, error: StationError, ready: bool = False) -> None:
        if review == self._review:
            self._state(error, "warn", ready and not isinstance(error, DuplicateError))

    def _merge(self) -> None:
        self._id, self._fields, self._overrides = self._earlier, {}, {}
        self._check()

    def _allow_duplicate(self) -> None:
        text = tr(
            "Enroll this person although they match {id}. The supervisor and the reason are logged.", id=self._earlier
        )
        ask_override(self, self._shell, tr("Enroll a look-alike"), text, partial(self._override, "allow_duplicate"))

    def _vouch(self) -> None:
        text = tr(
            "Check by other means that this person is {id}. The supervisor and the reason are logged.", id=self._id
        )
        ask_override(self, self._shell, tr("Vouch"), text, partial(self._override, "vouch"))

    def _override(self, name: str, override: Override) -> None:
        self._overrides[name], self._approval = override.reason, override.approval
        self._check()

    def _ask_approval(self) -> None:
        """For wider access or another kind, or when an earlier approval has run out."""

        def given(_: None) -> None:
            self._approval = question.approval
            self._check()

        text = tr("Allow this enrolment of {id}, with the changes to the record and the checks set aside.", id=self._id)
        title, action = tr("A supervisor's approval"), tr("Approve")
        question = Question(self, self._shell, title, text, action, lambda: lambda _: None, given, supervised=True)

    def save(self) -> None:
        samples = {trait.value: [one.sample for one in each] for trait, each in self._draft.samples.items()}
        enroll = self._approved(Desk.enroll, profile=self._fields, consent=self._consent, **samples)
        self._state(tr("Saving…"), "")
        self._shell.front.submit(enroll, self.saved.emit, partial(self._refused, self._review, ready=True))
