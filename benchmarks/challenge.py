"""How soon drawn people are through the challenge, and how often a looped recording of one passes it.

    python benchmarks/challenge.py [--models DIR] [--pack PACK] [--replays 1000]

Both go through the capture session on a virtual clock, as do people with awkward habits. Other recordings, and slower
people, are then tried on the challenge's rules alone, without pictures.
"""

import argparse
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from random import Random

import numpy as np

from station.desk.engine import Engine
from station.domain.liveness import Liveness, Turn
from station.domain.traits import Trait
from station.pipeline.liveness.challenge import TURNED, Challenge
from station.pipeline.liveness.depth import turn_between
from station.pipeline.liveness.track import FRONTAL
from station.pipeline.session import CaptureSession
from station.runtime.model_files import ModelFiles
from station.support.arrays import Image
from station.synthetic.visitors import LOOP, LOOP_PAUSE, TURN_ANGLE, Act, Neck, Subject, Visitor, filmed, looped_angle

PEOPLE, WITH_A_HABIT = range(101, 141), 20
LOOPS = (LOOP, (Turn.AHEAD, Turn.LEFT, Turn.AHEAD, Turn.RIGHT), (Turn.LEFT, Turn.RIGHT))
PAUSES = (0.5, 0.7, 0.9, 1.1, 1.3, 1.6, 2, 2.5, 3)
# The mean and deviation of the time to react, in seconds.
SLOWER = ((0.45, 0.12), (0.8, 0.25), (1.2, 0.4))
SLOWEST_RATE, LONGEST_SECONDS, TRIES, FILMS = 10, 60, 1000, 20


class Glancing(Neck):
    """Looks round at somebody once, as far as a profile, for a second and a half."""

    def __init__(self, random: np.random.Generator) -> None:
        super().__init__(random)
        self._glance_at, self._glance_to = random.uniform(0.5, 2), random.choice((-80, 80))

    def angle(self, at: float) -> float:
        away = np.interp(at - self._glance_at, (0, 0.4, 1.9, 2.3), (0, 1, 1, 0))
        return float((1 - away) * super().angle(at) + away * self._glance_to)


class Askew(Neck):
    """Starts turned to one side, and so may turn too little to it. Goes further once there was time to be told to."""

    def __init__(self, random: np.random.Generator) -> None:
        super().__init__(random, askew=random.choice((-18, 18)))
        self._further_at = np.inf

    def notice(self, turn: Turn | None, at: float) -> None:
        if turn and turn is not self._turn:
            self._further_at = at + 2.5
        super().notice(turn, at)
        if at > self._further_at:
            self._further_at = np.inf
            self.move(at, 15 * self._turn.side)


HABITS: dict[str, Callable[[np.random.Generator], Neck]] = {
    "are slow": partial(Neck, reaction=(0.8, 0.25)),
    "turn to a profile": partial(Neck, reach=75),
    "overshoot by half": partial(Neck, overshoot=0.5),
    "start askew": Askew,
    "glance away": Glancing,
}


class Recording:
    """One loop of a drawn person who makes every move, filmed once and played again and again."""

    def __init__(self, number: int) -> None:
        visitor, count = Visitor.drawn(number, Act.REPLAY, seed=0), round(len(LOOP) * LOOP_PAUSE * SLOWEST_RATE)
        self.frames = [visitor.picture(frame / SLOWEST_RATE) for frame in range(count)]

    def notice(self, turn: Turn | None, at: float) -> None:
        """A recording cannot."""

    def picture(self, at: float) -> Image:
        return self.frames[round(at * SLOWEST_RATE) % len(self.frames)]


def with_habit(number: int, habit: str) -> Visitor:
    visitor = Visitor.drawn(number, seed=number)
    visitor.neck = HABITS[habit](np.random.default_rng(number))
    return visitor


def through_session(engine: Engine, visitor: Subject, rate: int, start: float, seed: int) -> tuple[Liveness, float]:
    """The outcome, and the seconds from the first frame to it."""
    session = CaptureSession(engine.encoder, engine.checks, challenge=True, random=Random(seed))
    session.want({Trait.FACE: 1}, 2, {})
    for frame, guidance in filmed(visitor, session.offer, rate, start, LONGEST_SECONDS):
        if guidance.liveness is not Liveness.NOT_CHECKED:
            return guidance.liveness, frame.at - start
    return Liveness.NOT_CHECKED, LONGEST_SECONDS


def by_the_rules(angle: Callable[[float], float], neck: Neck | None, start: float, seed: int) -> tuple[bool, float]:
    """As in a session, the challenge starts anew whenever the head moves before the first prompt."""
    random, challenge, first = Random(seed), None, 0.0
    for at in start + np.arange(0, LONGEST_SECONDS, 1 / SLOWEST_RATE):
        yaw = 2 * TURNED * angle(at) / TURN_ANGLE
        if not challenge or (challenge.turn is None and abs(turn_between(first, yaw)) >= TURNED):
            challenge, first = Challenge(random, at) if abs(yaw) <= FRONTAL else None, yaw
        if not challenge:
            continue
        challenge.see(at, turn_between(first, yaw), lambda _: True)
        if neck:
            neck.notice(challenge.turn, at)
        if challenge.passed or challenge.failure:
            break
    return bool(challenge and challenge.passed), at - start


def filmed_challenge(seed: int) -> Callable[[float], float]:
    """The angles of somebody who was filmed while passing a challenge."""
    neck, times, angles = Neck(np.random.default_rng(seed)), [], []

    def filming(at: float) -> float:
        times.append(at)
        angles.append(neck.angle(at))
        return angles[-1]

    by_the_rules(filming, neck, 0, seed)
    return lambda at: float(np.interp(at, times, angles))


def report(name: str, passed: list[bool], seconds: list[float]) -> None:
    median, most = np.percentile(seconds, (50, 100))
    print(f"{name}: {sum(passed)} of {len(passed)} passed; median {median:.1f} s, longest {most:.1f} s", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--models", type=Path)
    parser.add_argument("--pack", default="builtin")
    parser.add_argument("--replays", type=int, default=1000)
    options = parser.parse_args()
    engine, random = Engine(ModelFiles(options.models), options.pack), np.random.default_rng(0)

    for rate in (10, 15, 30):
        began = time.process_time()
        runs = [through_session(engine, Visitor.drawn(one, seed=one + rate), rate, 0, one * rate) for one in PEOPLE]
        seconds = [seconds for _, seconds in runs]
        report(f"Drawn people at {rate} frames a second", [end is Liveness.PASSED for end, _ in runs], seconds)
        print(f"  {1000 * (time.process_time() - began) / sum(seconds) / rate:.1f} ms of CPU a frame, drawing included")

    for habit in HABITS:
        runs = [through_session(engine, with_habit(one, habit), SLOWEST_RATE, 0, one) for one in PEOPLE[:WITH_A_HABIT]]
        report(f"Drawn people who {habit}", [end is Liveness.PASSED for end, _ in runs], [one for _, one in runs])

    if options.replays:
        replay = Recording(PEOPLE[0])
        starts = random.uniform(0, len(LOOP) * LOOP_PAUSE, options.replays)
        runs = [through_session(engine, replay, SLOWEST_RATE, start, seed) for seed, start in enumerate(starts)]
        report("A looped recording", [end is Liveness.PASSED for end, _ in runs], [seconds for _, seconds in runs])

    for reaction in SLOWER:
        necks = [Neck(random, reaction) for _ in range(TRIES)]
        passed, seconds = zip(*(by_the_rules(one.angle, one, 0, seed) for seed, one in enumerate(necks)), strict=True)
        report(f"Rules alone, reacting in {reaction[0]} ± {reaction[1]} s", passed, seconds)
    angles = [partial(looped_angle, loop=loop, pause=pause) for loop in LOOPS for pause in PAUSES]
    best = max(sum(by_the_rules(one, None, random.uniform(0, 20), seed)[0] for seed in range(TRIES)) for one in angles)
    print(f"Rules alone, the best of {len(angles)} loops and tempos: {best} of {TRIES} passed")
    films = [filmed_challenge(TRIES + seed) for seed in range(FILMS)]
    passes = [sum(by_the_rules(film, None, 0, seed)[0] for seed in range(TRIES)) for film in films]
    print(f"Rules alone, {FILMS} films of a challenge, played on cue: {np.mean(passes):.0f}, and at best {max(passes)}")


if __name__ == "__main__":
    main()
