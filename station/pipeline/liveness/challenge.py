"""The prompts of a challenge, and whether a head's turns answer them. It sees no pixels and has no clock.

A recording can show every move, but cannot know when each will be asked for. So the holds between the prompts differ,
in a random order, and the answers must all come about equally long after their prompts.
"""

from collections.abc import Callable
from itertools import pairwise
from random import Random
from typing import NamedTuple

from station.domain.liveness import Turn
from station.domain.reasons import Reason


class Round(NamedTuple):
    """In seconds: the `holds` before the prompts, and by how much the answers' delays may differ."""

    holds: tuple[float, ...]
    tolerance: float


# Whoever slips or hesitates in the quick round gets slower ones, which ask for less exactness.
ROUNDS = (Round((0.1, 0.5, 0.9), 0.35), Round((0.3, 1.1, 1.9), 0.7), Round((0.3, 1.5, 2.7), 1.1))
ANSWER_SECONDS = 6.0
# Nobody is a third of the way through a move sooner than this after being asked.
_LEAST_DELAY, _UNDER_WAY = 0.15, 1 / 3
# In distances between the eyes, as `depth.yaw` gives them. Between the two, a head is on its way.
AHEAD, TURNED = 0.07, 0.11


def pose_of(yaw: float) -> Turn | None:
    if abs(yaw) <= AHEAD:
        return Turn.AHEAD
    return None if abs(yaw) < TURNED else Turn.LEFT if yaw > 0 else Turn.RIGHT


class Challenge:
    """`turn` is what is asked for, and None until the first prompt. It ends `passed`, or with a `failure`."""

    def __init__(self, random: Random, at: float) -> None:
        """The head faces ahead at the moment `at`."""
        self.turn: Turn | None = None
        self.passed = False
        self.failure: Reason | None = None
        self._random, self._rounds = random, list(ROUNDS)
        self._yaw, self._prompt_at = 0.0, at
        self._since_asked: list[tuple[float, float]] = []
        self._start_round(at)

    def see(self, at: float, yaw: float, is_in_depth: Callable[[Turn], bool]) -> None:
        """`is_in_depth` is called only when the landmarks say that the head has turned to the side asked for."""
        self._yaw, pose = yaw, pose_of(yaw)
        if self._is_holding:
            self._hold(at, pose)
            return
        self._since_asked.append((at, yaw))
        if pose and pose is self.turn and (pose is Turn.AHEAD or is_in_depth(pose)):
            self._answered(at, pose)
        elif (is_late := self.unanswered_seconds(at) > ANSWER_SECONDS) and self.turn is not Turn.AHEAD:
            self.failure = Reason.NO_TURN
        elif is_late or pose not in (None, Turn.AHEAD, self._pose, self.turn):
            self._slipped(at)

    def prompt_if_due(self, at: float) -> None:
        if self._is_holding and at >= self._prompt_at:
            self.turn = self._next_turn()
            self._asked_at, self._since_asked = at, [(at, self._yaw)]

    def unanswered_seconds(self, at: float) -> float:
        return 0 if self._is_holding else at - self._asked_at

    @property
    def _is_holding(self) -> bool:
        return self._pose is (self.turn or Turn.AHEAD)

    def _start_round(self, at: float) -> None:
        holds, self._tolerance = self._rounds.pop(0)
        self._holds = self._random.sample(holds, len(holds))
        self._delays: list[float] = []
        self._sides_left = {Turn.LEFT, Turn.RIGHT}
        self._pose, self._asked_at, self._prompt_at = Turn.AHEAD, at, at + self._holds[0]

    def _hold(self, at: float, pose: Turn | None) -> None:
        if pose in (None, self._pose):
            self.prompt_if_due(at)
        elif self._delays or at - self._asked_at > ANSWER_SECONDS:
            self._slipped(at)
        else:
            # A round's first hold starts anew until the head has come to rest facing ahead.
            self._prompt_at = at + self._holds[0]

    def _next_turn(self) -> Turn:
        """Every round asks for both sides. A bent picture may pass for turned to one of them by a fluke."""
        is_pressing = len(self._sides_left) == len(self._holds) - len(self._delays)
        choices = self._sides_left if is_pressing else set(Turn) - {self._pose}
        turn = self._random.choice(sorted(choices))
        self._sides_left.discard(turn)
        return turn

    def _answered(self, at: float, pose: Turn) -> None:
        before, self._pose = self._pose, pose
        self._delays.append(self._set_off_at(1 if pose.side > before.side else -1) - self._asked_at)
        if min(self._delays) < _LEAST_DELAY or max(self._delays) - min(self._delays) > self._tolerance:
            self._slipped(at)
        elif len(self._delays) == len(self._holds):
            self.passed = True
        else:
            self._prompt_at = at + self._holds[len(self._delays)]

    def _set_off_at(self, direction: int) -> float:
        """When the move that has just ended got under way. It is timed between frames, so their rate matters little."""
        path = [(at, direction * yaw) for at, yaw in self._since_asked]
        start, end = min(place for _, place in path), path[-1][1]
        mark = start + _UNDER_WAY * (end - start)
        for (earlier, behind), (later, beyond) in reversed(list(pairwise(path))):
            if behind < mark <= beyond:
                return earlier + (later - earlier) * (mark - behind) / (beyond - behind)
        return self._asked_at

    def _slipped(self, at: float) -> None:
        if self._rounds:
            self.turn = Turn.AHEAD
            self._start_round(at)
        else:
            self.failure = Reason.OUT_OF_STEP
