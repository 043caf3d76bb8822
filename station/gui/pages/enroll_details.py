"""The first step of an enrolment: who it is, and their consent."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QWidget

from station.domain.names import clean_reason
from station.domain.passes import pass_consent_text
from station.domain.people import Kind, Person
from station.domain.settings import Settings
from station.domain.traits import Trait, eyes_of
from station.errors import StationError
from station.gui.pages.draft import reason_choice
from station.gui.parts.basics import Notice, button, card, choice, column, form, holder, label, line, row
from station.gui.parts.dialogs import LastDay, reading_box
from station.gui.parts.profile_form import ProfileForm
from station.gui.shell import Shell
from station.support.language import tr
from station.support.text import shown

_WIDEST = 1240


class DetailsStep(QWidget):
    """`known` is the record under the id that is typed, and `read` the settings whose consent text is shown."""

    registered = Signal(object)

    def __init__(self, shell: Shell) -> None:
        super().__init__()
        self._shell = shell
        self.known: Person | None = None
        self.read: Settings | None = None
        self._set_aside: dict[str, str] = {}
        self._number = ""
        self.person, self.name = line(tr("Id"), tr("A badge or staff number")), line(tr("Name"))
        self.profile, self.found, self.notice = ProfileForm(), Notice(), Notice()
        self.visitor_button = button(tr("Visitor for today"), self._number_visitor)
        self.as_pass = QCheckBox(tr("Issue a visitor's pass instead, and keep no face or eye"))
        self.until, self.consent_text = LastDay(), reading_box(tr("Consent text"))
        self.consent = QCheckBox(tr("The person has read this text and agrees"))
        self.register_button = button(tr("Register without samples"), self._register)
        eyes = {"": tr("Both can be captured"), "left": tr("Not the left eye"), "right": tr("Not the right eye")}
        self.eyes = choice(tr("Eyes"), eyes | {"left right": tr("Neither eye")})
        self.eyes_reason = reason_choice(tr("Why an eye cannot be captured"))
        self._eyes_hint = label(role="hint")
        self._eyes_row = holder(row(self.eyes, (self.eyes_reason, 1)))
        self._id_row = holder(row((self.person, 1), self.visitor_button))
        self._until_row = holder(form({tr("Consent until"): self.until}))
        self._lay_out()
        self.as_pass.toggled.connect(self._switch)
        self.person.textChanged.connect(self._look_up)
        self.person.returnPressed.connect(self.name.setFocus)
        self.name.returnPressed.connect(self.consent.setFocus)
        self.eyes.currentIndexChanged.connect(self.refresh)
        self.consent.toggled.connect(self.refresh)

    def _lay_out(self) -> None:
        self.profile.prepend({tr("Id"): self._id_row, tr("Name"): self.name})
        title = label(tr("Who is enrolling?"), "title")
        who = card(title, self.as_pass, self.profile, self.found, None, spacing=12, margin=20)
        self.consent_text.setMinimumHeight(70)
        consent = card(
            label(tr("Consent"), "title"),
            (self.consent_text, 1),
            self._until_row,
            self.consent,
            row((label(tr("Nothing is captured without it. If they decline:"), "hint"), 1), self.register_button),
            spacing=10,
            margin=20,
        )
        eyes = card(label(tr("Eyes"), "heading"), self._eyes_hint, self._eyes_row, margin=20)
        steps = row((who, 1), (column((consent, 1), eyes, spacing=12), 1), spacing=12)
        both = holder(column(self.notice, steps, spacing=12))
        both.setMaximumWidth(_WIDEST)
        self.setLayout(column(None, row(None, (both, 100), None, spacing=0), None))

    @property
    def fields(self) -> dict[str, str]:
        """Those of the record that are new or changed, for the desk."""
        name = self.name.text().strip()
        changed = name and not (self.known and name == self.known.name)
        return self.profile.profile() | ({"name": name} if changed else {})

    @property
    def text_read(self) -> str:
        """The consent text that is shown."""
        if not self.read:
            return ""
        return pass_consent_text(self.read) if self.as_pass.isChecked() else self.read.consent_text

    @property
    def exceptions(self) -> dict[Trait, str]:
        """Raises InputError if an eye is missing and no reason is given."""
        if self._has_face_camera_alone:
            earlier = self.known.exceptions if self.known and self.known.samples else {}
            return {eye: earlier.get(eye, tr("No iris camera")) for eye in eyes_of(Trait)}
        return {Trait(eye): clean_reason(self.eyes_reason.currentText()) for eye in self.eyes.currentData().split()}

    @property
    def _has_face_camera_alone(self) -> bool:
        """With no camera at all, every trait comes from files."""
        return self._shell.cameras.traits == (Trait.FACE,)

    def refresh(self) -> None:
        self._eyes_row.setVisible(not self._has_face_camera_alone)
        self.eyes_reason.setVisible(bool(self.eyes.currentData()))
        self._eyes_hint.setText(
            tr("This desk has no iris camera, so the eyes are skipped.")
            if self._has_face_camera_alone
            else tr("Is an eye missing or covered? Say so now, or the other is taken for it.")
        )
        self.register_button.setEnabled(not (self.known or self.consent.isChecked() or self.as_pass.isChecked()))
        if self._shell.state and not self.consent.isChecked():
            before, self.read = self.read, (settings := self._shell.state.settings)
            if not before or before.consent_text != settings.consent_text:
                self.consent_text.setPlainText(shown(self.text_read))
            if not (before and (self.person.text() or self.until.edited)):
                self.until.offer(settings.consent_days)

    def _switch(self, as_pass: bool) -> None:
        """A pass has a consent text of its own, so agreeing to the other one does not count."""
        self.person.clear()
        self.consent.setChecked(False)
        self.profile.rows.setRowVisible(self._id_row, not as_pass)
        self.profile.keep_to_a_pass(as_pass)
        self._until_row.setVisible(not as_pass)
        self.consent_text.setPlainText(shown(self.text_read))
        self.refresh()

    def clear(self) -> None:
        self.as_pass.setChecked(False)
        self.person.clear()
        self.name.clear()
        self.profile.show_person(None)
        self.consent.setChecked(False)
        self.eyes.setCurrentIndex(0)
        self.eyes_reason.setCurrentText(tr("Injury or medical condition"))
        self.notice.say()
        self.read, self._number = None, ""
        self.refresh()

    def _look_up(self, typed: str) -> None:
        def found(person: Person | None) -> None:
            if typed == self.person.text():
                self._show_known(person)

        self._show_known(None)
        if typed.strip() and self._shell.state:
            self._shell.front.submit(lambda desk: desk.find(typed), found, lambda _: found(None))

    def _show_known(self, person: Person | None) -> None:
        """What was typed for a new person comes back, since one id may be the beginning of another."""
        if person == self.known:
            return
        if not self.known:
            self._set_aside = self.fields
        self.known = person
        self.profile.show_person(person)
        if person:
            self.name.setText(person.name)
            self.found.say(_standing(person), "warn" if person.access.hindrance else "")
        else:
            typed, self._set_aside = self._set_aside, {}
            self.name.setText(typed.pop("name", ""))
            self.profile.type_in(typed)
            self.found.say()
        self.refresh()

    def _number_visitor(self) -> None:
        def numbered(number: str) -> None:
            self._number = number
            self.person.setText(number)
            self.profile.type_in({"kind": Kind.VISITOR})
            self.profile.limit_to_today()
            self.name.setFocus()

        if self._number:
            numbered(self._number)
        else:
            self._shell.front.submit(lambda desk: desk.records.visitor_number(), numbered, self.notice.say)

    def _register(self) -> None:
        def refused(error: StationError) -> None:
            self.notice.say(error)
            self.refresh()

        person_id, fields = self.person.text(), self.fields
        self.register_button.setEnabled(False)
        self._shell.front.submit(lambda desk: desk.records.register(person_id, **fields), self.registered.emit, refused)


def _standing(person: Person) -> str:
    if person.holds_pass:
        return tr("{who} is a pass, and takes no samples. Use another id.", who=person.who)
    found = (
        tr("{who} is enrolled already. New samples must match theirs, and are added.", who=person.who)
        if person.samples
        else tr("{who} is registered, and has no samples yet. Check that this is who stands here.", who=person.who)
    )
    return f"{found} {person.access.hindrance.words}" if person.access.hindrance else found
