"""One person's record, and what can be done with it."""

from collections.abc import Callable
from itertools import zip_longest

from PySide6.QtCore import QSize, Signal
from PySide6.QtWidgets import QCheckBox, QFormLayout, QFrame, QGridLayout, QScrollArea

from station.desk import Desk
from station.domain.accounts import Permission
from station.domain.people import Person
from station.domain.traits import Trait
from station.errors import ConsentError, WaitError
from station.gui.parts import intake
from station.gui.parts.basics import Notice, button, column, holder, label, line, row
from station.gui.parts.dialogs import (
    LastDay,
    Question,
    ask_to_admit,
    ask_to_lift,
    consent_to,
    erasure_warning,
    reading_box,
)
from station.gui.parts.pictures import Picture
from station.gui.previews import enrolled
from station.gui.shell import Shell
from station.support import clock
from station.support.arrays import Image
from station.support.language import tr

_FACTS = 7


class PersonPanel(QFrame):
    add_samples = Signal(object)

    def __init__(self, shell: Shell) -> None:
        super().__init__()
        self.setObjectName("card")
        self.setFixedWidth(360)
        self._shell = shell
        self.person: Person | None = None
        self.name, self.notice, facts = label(role="heading"), Notice(), QFormLayout(verticalSpacing=7)
        self._facts = [(label(role="hint", wrap=False), label()) for _ in range(_FACTS)]
        for pair in self._facts:
            facts.addRow(*pair)
        self.pictures = {trait: Picture(trait.heading, QSize(100, 104), trait.heading) for trait in Trait}
        self.rename_button = button(tr("Edit name…"), self._with_person(self._rename))
        self.add_button = button(tr("Add samples"), self._with_person(self.add_samples.emit))
        self.renew_button = button(tr("Renew consent…"), self._with_person(self._renew))
        self.export_button = button(tr("Export data…"), self._with_person(self._export))
        self.lift_button = button(tr("Lift the wait…"), self._with_person(lambda one: ask_to_lift(self, shell, one.id)))
        self.admit_button = button(
            tr("Admit by hand…"), self._with_person(lambda one: ask_to_admit(self, shell, one.id))
        )
        self.erase_button = button(tr("Erase…"), self._with_person(self._erase), "danger")
        self._buttons = {
            **dict.fromkeys((self.rename_button, self.add_button, self.renew_button), Permission.ENROLL),
            self.export_button: Permission.EXPORT,
            **dict.fromkeys((self.lift_button, self.admit_button), Permission.OVERRIDE),
            self.erase_button: Permission.ERASE,
        }
        grid = QGridLayout()
        for place, each in enumerate(self._buttons):
            grid.addWidget(each, *divmod(place, 2))
        # Long reasons and cautions may need more room than a small screen has.
        details = QScrollArea(widgetResizable=True)
        details.setAccessibleName(tr("Record"))
        details.setWidget(holder(column(self.notice, facts, None, spacing=12), "scrolled"))
        self.setLayout(layout := column(self.name, row(*self.pictures.values()), (details, 1), grid, spacing=12))
        layout.setContentsMargins(14, 14, 14, 14)
        self.show_person(None)

    def _with_person(self, action: Callable[[Person], object]) -> Callable[[], object]:
        return lambda: self.person and action(self.person)

    def show_person(self, person: Person | None) -> None:
        same = person and self.person and person.key == self.person.key
        self.person = person
        for each, permission in self._buttons.items():
            each.setEnabled(person is not None)
            each.setVisible(self._shell.may(permission))
        self.name.setText((person.name or person.id) if person else tr("Nobody is selected"))
        facts = _facts(person).items() if person else [(tr("Pick a row to see the record."), "")]
        for (name, value), fact in zip_longest(self._facts, facts):
            name.setText(fact[0] if fact else "")
            value.setText(fact[1] if fact else "")
        if not same:
            self._loaded({}, None)
        if person is None:
            return

        def job(desk: Desk) -> tuple[dict[Trait, Image], WaitError | None] | None:

            # An arrow key held down passes many rows, and only the last is wanted.
            if person is not self.person:
                return None
            return enrolled(desk, person), desk.lockout(person)

        self._shell.front.submit(job, lambda found: self._loaded(*found) if found and person is self.person else None)

    def _loaded(self, crops: dict[Trait, Image], wait: WaitError | None) -> None:
        for trait, picture in self.pictures.items():
            picture.show_image(crops.get(trait))
        self.lift_button.setEnabled(bool(wait))
        if self.person and self.person.consent.expired:
            self.notice.say(tr("Consent has ended, so this person does not match. Renew it, or erase them."))
        else:
            self.notice.say(wait or next(iter(self.person.cautions if self.person else ()), ""))

    def _rename(self, person: Person) -> None:
        name = line(tr("Name"))
        name.setText(person.name)

        def prepare() -> Callable[[Desk], Person]:
            typed = name.text()
            return lambda desk: desk.rename(person.id, typed)

        text = tr("The name of {id}.", id=person.id)
        Question(self, self._shell, tr("Edit name"), text, tr("Save"), prepare, fields={tr("Name"): name})

    def _renew(self, person: Person) -> None:
        assert self._shell.state
        settings = self._shell.state.settings
        until, agreed = LastDay(), QCheckBox(tr("The person has read this text and agrees"))
        until.offer(settings.consent_days)

        def prepare() -> Callable[[Desk], Person]:
            if not agreed.isChecked():
                raise ConsentError(tr("Ask the person, and tick the box if they agree."))
            day = until.day
            return lambda desk: desk.renew_consent(person.id, consent_to(settings, day, desk))

        fields = {tr("Text"): reading_box(tr("Consent text"), settings.consent_text), tr("Until"): until, "": agreed}
        text = tr("A new consent from {who}.", who=person.name or person.id)
        Question(self, self._shell, tr("Renew consent"), text, tr("Renew"), prepare, fields=fields)

    def _export(self, person: Person) -> None:
        if path := intake.choose_target(self, tr("Export a person's data"), "person.zip"):
            done = tr("Wrote {path}. It is not encrypted: hand it over, and delete it.", path=path)
            self._shell.front.submit(
                lambda desk: desk.admin.export_person(person.id, path), lambda _: self._shell.said.emit(done, "good")
            )

    def _erase(self, person: Person) -> None:
        text = tr("This removes the name, images, templates and attempts of {who}.", who=person.who)
        Question(
            self,
            self._shell,
            tr("Erase this person?"),
            f"{text} {erasure_warning()}",
            tr("Erase"),
            lambda: lambda desk: desk.erase(person.id),
            lambda _: self._shell.said.emit(tr("The person is erased."), "good"),
            danger=True,
        )


def _facts(person: Person) -> dict[str, str]:
    consent = person.consent
    return {
        tr("Id"): person.id,
        tr("Enrolled"): clock.local(person.enrolled_at),
        tr("Samples"): person.summary,
        tr("Exceptions"): "; ".join(f"{trait.label}: {why}" for trait, why in person.exceptions.items()) or tr("none"),
        tr("Consent"): tr("until {day}", day=consent.until),
        tr("Given"): tr("{time}, to {account}", time=clock.local(consent.at), account=consent.by),
        tr("Text version"): consent.version,
    }
