"""What can be done by hand about a visit that let nobody through."""

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QPushButton, QWidget

from station.domain.people import Person
from station.domain.site import Direction
from station.gui.pages import wordings
from station.gui.parts.basics import button
from station.gui.parts.dialogs import Question, ask_to_admit, ask_to_lift
from station.gui.shell import Shell
from station.support.language import tr


class Remedies(QObject):
    """An operator is offered them all. Their dialogs ask for a supervisor where it takes one."""

    # With the wording that takes the place of the visit's.
    applied = Signal(object)

    def __init__(self, shell: Shell, page: QWidget) -> None:
        super().__init__(page)
        self._shell, self._page = shell, page
        self._person: Person | None = None
        self.admit_button = button(tr("Admit by hand…"), self._admit)
        self.lift_button = button(tr("Lift the wait…"), self._lift)
        self.sign_button = button(tr("Sign in by hand"), self._sign, "primary")
        self.buttons = (self.lift_button, self.admit_button, self.sign_button)

    def offer(self, person: Person | None = None, *wanted: QPushButton) -> None:
        """Those of the `wanted` that the desk would allow for this person."""
        self._person = person
        allowed = {
            self.lift_button: True,
            self.admit_button: person and not person.access.bar,
            self.sign_button: person and (self.leaving(person) or not person.access.hindrance),
        }
        for each in self.buttons:
            each.setVisible(each in wanted and bool(allowed[each]))
        self.sign_button.setText(tr("Sign out by hand") if person and self.leaving(person) else tr("Sign in by hand"))

    def leaving(self, person: Person) -> bool:
        return bool(self._shell.state and person.passage.next_at(self._shell.state.direction) is Direction.OUT)

    def _admit(self) -> None:
        if person := self._person:
            ask_to_admit(self._page, self._shell, person.id)
            self._once_confirmed(wordings.by_hand(tr("Admitted"), self.leaving(person), opens=True))

    def _lift(self) -> None:
        ask_to_lift(self._page, self._shell, self._person.id if self._person else None)
        self._once_confirmed(wordings.of_wait(0))

    def _once_confirmed(self, wording: wordings.Wording) -> None:
        self._page.findChildren(Question)[-1].accepted.connect(lambda: self.applied.emit(wording))

    def _sign(self) -> None:
        if not (person := self._person):
            return
        leaving = self.leaving(person)
        wording = wordings.by_hand(tr("Signed out") if leaving else tr("Signed in"), leaving, opens=not leaving)

        def done(outcome: wordings.Wording) -> None:
            if person is self._person:
                self.applied.emit(outcome)
            self._shell.poll()

        # At once, so that a double click signs nobody in twice.
        self.sign_button.hide()
        self._shell.front.submit(
            lambda desk: (desk.site.sign_out if leaving else desk.site.sign_in)(person.id),
            lambda _: done(wording),
            lambda error: done(wordings.of_refusal(error)),
        )
