"""How soon drawn people are through the challenge, and how often a looped recording of one passes it.

    python benchmarks/challenge.py [--models DIR] [--pack PACK] [--replays 1000]

Both go through the capture session on a virtual clock. Recordings of other tempos, and slower people, are then tried
on the challenge's rules alone, without pictures.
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
from station.pipeline.liveness.track import FRONTAL
from station.pipeline.session import CaptureSession
from station.runtime.model_files import ModelFiles
from station.synthetic.visitors import LOOP, LOOP_PAUSE, TURN_ANGLE, Act, Neck, Visitor, filmed, looped_angle

PEOPLE = range(101, 141)
LOOPS = (LOOP, (Turn.AHEAD, Turn.LEFT, Turn.AHEAD, Turn.RIGHT), (Turn.LEFT, Turn.RIGHT))
PAUSES = (0.5, 0.7, 0.9, 1.1, 1.3, 1.6, 2, 2.5, 3)
# The mean and deviation of the time to react, in seconds.
SLOWER = ((0.45, 0.12), (0.8, 0.25), (1.2, 0.4))
SLOWEST_RATE, LONGEST_SECONDS, TRIES = 10, 60, 1000


def through_session(engine: Engine, visitor: Visitor, rate: int, start: float, seed: int) -> tuple[Liveness, float]:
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
        if not challenge or (challenge.turn is None and abs(yaw - first) >= TURNED):
            challenge, first = Challenge(random, at) if abs(yaw) <= FRONTAL else None, yaw
        if not challenge:
            continue
        challenge.see(at, yaw - first, lambda _: True)
        if neck:
            neck.notice(challenge.turn, at)
        if challenge.passed or challenge.failure:
            break
    return bool(challenge and challenge.passed), at - start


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

    if options.replays:
        replay = Visitor.drawn(PEOPLE[0], Act.REPLAY, seed=0)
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


if __name__ == "__main__":
    main()
