"""Enrolling a person: details and consent, the three traits, and a review."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QStackedWidget

from station.desk import Desk
from station.desk.passes import IssuedPass
from station.desk.records import with_profile
from station.domain.names import check_visible
from station.domain.people import Consent, Person
from station.domain.traits import Trait
from station.errors import InputError
from station.gui.pages.badge_dialog import BadgeDialog
from station.gui.pages.draft import Draft
from station.gui.pages.enroll_capture import CaptureStep
from station.gui.pages.enroll_details import DetailsStep
from station.gui.pages.enroll_review import ReviewStep
from station.gui.pages.page import Page
from station.gui.pages.pass_review import PassReviewStep, pass_details
from station.gui.parts.basics import button, label, row, shortcut
from station.gui.parts.dialogs import Question, consent_to
from station.gui.shell import Shell
from station.gui.visitor_window import Message
from station.support.language import tr

DETAILS, REVIEW = 0, len(Trait) + 1
_TRAITS = dict(enumerate(Trait, 1))


class EnrollPage(Page):
    # With a message for the visitor's window.
    told = Signal(object)

    def __init__(self, shell: Shell) -> None:
        super().__init__(shell, tr("Enroll"), "enroll")
        self.step, self.draft = DETAILS, Draft()
        self._consent: Consent | None = None
        self._in_front = False
        self._names = [tr("Details"), *(trait.heading for trait in Trait), tr("Review")]
        self.step_buttons = [button(name, partial(self.go, step), "step") for step, name in enumerate(self._names)]
        self.details, self.capture = DetailsStep(shell), CaptureStep(shell)
        self._reviews = ReviewStep(shell), PassReviewStep(shell)
        self.person, self.name, self.until = self.details.person, self.details.name, self.details.until
        self.consent, self.notice = self.details.consent, self.details.notice
        self.subject, self._steps = label(role="hint", wrap=False), QStackedWidget()
        self.subject.setMinimumWidth(10)
        self.discard_button = button(tr("Start again"), self._discard)
        self.back_button = button(tr("Back"), partial(self._move, -1))
        self.next_button = button(tr("Next"), self._next, "primary")
        self.next_button.setMinimumWidth(130)
        self._lay_out()

        self.details.registered.connect(self._registered)
        self.capture.changed.connect(self._show_progress)
        self.capture.finished.connect(self._skip_ahead)
        self.details.as_pass.toggled.connect(self._show_progress)
        for review, saved in zip(self._reviews, (self._saved, self._issued), strict=True):
            review.change.connect(lambda trait: self.go(list(Trait).index(trait) + 1))
            review.readiness_changed.connect(self._show_progress)
            review.saved.connect(saved)
        self.consent.toggled.connect(self._show_progress)
        shortcut(self, "Ctrl+Return", self.next_button.click)
        self.forget()

    @property
    def review(self) -> ReviewStep:
        return self._reviews[self.details.as_pass.isChecked()]

    def _lay_out(self) -> None:
        for step in (self.details, self.capture, *self._reviews):
            self._steps.addWidget(step)
        for each in self.step_buttons:
            each.setCheckable(True)
            each.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        steps = row(*((each, 1) for each in self.step_buttons), spacing=6)
        self.fill(
            steps, (self._steps, 1), row(self.discard_button, (self.subject, 1), self.back_button, self.next_button)
        )

    def enter(self) -> None:
        self._in_front = True
        self._open(self.step)

    def leave(self) -> None:
        self._in_front = False
        self.capture.end()
        self.told.emit(Message(tr("Please wait"), camera=False))

    def refresh(self) -> None:
        self.details.refresh()
        self._tell_visitor()

    def forget(self) -> None:
        self.draft, self._consent = Draft(), None
        self.details.clear()
        self.subject.clear()
        self._open(DETAILS)

    def add_samples_to(self, person: Person) -> None:
        def begin() -> None:
            self.forget()
            self.person.setText(person.id)

        self._unless_unsaved(begin)

    def _discard(self) -> None:
        self._unless_unsaved(self.forget)

    def _unless_unsaved(self, proceed: Callable[[], None]) -> None:
        if any(self.draft.samples.values()):
            text = tr("The samples of {id} have not been saved.", id=self.person.text() or self.name.text())
            Question(self, self.shell, tr("Discard this enrolment?"), text, tr("Discard"), proceed, danger=True)
        else:
            proceed()

    def _next(self) -> None:
        if self.step == REVIEW:
            self.review.save()
        else:
            self._move(1)

    def _move(self, direction: int) -> None:
        """Past the traits that cannot be captured."""
        step = self.step + direction
        while _TRAITS.get(step) in self.draft.exceptions:
            step += direction
        self.go(step)

    def _skip_ahead(self) -> None:
        open_steps = (step for step, trait in _TRAITS.items() if step > self.step and not self.draft.covers(trait))
        self.go(next(open_steps, REVIEW))

    def go(self, step: int) -> None:
        self._show_progress()
        if self.step != DETAILS or step == DETAILS:
            self._open(step)
            return
        person_id, fields, earlier, read = self.person.text(), self.details.fields, self._consent, self.details.read
        as_pass, text_read = self.details.as_pass.isChecked(), self.details.text_read
        assert read
        try:
            until, excepted = None if as_pass else self.until.day, self.details.exceptions
        except InputError as error:
            self.notice.say(error)
            return

        def job(desk: Desk) -> tuple[Consent, Person]:
            if not until:
                desk.passes.check(**pass_details(fields), traits=set(Trait) - excepted.keys())
                return earlier or desk.passes.take_consent(text_read), Person("", name=fields["name"])
            if not (known := desk.find(person_id)):
                check_visible(person_id)
            # So that a slip in a field is found before anybody is photographed.
            person = with_profile(known or Person(person_id), fields)
            person.check_enrollable()
            unchanged = earlier and earlier.until == until.isoformat()
            return earlier if earlier and unchanged else consent_to(read, until, desk), person

        def done(result: tuple[Consent, Person]) -> None:
            if self.consent.isChecked() and (person_id, text_read) == (self.person.text(), self.details.text_read):
                self._consent, person = result
                self.notice.say()
                who = "  ·  ".join(filter(None, (person.name, person_id)))
                self.subject.setText(
                    tr("Adding samples to {who}", who=who) if person.samples else tr("Enrolling {who}", who=who)
                )
                self.draft.foresee(self.details.exceptions)
                self._open(step)

        self.shell.front.submit(job, done, self.notice.say)

    def _open(self, step: int) -> None:
        self.step = step
        if step in _TRAITS and self.isVisible():
            self.capture.begin(self.draft, _TRAITS[step])
        else:
            self.capture.end()
        if step == REVIEW:
            self.review.begin(self.draft, self.person.text(), self.details.fields, self._consent)
        else:
            for review in self._reviews:
                review.end()
        self._steps.setCurrentWidget({DETAILS: self.details, REVIEW: self.review}.get(step, self.capture))
        self._show_progress()
        if self.isVisible():
            (self.person if step == DETAILS else self.capture.thumbnails).setFocus()

    def _tell_visitor(self) -> None:
        if not self._in_front:
            return
        if self.step == DETAILS:
            text = self.details.text_read
            self.told.emit(Message(tr("Please read this, and say if you agree"), reading=text, camera=False))
        elif self.step == REVIEW:
            self.told.emit(Message(tr("Thank you. One moment, please"), camera=False))
        else:
            self.told.emit(Message(tr("Please wait") if self.capture.has_failed else tr("Please follow the prompts")))

    def _show_progress(self) -> None:
        consented = self.consent.isChecked()
        if not consented:
            # Samples are held only under the consent that came before them.
            self._consent, self.draft = None, Draft()
        for step, each in enumerate(self.step_buttons):
            trait = _TRAITS.get(step)
            done = self.draft.covers(trait) if trait else step == DETAILS and bool(self._consent)
            each.setText(f"{'–' if trait in self.draft.exceptions else '✓' if done else step + 1}  {self._names[step]}")
            each.setChecked(step == self.step)
            each.setEnabled(consented or step == DETAILS)
        self.back_button.setEnabled(self.step != DETAILS)
        last_action = tr("Issue the pass") if self.details.as_pass.isChecked() else tr("Save")
        self.next_button.setText(last_action if self.step == REVIEW else tr("Next"))
        self.next_button.setEnabled(self.review.ready if self.step == REVIEW else consented)
        if self.step == REVIEW and self.review.ready:
            self.next_button.setFocus()
        self._tell_visitor()

    def _saved(self, person: Person) -> None:
        saved = tr("✓ Saved {id}. Samples held: {summary}.", id=person.id, summary=person.summary)
        self._finish("\n".join([saved, *person.cautions]), "warn" if person.cautions else "good")

    def _issued(self, issued: IssuedPass) -> None:
        self._finish(tr("✓ Issued pass {who}. No sample was kept.", who=issued.holder.who), "good")
        BadgeDialog(self, self.shell, issued)

    def _registered(self, person: Person) -> None:
        self._finish(tr("✓ Registered {who} without samples. Sign them in by hand on Verify.", who=person.who), "good")

    def _finish(self, text: str, tone: str) -> None:
        self.forget()
        self.notice.say(text, tone)
        self.shell.poll()
