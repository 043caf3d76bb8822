"""The last step of an enrolment: what was taken, what the checks found, and saving."""

from functools import partial

from PySide6.QtCore import QSize, Signal
from PySide6.QtWidgets import QWidget

from station.desk import Desk
from station.desk.enrolment import Enrolment
from station.domain.accounts import Permission
from station.domain.names import clean_reason
from station.domain.people import Consent
from station.domain.traits import Trait, in_words
from station.errors import DuplicateError, MismatchError, StationError, UnusableRecordError
from station.gui.pages.enroll_capture import Draft, Thumbnails
from station.gui.parts.basics import Notice, button, card, column, label, line, row
from station.gui.parts.dialogs import Question
from station.gui.parts.pictures import Picture
from station.gui.previews import Record, record_of
from station.gui.shell import Shell
from station.support.language import tr


class ReviewStep(QWidget):
    change = Signal(object)
    saved = Signal(object)
    readiness_changed = Signal()

    def __init__(self, shell: Shell) -> None:
        super().__init__()
        self._shell = shell
        self._draft, self._id, self._name = Draft(), "", ""
        self._consent: Consent | None = None
        self._earlier, self._review = "", 0
        # An administrator's reasons, under the names by which the desk takes them.
        self._overrides: dict[str, str] = {}
        self.ready = False
        self.summary, self.notice = label(role="heading"), Notice()
        self.merge_button = button(tr("Add the samples to that record"), self._merge, "primary")
        self.twin_button = button(tr("This is a different person…"), self._allow_duplicate)
        self.vouch_button = button(tr("Vouch for this person…"), self._vouch, "primary")
        self.other_photo = Picture(tr("Photo of the enrolled person"), QSize(112, 112))
        self.other_photo.setFixedSize(112, 112)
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
        verdict = row(self.other_photo, (self.notice, 1), self.twin_button, self.merge_button, self.vouch_button)
        self.setLayout(column(self.summary, (row(*cards, spacing=12), 1), verdict, spacing=12))

    def begin(self, draft: Draft, person_id: str, name: str, consent: Consent | None) -> None:
        self._draft, self._id, self._name, self._consent, self._overrides = draft, person_id, name, consent, {}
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
        duplicate, may_override = isinstance(text, DuplicateError), self._shell.may(Permission.OVERRIDE)
        vouchable = isinstance(text, MismatchError | UnusableRecordError) and "vouch" not in self._overrides
        self.merge_button.setVisible(duplicate)
        self.twin_button.setVisible(duplicate and may_override)
        self.vouch_button.setVisible(vouchable and may_override)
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
            lines = [tr("This person is enrolled already, as {who}. Compare the photo.", who=other.person.who)]
            if not self._shell.may(Permission.OVERRIDE):
                lines.append(tr("If it is somebody else, an administrator must enroll this person."))
            self.notice.say("\n".join(lines))
            self.other_photo.show_image(other.photo)
            self.other_photo.show()

    def _summarise(self, consent: Consent) -> None:
        until = tr("consent until {day}", day=consent.until)
        self.summary.setText("  ·  ".join(filter(None, (self._name, self._id, until))))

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
        person_id, exceptions, reasons = self._id, dict(self._draft.exceptions), dict(self._overrides)

        def job(desk: Desk) -> Enrolment:
            return desk.check_enrolment(
                person_id, samples, exceptions, reasons.get("allow_duplicate"), reasons.get("vouch")
            )

        self._shell.front.submit(job, partial(self._checked, self._review), partial(self._refused, self._review))

    def _checked(self, review: int, enrolment: Enrolment) -> None:
        if review != self._review or not self._consent:
            return
        if missing := enrolment.unoffered:
            self._state(
                tr("Capture the {traits}, or record why that cannot be done.", traits=in_words(missing)), "warn"
            )
            return
        if known := enrolment.person:
            self._summarise(self._consent.after(known.consent))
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
        self._id, self._name, self._overrides = self._earlier, "", {}
        self._check()

    def _allow_duplicate(self) -> None:
        text = tr(
            "Enroll this person although they match {id}. Your account and the reason are logged.", id=self._earlier
        )
        self._override("allow_duplicate", tr("Enroll a look-alike"), text)

    def _vouch(self) -> None:
        text = tr("Check by other means that this person is {id}. Your account and the reason are logged.", id=self._id)
        self._override("vouch", tr("Vouch"), text)

    def _override(self, name: str, title: str, text: str) -> None:
        reason = line(tr("Reason"))

        def given() -> None:
            self._overrides[name] = clean_reason(reason.text())
            self._check()

        Question(self, self._shell, title, text, title, given, fields={tr("Reason"): reason})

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
            allow_duplicate=self._overrides.get("allow_duplicate"),
            vouch=self._overrides.get("vouch"),
        )
        self._state(tr("Saving…"), "")
        self._shell.front.submit(enroll, self.saved.emit, partial(self._refused, self._review, ready=True))
