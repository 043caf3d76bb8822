"""What stays in view on Verify from one visit to the next: the last arrivals, and how this desk is run."""

from functools import partial

from PySide6.QtWidgets import QCheckBox, QWidget

from station.domain.settings import ChallengeRule
from station.errors import StationError
from station.gui.pages.arrivals import ArrivalStrip, last_arrivals
from station.gui.parts.basics import Notice, column, row
from station.gui.shell import Shell
from station.support.language import tr


class DeskStrip(QWidget):
    """This computer remembers its two switches. The page finds a place for the `caution`."""

    def __init__(self, shell: Shell) -> None:
        super().__init__()
        self._shell = shell
        self.arrivals, self.caution = ArrivalStrip(), Notice()
        self.hands_free, self.visitor_window = QCheckBox(tr("Hands-free")), QCheckBox(tr("Visitor's window"))
        self.hands_free.setToolTip(tr("Identify whoever steps up to the face camera"))
        self.visitor_window.setToolTip(tr("A second window, with the camera, the prompts and the result"))
        for name, switch in (("hands-free", self.hands_free), ("visitor's window", self.visitor_window)):
            switch.setChecked(bool(shell.preferences.get(name)))
            switch.toggled.connect(partial(shell.preferences.set, name))
        self.setLayout(row((self.arrivals, 1), column(self.hands_free, self.visitor_window, spacing=4)))

    def refresh(self) -> None:
        if state := self._shell.state:
            cautions = {
                ChallengeRule.OFF: tr("Liveness is off: nobody turns their head, so a photograph can pass."),
                ChallengeRule.WITHOUT_IRIS: tr("Liveness is limited: whoever shows an iris does not turn their head."),
            }
            self.caution.say(cautions.get(state.settings.challenge, ""))
            self._shell.front.submit(last_arrivals, self.arrivals.show_attempts)

    def forget(self) -> None:
        self.arrivals.show_attempts([])

    def end_hands_free(self, error: StationError) -> None:
        self.hands_free.setChecked(False)
        self._shell.complain(error)
