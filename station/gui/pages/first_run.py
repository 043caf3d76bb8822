"""The checklist that leads an administrator from an empty gallery to a working desk."""

from enum import Enum, auto
from functools import partial

from PySide6.QtCore import Qt, Signal

from station.desk import Desk
from station.domain.accounts import Permission
from station.domain.listings import Excerpt
from station.errors import StationError
from station.gui.pages.page import Page
from station.gui.parts.basics import Notice, button, card, column, holder, label, row
from station.gui.shell import Shell
from station.support.language import tr

# This computer's preference: for each gallery that was seen empty, whether its checklist is still wanted.
_WANTED = "first run"


class SetUpStep(Enum):
    CAMERAS = auto()
    OPERATOR = auto()
    BACKUP = auto()
    ENROLMENT = auto()


def _words() -> dict[SetUpStep, tuple[str, str, str]]:
    """Each step's heading, its explanation and its button."""
    return {
        SetUpStep.CAMERAS: (
            tr("Choose the cameras"),
            tr("A webcam for the face and, if you have one, an infrared camera for the eyes. Check each picture."),
            tr("Open Cameras"),
        ),
        SetUpStep.OPERATOR: (
            tr("Add an operator"),
            tr("Whoever works the desk needs an account of their own, which cannot erase people or change settings."),
            tr("Open Accounts"),
        ),
        SetUpStep.BACKUP: (
            tr("Set up backups"),
            tr("Choose a folder on another drive. If this computer is lost, only a backup brings the gallery back."),
            tr("Open Settings"),
        ),
        SetUpStep.ENROLMENT: (
            tr("Enroll the first person"),
            tr("Try it on yourself, and then verify. A staff list can be imported under People."),
            tr("Open Enroll"),
        ),
    }


class FirstRunPage(Page):
    step_wanted = Signal(object)
    # Whether the page belongs on the rail.
    offered = Signal(bool)

    def __init__(self, shell: Shell) -> None:
        super().__init__(shell, tr("Get started"), "start")
        self.done: set[SetUpStep] = set()
        self.marks, self.buttons, cards = {step: Notice() for step in SetUpStep}, {}, []
        for step, (heading, about, action) in _words().items():
            self.marks[step].setFixedSize(40, 40)
            self.marks[step].setAlignment(Qt.AlignmentFlag.AlignCenter)
            self.buttons[step] = button(action, partial(self.step_wanted.emit, step))
            self.buttons[step].setFixedWidth(150)
            words = column(label(heading, "heading"), label(about, "hint"), spacing=2)
            cards.append(card(row(self.marks[step], (words, 1), self.buttons[step], spacing=16)))
        self.summary = label()
        self.put_away_button = button(tr("Put this list away"), self._put_away)
        steps = holder(column(self.summary, *cards, row(None, self.put_away_button), spacing=12))
        steps.setMaximumWidth(940)
        self.fill(label(self.title, "title"), steps, None)
        shell.signed_in.connect(self._consider)

    def refresh(self) -> None:
        if self.shell.may(Permission.CONFIGURE):
            self.shell.front.submit(_done_in_gallery, self._tick)

    def forget(self) -> None:
        self.offered.emit(False)

    def _consider(self) -> None:
        """A gallery that had people in it from the first is established, and gets no list."""
        if not (state := self.shell.state) or not self.shell.may(Permission.CONFIGURE):
            return
        known = self._wanted().get(self.shell.gallery_place)
        if known is None and not state.people:
            self._remember(known := True)
        if known:
            self.offered.emit(True)

    def _wanted(self) -> dict[str, bool]:
        wanted = self.shell.preferences.get(_WANTED)
        return wanted if isinstance(wanted, dict) else {}

    def _remember(self, wanted: bool) -> None:
        try:
            self.shell.preferences.set(_WANTED, self._wanted() | {self.shell.gallery_place: wanted})
        except StationError, OSError:
            self.shell.said.emit(tr("This computer's preferences cannot be saved. Check its disk."), "warn")

    def _put_away(self) -> None:
        self._remember(False)
        self.offered.emit(False)

    def _tick(self, done: set[SetUpStep]) -> None:
        self.done = done | ({SetUpStep.CAMERAS} if self.shell.cameras.traits else set())
        left = [step for step in SetUpStep if step not in self.done]
        for number, step in enumerate(SetUpStep, 1):
            self.marks[step].say(*((number, "") if step in left else ("✓", "good")))
            self.marks[step].setAccessibleName(tr("To do") if step in left else tr("Done"))
            self.buttons[step].setObjectName("primary" if step in left[:1] else "")
            self.buttons[step].style().polish(self.buttons[step])
        if left:
            text = tr(
                "Steps done: {done} of {all}. Each ticks itself. Come back to this page for the next one.",
                done=len(self.done),
                all=len(SetUpStep),
            )
        else:
            text = tr("The desk is ready. This list will not be shown again.")
            self._remember(False)
        self.summary.setText(text)


def _done_in_gallery(desk: Desk) -> set[SetUpStep]:
    backups = desk.backups.state()
    done = {
        SetUpStep.OPERATOR: any(not account.may(Permission.CONFIGURE) for account in desk.admin.accounts()),
        SetUpStep.BACKUP: bool(backups.folder or backups.last),
        # Those who are only registered have no traits, and so come last.
        SetUpStep.ENROLMENT: any(one.samples for one in desk.people(excerpt=Excerpt("traits", True, limit=1))),
    }
    return {step for step, is_done in done.items() if is_done}
