"""This desk's name and direction, and the relays and systems that hear of its events."""

from collections.abc import Callable

from PySide6.QtWidgets import QWidget

from station.desk import Desk, Session
from station.desk.api import Status
from station.desk.doors.receiver import ReceiverMode, ReceiverState
from station.domain.site import Direction
from station.gui.parts import intake
from station.gui.parts.basics import Notice, button, card, choice, column, holder, label, line, row
from station.gui.parts.dialogs import Question, ReportDialog, reading_box
from station.gui.parts.table import Column, Count, Fetch, Table
from station.gui.shell import Shell
from station.support.language import tr

_MODES = {
    ReceiverMode.DOOR.value: tr("Door: only when somebody is let through"),
    ReceiverMode.FEED.value: tr("Feed: every event, with retries. Never for a relay"),
}


class DoorsTab(QWidget):
    def __init__(self, shell: Shell) -> None:
        super().__init__()
        self._shell = shell
        self._shown: tuple[str, Direction] | None = None
        self.name = line(tr("This desk's name"))
        self.direction = choice(tr("Direction"), {one.value: one.label for one in Direction})
        self.save_button, self.notice = button(tr("Save"), self._save), Notice()
        columns = (
            Column(tr("Name"), "", lambda one: one.name, 180),
            Column(tr("Kind"), "", lambda one: one.mode.label, 80),
            Column(tr("Sent to"), "", lambda one: one.target, 260),
            Column(tr("Last try"), "", lambda one: one.outcome),
        )
        if_empty = tr("This desk opens no door yet. Add the web address of a relay, or a program.")
        self.table = Table(shell, tr("Doors and feeds"), columns, self._query, lambda: if_empty, identity=_name_of)
        self.outcome = label(role="hint")
        self.test_button = button(tr("Test…"), lambda: self._test(self.table.record))
        self.remove_button = button(tr("Remove…"), lambda: self._remove(self.table.record))
        self.command_button = button(tr("Add program…"), self._add_command)
        self.webhook_button = button(tr("Add web address…"), self._add_webhook, "primary")
        self._lay_out()
        self.table.chosen.connect(self._chosen)
        self._chosen(None)

    def _lay_out(self) -> None:
        name, direction = (label(text, "hint", wrap=False) for text in (tr("Name"), tr("People go")))
        fields = row(name, (self.name, 1), direction, self.direction, self.save_button, None, spacing=12)
        about = tr("A door hears only of live matches and admissions at this desk. A feed hears of everything.")
        buttons = self.test_button, self.remove_button, self.command_button, self.webhook_button
        self.setLayout(
            column(
                card(label(tr("This desk"), "heading"), fields),
                row((label(about, "hint"), 1), *buttons),
                self.notice,
                (self.table, 1),
                self.outcome,
            )
        )

    def show_desk(self, state: Status) -> None:
        if self._shown != (state.desk, state.direction):
            self._shown = state.desk, state.direction
            self.name.setText(state.desk)
            self.direction.setCurrentIndex(self.direction.findData(state.direction.value))

    def enter(self) -> None:
        """What was typed and not saved is dropped."""
        self._shown = None
        self.notice.say()

    def _query(self) -> tuple[Count, Fetch]:
        return lambda desk: len(desk.doors.receivers()), lambda desk, part: desk.doors.receivers()[part.offset :]

    def _chosen(self, receiver: ReceiverState | None) -> None:
        for each in (self.test_button, self.remove_button):
            each.setEnabled(bool(receiver))
        self.outcome.setText(receiver.outcome if receiver else "")

    def _save(self) -> None:
        given = self.name.text(), self.direction.currentData()

        def save(desk: Desk) -> Session:
            desk.site.set_up(*given)
            return desk.session

        def saved(session: Session) -> None:
            self._shell.use(session)
            self.notice.say(tr("✓ Saved."), "good")
            self._shell.poll()

        self._shell.front.submit(save, saved, self.notice.say)

    def _add_webhook(self) -> None:
        name, mode = line(tr("Name"), tr("Turnstile")), choice(tr("Kind"), _MODES)
        address = line(tr("Address"), "http://192.168.1.30/relay/0?turn=on&timer=3")
        method = choice(tr("Request"), {"POST": tr("POST, with the event"), "GET": tr("GET, as most relays want")})
        user, password = line(tr("User"), tr("If it asks for one")), line(tr("Password"), secret=True)

        def prepare() -> Callable[[Desk], str]:
            given, get = (name.text(), address.text(), mode.currentData()), method.currentData() == "GET"
            account = {"user": user.text(), "password": password.text()}
            return lambda desk: desk.doors.add_webhook(*given, get=get, **account)

        def added(secret: str) -> None:
            text = tr(
                "A system that checks signatures needs this secret. A plain relay does not. It is shown only now."
            )
            ReportDialog(self, tr("Signing secret"), f"{text}\n\n{secret}")

        fields = {
            tr("Name"): name,
            tr("Kind"): mode,
            tr("Address"): address,
            tr("Request"): method,
            tr("User"): user,
            tr("Password"): password,
        }
        text = tr("For a relay, give the address that switches it on for a few seconds. Its manual has it.")
        Question(self, self._shell, tr("Add web address"), text, tr("Add"), prepare, added, fields)

    def _add_command(self) -> None:
        name, mode, program = line(tr("Name"), tr("Turnstile")), choice(tr("Kind"), _MODES), line(tr("Program"))
        arguments = reading_box(tr("Arguments"))
        arguments.setReadOnly(False)
        arguments.setPlaceholderText(tr("One to a line, without quotes"))
        arguments.setMaximumHeight(100)

        def browse() -> None:
            if chosen := intake.choose_file(self, tr("The program")):
                program.setText(str(chosen))

        def prepare() -> Callable[[Desk], None]:
            command = [program.text().strip(), *filter(None, arguments.toPlainText().splitlines())]
            given = name.text(), command, mode.currentData()
            return lambda desk: desk.doors.add_command(*given)

        fields = {
            tr("Name"): name,
            tr("Kind"): mode,
            tr("Program"): program,
            "": holder(row(button(tr("Choose a program…"), browse), None)),
            tr("Arguments"): arguments,
        }
        text = tr("It runs on this computer, gets the event on its input, and is stopped after a few seconds.")
        Question(self, self._shell, tr("Add program"), text, tr("Add"), prepare, fields=fields)

    def _test(self, receiver: ReceiverState) -> None:
        def start() -> None:
            self.notice.say(tr("Testing {name}…", name=receiver.name), "")
            passed = tr("✓ {name} took the test event.", name=receiver.name)
            self._shell.back.submit(
                lambda desk: desk.doors.test(receiver.name), lambda _: self.notice.say(passed, "good"), self.notice.say
            )

        is_door = receiver.mode is ReceiverMode.DOOR
        text = tr("This works the relay, so the door opens.") if is_door else tr("It is sent a test event.")
        title, logged = tr("Test {name}?", name=receiver.name), tr("The test is logged.")
        Question(self, self._shell, title, f"{text} {logged}", tr("Test"), start, danger=is_door)

    def _remove(self, receiver: ReceiverState) -> None:
        def remove(desk: Desk) -> None:
            desk.doors.remove(receiver.name)

        title, text = tr("Remove {name}?", name=receiver.name), tr("It is sent nothing further.")
        Question(self, self._shell, title, text, tr("Remove"), lambda: remove, danger=True)


def _name_of(receiver: ReceiverState) -> str:
    return receiver.name
