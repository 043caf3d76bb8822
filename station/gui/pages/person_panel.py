"""One person's record, and what can be done with it."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QSize, Signal
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QFormLayout, QFrame, QGridLayout, QScrollArea

from station.desk import Desk
from station.domain.accounts import Permission
from station.domain.people import Person
from station.domain.traits import Trait
from station.errors import WaitError
from station.gui.pages import person_dialogs as dialogs
from station.gui.pages.person_words import facts, warnings
from station.gui.pages.samples_dialog import SamplesDialog
from station.gui.parts.basics import Notice, button, column, holder, label, menu_button, row
from station.gui.parts.dialogs import ask_to_admit, ask_to_lift
from station.gui.parts.pictures import Picture
from station.gui.previews import enrolled
from station.gui.shell import Shell
from station.support.arrays import Image
from station.support.language import tr


class PersonPanel(QFrame):
    add_samples = Signal(object)
    # The person, under their new id.
    id_changed = Signal(object)

    def __init__(self, shell: Shell) -> None:
        super().__init__()
        self.setObjectName("card")
        self.setFixedWidth(360)
        self._shell = shell
        self.person: Person | None = None
        self.name, self.about, self.notice = label(role="heading"), label(role="hint"), Notice()
        self._facts = QFormLayout(verticalSpacing=7, horizontalSpacing=12)
        self.pictures = {trait: Picture(trait.heading, QSize(100, 104), trait.heading) for trait in Trait}
        self._pictures = holder(row(*self.pictures.values()))
        self.edit_button = button(tr("Edit…"), self._asking(dialogs.ask_to_edit))
        self.add_button = button(tr("Add samples"), self._with_person(self.add_samples.emit))
        self.passage_button = button(tr("Sign in…"), self._with_person(self._sign_in_or_out))
        self.more_button = menu_button(tr("More"), {})
        self._fill_menu()
        grid = QGridLayout()
        for place, each in enumerate((self.edit_button, self.add_button, self.passage_button, self.more_button)):
            grid.addWidget(each, *divmod(place, 2))
            grid.setColumnStretch(place % 2, 1)
        self._buttons = holder(grid)
        # Long reasons and cautions may need more room than a small screen has.
        details = QScrollArea(widgetResizable=True)
        details.setAccessibleName(tr("Record"))
        details.setWidget(holder(column(self.notice, self._facts, None, spacing=12), "scrolled"))
        heading = column(self.name, self.about, spacing=2)
        self.setLayout(layout := column(heading, self._pictures, (details, 1), self._buttons, spacing=12))
        layout.setContentsMargins(14, 14, 14, 14)
        self.show_person(None)

    def _fill_menu(self) -> None:
        menu, shell = self.more_button.menu(), self._shell

        def action(text: str, chosen: Callable[[], object]) -> QAction:
            return menu.addAction(text, chosen)

        self.samples_action = action(tr("See the samples…"), self._asking(SamplesDialog))
        self.renew_action = action(tr("Renew consent…"), self._asking(dialogs.ask_to_renew))
        change_id = partial(dialogs.ask_to_change_id, done=self.id_changed.emit)
        self.change_id_action = action(tr("Change the id…"), self._asking(change_id))
        self.lift_action = action(tr("Lift the wait…"), self._with_person(lambda one: ask_to_lift(self, shell, one.id)))
        menu.addSeparator()
        self.revoke_action = action(tr("Revoke the pass…"), self._asking(dialogs.ask_to_revoke))
        self.bar_action = action(tr("Bar…"), self._asking(dialogs.ask_to_bar))
        self.unbar_action = action(tr("Lift the bar…"), self._asking(dialogs.ask_to_unbar))
        self.export_action = action(tr("Export data…"), self._asking(dialogs.ask_to_export))
        self.erase_action = action(tr("Erase…"), self._asking(dialogs.ask_to_erase))

    def _with_person(self, action: Callable[[Person], object]) -> Callable[[], object]:
        return lambda: self.person and action(self.person)

    def _asking(self, ask: Callable[[QFrame, Shell, Person], object]) -> Callable[[], object]:
        return self._with_person(lambda person: ask(self, self._shell, person))

    def show_person(self, person: Person | None) -> None:
        same = person and self.person and person.key == self.person.key
        self.person = person
        self.name.setText((person.name or person.id) if person else tr("Nobody is selected"))
        self.about.setText(f"{person.id}  ·  {person.kind.label}" if person else tr("Pick a row to see the record."))
        self._pictures.setVisible(bool(person and person.samples))
        self._buttons.setVisible(person is not None)
        while self._facts.rowCount():
            self._facts.removeRow(0)
        for name, fact in facts(person).items() if person else ():
            self._facts.addRow(label(name, "hint", wrap=False), label(fact))
        if not same:
            self._loaded({}, None)
        if person is None:
            return
        self._offer(person)

        def job(desk: Desk) -> tuple[dict[Trait, Image], WaitError | None] | None:
            # An arrow key held down passes many rows, and only the last is wanted.
            if person is not self.person:
                return None
            return enrolled(desk, person), desk.lockout(person)

        self._shell.front.submit(job, lambda found: self._loaded(*found) if found and person is self.person else None)

    def _offer(self, person: Person) -> None:
        """Operators are offered what a supervisor can approve, but not what takes an administrator."""
        may, barred = self._shell.may, bool(person.access.bar)
        self.add_button.setText(tr("Add samples") if person.samples else tr("Enroll"))
        self.add_button.setEnabled(not person.holds_pass)
        arriving = tr("Admit by hand…") if _takes_a_supervisor(person) else tr("Sign in…")
        self.passage_button.setText(tr("Sign out") if person.passage.on_site else arriving)
        self.passage_button.setEnabled(person.passage.on_site or not barred)
        for action, offered in (
            (self.samples_action, bool(person.samples)),
            (self.renew_action, person.consent.given and not person.holds_pass),
            (self.change_id_action, not person.holds_pass),
            (self.revoke_action, person.holds_pass and not person.revoked),
            (self.bar_action, may(Permission.BAR) and not barred),
            (self.unbar_action, may(Permission.BAR) and barred),
            (self.export_action, may(Permission.EXPORT)),
            (self.erase_action, may(Permission.ERASE)),
        ):
            action.setVisible(offered)

    def _loaded(self, crops: dict[Trait, Image], wait: WaitError | None) -> None:
        for trait, picture in self.pictures.items():
            picture.show_image(crops.get(trait))
        self.lift_action.setVisible(bool(wait))
        found = warnings(self.person) if self.person else []
        tone = "bad" if self.person and self.person.access.bar else "warn"
        self.notice.say("\n".join(filter(None, (*found, str(wait or "")))), tone)

    def _sign_in_or_out(self, person: Person) -> None:
        if person.passage.on_site:
            dialogs.sign_out(self._shell, person)
        elif _takes_a_supervisor(person):
            ask_to_admit(self, self._shell, person.id)
        else:
            dialogs.ask_to_sign_in(self, self._shell, person)


def _takes_a_supervisor(person: Person) -> bool:
    return bool(not person.is_only_registered or person.access.hindrance)
