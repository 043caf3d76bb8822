"""Enrolling a person: details and consent, the three traits, and a review."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QStackedWidget

from station.desk import Desk
from station.domain.names import check_visible, clean_name
from station.domain.people import Consent, Person
from station.domain.settings import Settings
from station.domain.traits import Trait
from station.errors import InputError
from station.gui.pages.enroll_capture import CaptureStep, Draft
from station.gui.pages.enroll_review import ReviewStep
from station.gui.pages.page import Page
from station.gui.parts.basics import Notice, button, card, column, form, holder, label, line, row, shortcut
from station.gui.parts.dialogs import LastDay, Question, consent_to, reading_box
from station.gui.shell import Shell
from station.support.language import tr
from station.support.text import shown

DETAILS, REVIEW = 0, len(Trait) + 1
_TRAITS = dict(enumerate(Trait, 1))


class EnrollPage(Page):
    def __init__(self, shell: Shell) -> None:
        super().__init__(shell, tr("Enroll"), "enroll")
        self.step, self.draft = DETAILS, Draft()
        self._consent: Consent | None = None
        self._read: Settings | None = None
        self._names = [tr("Details"), *(trait.heading for trait in Trait), tr("Review")]
        self.step_buttons = [button(name, partial(self.go, step), "step") for step, name in enumerate(self._names)]
        self.person, self.name = line(tr("Id"), tr("A badge or staff number")), line(tr("Name"))
        self.until, self.consent_text = LastDay(), reading_box(tr("Consent text"))
        self.consent, self.notice = QCheckBox(tr("The person has read this text and agrees")), Notice()
        self.capture, self.review, self._steps = CaptureStep(shell), ReviewStep(shell), QStackedWidget()
        self.subject = label(role="hint", wrap=False)
        self.subject.setMinimumWidth(10)
        self.discard_button = button(tr("Start again"), self._discard)
        self.back_button = button(tr("Back"), lambda: self.go(self.step - 1))
        self.next_button = button(tr("Next"), self._next, "primary")
        self.next_button.setMinimumWidth(130)
        self._lay_out()

        self.capture.changed.connect(self._show_progress)
        self.capture.finished.connect(self._skip_ahead)
        self.review.change.connect(lambda trait: self.go(list(Trait).index(trait) + 1))
        self.review.readiness_changed.connect(self._show_progress)
        self.review.saved.connect(self._saved)
        self.consent.toggled.connect(self._show_progress)
        self.person.returnPressed.connect(self.name.setFocus)
        self.name.returnPressed.connect(self.consent.setFocus)
        shortcut(self, "Ctrl+Return", self.next_button.click)
        self.forget()

    def _lay_out(self) -> None:
        self.consent_text.setMinimumHeight(130)
        details = card(
            label(tr("Who is enrolling?"), "title"),
            form({tr("Id"): self.person, tr("Name"): self.name, tr("Consent until"): self.until}),
            label(tr("Consent"), "heading"),
            self.consent_text,
            self.consent,
            label(tr("The cameras capture nothing until this box is ticked."), "hint"),
            self.notice,
            spacing=12,
            margin=24,
        )
        details.setFixedWidth(640)
        for step in (holder(column(None, row(None, details, None), None)), self.capture, self.review):
            self._steps.addWidget(step)
        for each in self.step_buttons:
            each.setCheckable(True)
            each.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        steps = row(*((each, 1) for each in self.step_buttons), spacing=6)
        self.fill(
            steps, (self._steps, 1), row(self.discard_button, (self.subject, 1), self.back_button, self.next_button)
        )

    def enter(self) -> None:
        self._open(self.step)

    def leave(self) -> None:
        self.capture.end()

    def refresh(self) -> None:
        if self.shell.state and not self.consent.isChecked():
            before, self._read = self._read, (settings := self.shell.state.settings)
            if not before or before.consent_text != settings.consent_text:
                self.consent_text.setPlainText(shown(settings.consent_text))
            if not (self.person.text() or (before and self.until.edited)):
                self.until.offer(settings.consent_days)

    def forget(self) -> None:
        self.draft, self._consent, self._read = Draft(), None, None
        self.person.clear()
        self.name.clear()
        self.consent.setChecked(False)
        self.notice.say()
        self.subject.clear()
        self.refresh()
        self._open(DETAILS)

    def add_samples_to(self, person: Person) -> None:
        def begin() -> None:
            self.forget()
            self.person.setText(person.id)
            self.name.setText(person.name)

        self._unless_unsaved(begin)

    def _discard(self) -> None:
        self._unless_unsaved(self.forget)

    def _unless_unsaved(self, proceed: Callable[[], None]) -> None:
        if any(self.draft.samples.values()):
            text = tr("The samples of {id} have not been saved.", id=self.person.text())
            Question(self, self.shell, tr("Discard this enrolment?"), text, tr("Discard"), proceed, danger=True)
        else:
            proceed()

    def _next(self) -> None:
        if self.step == REVIEW:
            self.review.save()
        else:
            self.go(self.step + 1)

    def _skip_ahead(self) -> None:
        open_steps = (step for step, trait in _TRAITS.items() if step > self.step and not self.draft.covers(trait))
        self.go(next(open_steps, REVIEW))

    def go(self, step: int) -> None:
        self._show_progress()
        if self.step != DETAILS or step == DETAILS:
            self._open(step)
            return
        person_id, name, earlier, read = self.person.text(), self.name.text(), self._consent, self._read
        assert read
        try:
            until = self.until.day
        except InputError as error:
            self.notice.say(error)
            return

        def job(desk: Desk) -> tuple[Consent, Person | None]:
            clean_name(name)
            if not (known := desk.find(person_id)):
                check_visible(person_id)
            unchanged = earlier and earlier.until == until.isoformat()
            return earlier if earlier and unchanged else consent_to(read, until, desk), known

        def done(result: tuple[Consent, Person | None]) -> None:
            if (person_id, True) == (self.person.text(), self.consent.isChecked()):
                self._consent, known = result
                self.notice.say()
                who = "  ·  ".join(filter(None, (known.name if known else name, person_id)))
                self.subject.setText(
                    tr("Adding samples to {who}", who=who) if known else tr("Enrolling {who}", who=who)
                )
                self._open(step)

        self.shell.front.submit(job, done, self.notice.say)

    def _open(self, step: int) -> None:
        self.step = step
        if step in _TRAITS and self.isVisible():
            self.capture.begin(self.draft, _TRAITS[step])
        else:
            self.capture.end()
        if step == REVIEW:
            self.review.begin(self.draft, self.person.text(), self.name.text(), self._consent)
        else:
            self.review.end()
        self._steps.setCurrentIndex(0 if step == DETAILS else 2 if step == REVIEW else 1)
        self._show_progress()
        if self.isVisible():
            (self.person if step == DETAILS else self.capture.thumbnails).setFocus()

    def _show_progress(self) -> None:
        consented = self.consent.isChecked()
        if not consented:
            # Samples are held only under the consent that came before them.
            self._consent, self.draft = None, Draft()
        for step, each in enumerate(self.step_buttons):
            done = self.draft.covers(_TRAITS[step]) if step in _TRAITS else step == DETAILS and bool(self._consent)
            each.setText(f"{'✓' if done else step + 1}  {self._names[step]}")
            each.setChecked(step == self.step)
            each.setEnabled(consented or step == DETAILS)
        self.back_button.setEnabled(self.step != DETAILS)
        self.next_button.setText(tr("Save") if self.step == REVIEW else tr("Next"))
        self.next_button.setEnabled(self.review.ready if self.step == REVIEW else consented)
        if self.step == REVIEW and self.review.ready:
            self.next_button.setFocus()

    def _saved(self, person: Person) -> None:
        self.forget()
        saved = tr("✓ Saved {id}. Samples held: {summary}.", id=person.id, summary=person.summary)
        self.notice.say("\n".join([saved, *person.cautions]), "warn" if person.cautions else "good")
        self.shell.poll()
