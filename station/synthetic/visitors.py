"""Drawn people in motion before a face camera: in person, as a photograph that is held up, or as a replay."""

from collections.abc import Callable, Iterator
from enum import StrEnum
from functools import cache
from typing import Protocol

import cv2
import numpy as np

from station.capture.feed import Frame
from station.domain.liveness import Turn
from station.domain.sources import Source
from station.pipeline.geometry import moved, similarity, warp
from station.pipeline.session import Guidance
from station.support.arrays import Array, Image
from station.synthetic.faces import MIDDLE, SIZE, draw_face
from station.synthetic.turning import turned_head, turned_sheet

FRAME = (480, 360)
# In degrees. Pictures are made for every so many, and kept.
TURN_ANGLE, _ANGLE_STEP = 30, 2
# A human pace, in seconds: the mean and deviation of the time to react, and the time that a move then takes.
REACTION, MOVE_SECONDS = (0.35, 0.05), 0.4
# A replay makes every move, and stays so long with each.
LOOP, LOOP_PAUSE = (Turn.AHEAD, Turn.LEFT, Turn.AHEAD, Turn.RIGHT, Turn.LEFT, Turn.RIGHT), 1.2
# How far a photograph is slid for each degree that it is tilted, and how far anybody sways, as shares of the frame.
_SLIDE, _SWAY = 0.002, 0.008
_NOISE_LEVELS, _NOISE_SHIFTS = 6, 4096


class Act(StrEnum):
    LIVE = "live"
    PHOTOGRAPH = "photograph"
    REPLAY = "replay"


class Neck:
    """The angle of a head that follows prompts at a human pace. Times are in seconds, and never go back.

    It starts `askew`, and turns to `reach`, both in degrees. Each move goes too far by the share `overshoot` at first.
    """

    def __init__(
        self,
        random: np.random.Generator,
        reaction: tuple[float, float] = REACTION,
        reach: float = TURN_ANGLE,
        overshoot: float = 0,
        askew: float = 0,
    ) -> None:
        self._random, self._reaction, self._turn = random, reaction, Turn.AHEAD
        self._reach, self._overshoot = reach, overshoot
        self._settled = self._aim = askew
        # When each move starts, and by how many degrees it turns the head.
        self._moves: list[tuple[float, float]] = []

    def notice(self, turn: Turn | None, at: float) -> None:
        if (turn := turn or Turn.AHEAD) is not self._turn:
            self.move(at + self._random.normal(*self._reaction), turn.side * self._reach - self._aim)
            self._turn = turn

    def move(self, at: float, degrees: float) -> None:
        excess = self._overshoot * degrees
        self._moves += [(at, degrees + excess), (at + MOVE_SECONDS, -excess)]
        self._aim += degrees

    def angle(self, at: float) -> float:
        while self._moves and self._moves[0][0] + MOVE_SECONDS < at:
            self._settled += self._moves.pop(0)[1]
        return self._settled + sum(degrees * _eased(at - start) for start, degrees in self._moves)


def looped_angle(at: float, loop: tuple[Turn, ...] = LOOP, pause: float = LOOP_PAUSE) -> float:
    place, since = divmod(at, pause)
    before, now = (loop[int(step) % len(loop)].side for step in (place - 1, place))
    return TURN_ANGLE * (before + (now - before) * _eased(since))


def _eased(seconds: float) -> float:
    """How much of a move is made after so long, on the path of least jerk that limbs take."""
    share = min(1, max(0, seconds / MOVE_SECONDS))
    return share**3 * (10 - 15 * share + 6 * share**2)


class Visitor:
    """An upright picture with five landmarks, set in motion. Tell it each prompt, and ask it for each frame."""

    def __init__(self, picture: Image, landmarks: Array, act: Act = Act.LIVE, seed: int | None = None) -> None:
        self._act, self._random = act, np.random.default_rng(seed)
        self.neck, self._phase = Neck(self._random), self._random.uniform(0, len(LOOP) * LOOP_PAUSE)
        turned = turned_sheet if act is Act.PHOTOGRAPH else turned_head
        self._turned = cache(lambda angle: turned(picture, landmarks, angle))
        self._noise = self._random.integers(0, _NOISE_LEVELS, picture.size + _NOISE_SHIFTS, np.uint8)

    @classmethod
    def drawn(cls, number: int, act: Act = Act.LIVE, seed: int | None = None) -> Visitor:
        """The drawn person with this number, as a 480×360 camera sees them."""
        portrait = draw_face(number)
        picture = portrait.picture.clip(0, 255).astype(np.uint8)
        if act is Act.PHOTOGRAPH:
            cv2.rectangle(picture, (0, 0), (SIZE - 1, SIZE - 1), (245, 245, 240), 14)
        scale, border = (1, cv2.BORDER_CONSTANT) if act is Act.PHOTOGRAPH else (FRAME[1] / SIZE, cv2.BORDER_REPLICATE)
        matrix = similarity((MIDDLE, MIDDLE), (FRAME[0] / 2, FRAME[1] / 2), scale)
        return cls(warp(picture, matrix, FRAME, border), moved(portrait.landmarks, matrix), act, seed)

    def notice(self, turn: Turn | None, at: float) -> None:
        self.neck.notice(turn, at)

    def picture(self, at: float) -> Image:
        angle = looped_angle(at + self._phase) if self._act is Act.REPLAY else self.neck.angle(at)
        turned = self._turned(_ANGLE_STEP * round(angle / _ANGLE_STEP))
        height, width = turned.shape[:2]
        slide = _SLIDE * angle if self._act is Act.PHOTOGRAPH else 0
        sway = np.sin(np.array([1.3, 0.9, 0.7]) * (at + self._phase))
        place = (width * (0.5 + slide + _SWAY * sway[0]), height * (0.5 + _SWAY * sway[1]))
        swayed = warp(turned, similarity((width / 2, height / 2), place, 1, sway[2]), (width, height))
        shift = self._random.integers(_NOISE_SHIFTS)
        return cv2.add(swayed, self._noise[shift : shift + swayed.size].reshape(swayed.shape))


class Subject(Protocol):
    def notice(self, turn: Turn | None, at: float) -> None: ...

    def picture(self, at: float) -> Image: ...


def filmed(
    visitor: Subject, offer: Callable[[Frame], Guidance], rate: float = 15, start: float = 0, seconds: float = 30
) -> Iterator[tuple[Frame, Guidance]]:
    """Offer a visitor's frames to a capture session on a virtual clock, and show the visitor each prompt."""
    for number in range(round(start * rate), round((start + seconds) * rate)):
        frame = Frame(visitor.picture(number / rate), number, number / rate, Source.DRAWINGS)
        guidance = offer(frame)
        visitor.notice(guidance.turn, frame.at)
        yield frame, guidance
