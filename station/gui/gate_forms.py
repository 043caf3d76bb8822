"""The forms of the first screen, and the one that joins a shared gallery."""

from collections.abc import Callable, Mapping

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFrame, QLineEdit, QWidget

from station.desk import Entrance
from station.errors import StationError
from station.gui.parts.basics import Notice, button, column, form, label, line, row
from station.support.language import tr


class Form(QFrame):
    def __init__(
        self,
        title: str,
        text: str,
        fields: Mapping[str, QWidget],
        action: tuple[str, Callable[[], None]],
        others: Mapping[str, Callable[[], None]],
    ) -> None:
        super().__init__()
        self.fields, self.notice, self.text = fields, Notice(), label(text, "hint")
        self.submit_button = button(*action, "primary")
        self.other_buttons = [button(*other) for other in others.items()]
        buttons = row(*self.other_buttons, None, self.submit_button)
        self.setLayout(column(label(title, "title"), self.text, form(fields), self.notice, buttons, spacing=14))
        for field in fields.values():
            if isinstance(field, QLineEdit):
                field.returnPressed.connect(self.submit_button.click)


class JoinForm(Form):
    # The entrance of a shared gallery, or of this computer's own.
    chosen = Signal(object)

    def __init__(self, back: Callable[[], None]) -> None:
        self.url = line(tr("Gallery's URL"), "postgresql://station@server.example/station")
        self.desk = line(tr("This desk's name"), tr("North door"))
        super().__init__(
            tr("Join a shared gallery"),
            tr(
                "Several desks can share a gallery on a PostgreSQL server. The database's password is not typed here: "
                "it belongs in this computer's PostgreSQL password file. Give this desk a name that no other has, as "
                "each name has its own doors."
            ),
            {tr("Gallery's URL"): self.url, tr("This desk's name"): self.desk},
            (tr("Connect"), self._connect),
            {tr("Back"): back, tr("Use this computer's own gallery"): self._leave},
        )

    def start_from(self, entrance: Entrance) -> None:
        self.url.setText(str(entrance.path) if entrance.shared else "")
        self.desk.setText(entrance.given_name or "")
        self.other_buttons[-1].setVisible(entrance.shared)

    def _connect(self) -> None:
        self._choose(lambda: Entrance.at_server(self.url.text(), self.desk.text()))

    def _leave(self) -> None:
        self._choose(Entrance.leave_server)

    def _choose(self, entrance: Callable[[], Entrance]) -> None:
        try:
            self.chosen.emit(entrance())
        except StationError as error:
            self.notice.say(error)
