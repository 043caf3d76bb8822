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
ANSWER_SECONDS = 4.0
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
        self._pose = Turn.AHEAD
        self._asked_at = at
        self._since_asked: list[tuple[float, float]] = []
        self._start_round(at)

    def see(self, at: float, yaw: float, is_in_depth: Callable[[Turn], bool]) -> None:
        """`is_in_depth` is called only when the landmarks say that the head has turned to the side asked for."""
        pose = pose_of(yaw)
        if self._pose is (self.turn or Turn.AHEAD) and self._holds:
            self._hold(at, yaw, pose)
            return
        self._since_asked.append((at, yaw))
        if pose is self.turn and (pose is Turn.AHEAD or (pose and is_in_depth(pose))):
            self._answered(at)
        elif at - self._asked_at > ANSWER_SECONDS:
            self.failure = Reason.NO_TURN
        elif self._holds and pose not in (None, Turn.AHEAD, self._pose, self.turn):
            self._slipped(at)

    def _start_round(self, at: float) -> None:
        holds, self._tolerance = self._rounds.pop(0)
        self._holds = self._random.sample(holds, len(holds))
        self._delays: list[float] = []
        self._sides_left = {Turn.LEFT, Turn.RIGHT}
        self._prompt_at = at + self._holds[0]

    def _hold(self, at: float, yaw: float, pose: Turn | None) -> None:
        if pose not in (None, self._pose):
            self._slipped(at)
        elif at >= self._prompt_at:
            self.turn = self._next_turn()
            self._asked_at, self._since_asked = at, [(at, yaw)]

    def _next_turn(self) -> Turn:
        """Every round asks for both sides. A bent picture may pass for turned to one of them by a fluke."""
        is_pressing = len(self._sides_left) == len(self._holds) - len(self._delays)
        choices = self._sides_left if is_pressing else set(Turn) - {self._pose}
        turn = self._random.choice(sorted(choices))
        self._sides_left.discard(turn)
        return turn

    def _answered(self, at: float) -> None:
        assert self.turn is not None
        before, self._pose = self._pose, self.turn
        if not self._holds:
            self._start_round(at)
            return
        self._delays.append(self._set_off_at(1 if self._pose.side > before.side else -1) - self._asked_at)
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
        """The next round starts once the head faces ahead again. Until then there are no holds."""
        if not self._rounds:
            self.failure = Reason.OUT_OF_STEP
        self.turn, self._asked_at, self._holds = Turn.AHEAD, at, []
