"""Whether a visitor proved to be a live head, and not a picture of one."""

from enum import StrEnum

from station.support.language import tr


class Liveness(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    NOT_CHECKED = "not checked"


class Turn(StrEnum):
    """What a challenge asks for, in the visitor's own directions. On a mirrored preview, left is on the left."""

    LEFT = "left"
    RIGHT = "right"
    AHEAD = "ahead"

    @property
    def side(self) -> int:
        """Which way the nose points in the camera's own picture: 1 to its right, and -1 to its left."""
        return {Turn.LEFT: 1, Turn.AHEAD: 0, Turn.RIGHT: -1}[self]

    @property
    def instruction(self) -> str:
        return {
            Turn.LEFT: tr("Turn your head to your left, and hold"),
            Turn.RIGHT: tr("Turn your head to your right, and hold"),
            Turn.AHEAD: tr("Face straight ahead, and hold"),
        }[self]
