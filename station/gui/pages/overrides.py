"""Asking a supervisor to set a check aside, for jobs that come later."""

from collections.abc import Callable
from dataclasses import dataclass

from PySide6.QtWidgets import QWidget

from station.desk import Approval, Desk
from station.domain.names import clean_reason
from station.domain.settings import ChallengeRule
from station.domain.traits import Trait
from station.gui.parts.basics import line
from station.gui.parts.dialogs import Question
from station.gui.shell import Shell
from station.support.language import tr


@dataclass(frozen=True)
class Override:
    """There is no `approval` if the supervisor is the one who is signed in."""

    reason: str
    approval: Approval | None


def ask_override(parent: QWidget, shell: Shell, title: str, text: str, given: Callable[[Override], object]) -> Question:
    reason = line(tr("Reason"))

    def prepare() -> Callable[[Desk], str]:
        typed = clean_reason(reason.text())
        return lambda _: typed

    def done(typed: str) -> None:
        given(Override(typed, question.approval))

    question = Question(
        parent, shell, title, text, tr("Approve"), prepare, done, {tr("Reason"): reason}, supervised=True
    )
    return question


def challenges_at(shell: Shell) -> bool:
    """Whether anybody may be asked to turn their head at this desk."""
    camera = shell.cameras.choice(Trait.FACE)
    can_be_live = camera and camera.source.can_be_live
    return bool(shell.state and can_be_live and shell.state.settings.challenge is not ChallengeRule.OFF)


def ask_to_waive(parent: QWidget, shell: Shell, given: Callable[[Override], object]) -> Question:
    text = tr(
        "This person will not be asked to turn their head. See for yourself that they stand at the camera, and hold "
        "up no picture. The supervisor and the reason are logged."
    )
    return ask_override(parent, shell, tr("Cannot turn their head"), text, given)
