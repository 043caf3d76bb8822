"""Play a list of prints, screens and live people through the capture session's challenge.

    python benchmarks/spoofs.py LIST [--models DIR] [--pack PACK] [--json]

The lists hold stills, so each presentation is made into a video: its pictures are brought to one place, and fade into
each other at a human pace as the prompts ask. That spares an attack the breaks in its track that it would really have.

An attack answers each prompt with the frames that do best by the station's own measures, and counts as accepted if
any of three tries is. A single picture is first tilted, bent and folded in 55 ways. A live person has one try, and
counts only if their pictures hold a turn to each side.
"""

import argparse
import csv
import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from random import Random

import cv2
import numpy as np

from station.capture.images import read_image
from station.desk.engine import Engine
from station.domain.liveness import Liveness, Turn
from station.domain.traits import Trait
from station.errors import CaptureError
from station.pipeline.encoder import Encoder
from station.pipeline.face.align import CROP, alignment
from station.pipeline.geometry import colour, moved, similarity, warp
from station.pipeline.liveness.challenge import TURNED
from station.pipeline.liveness.depth import FaceView, parallax, turn_between, yaw
from station.pipeline.liveness.track import LEAST_PARALLAX, refiner
from station.pipeline.session import CaptureSession
from station.runtime.model_files import ModelFiles
from station.support.arrays import Array, Image
from station.synthetic.canvas import photographed
from station.synthetic.turning import turned_sheet
from station.synthetic.visitors import MOVE_SECONDS, REACTION, filmed

LIVE = "live"
SIDES = (Turn.LEFT, Turn.RIGHT)
# The side of a frame, in which the eyes lie 63 pixels apart, and how far a picture is slid towards the prompt.
SIDE, SLIDE = 288, 20
TILTS = (-45, -30, -15, 0, 15, 30, 45)
BENDS = ((0, 0), (0.35, 0), (-0.35, 0), (0.7, 0), (-0.7, 0), (0, 0.7), (0, -0.7))
SHAPES = (*({"bend": bend} for bend in BENDS), {"fold": 30})
# Somebody who is asked to turn goes on until it is enough. A still cannot, so it must be clear of the limit.
HOLDS_A_TURN = TURNED + 0.02
FRONTAL_STILLS = 5
# Frames a second, and the seconds after which a presentation is given up.
RATE, PATIENCE = 10, 30
# While a prompt stands, the next picture is tried after so long.
TRY_SECONDS, MOST_TRIED = 0.7, 5


@dataclass(frozen=True, eq=False)
class Still:
    picture: Image
    landmarks: Array

    @property
    def yaw(self) -> float:
        return yaw(self.landmarks)


Answers = Mapping[Turn, Sequence[Still]]


class Slides:
    """Answers each prompt with the pictures for it, one after another."""

    def __init__(self, answers: Answers, random: np.random.Generator) -> None:
        self._answers, self._random, self._turn = answers, random, Turn.AHEAD
        # When each fade starts, and the picture and side that it leads to.
        self._fades = [(-MOVE_SECONDS, answers[Turn.AHEAD][0].picture, 0)]

    def notice(self, turn: Turn | None, at: float) -> None:
        if (turn := turn or Turn.AHEAD) is not self._turn:
            self._turn, start = turn, at + self._random.normal(*REACTION)
            self._fades = [fade for fade in self._fades if fade[0] < at]
            for place, still in enumerate(self._answers[turn][:MOST_TRIED]):
                self._fades.append((start + place * TRY_SECONDS, still.picture, turn.side))

    def picture(self, at: float) -> Image:
        begun = [fade for fade in self._fades if fade[0] <= at][-2:]
        (_, before, from_side), (start, after, to_side) = begun[0], begun[-1]
        share = min(1, (at - start) / MOVE_SECONDS)
        slide = similarity((0, 0), (SLIDE * (from_side + share * (to_side - from_side)), 0), 1)
        picture = warp(cv2.addWeighted(before, 1 - share, after, share, 0), slide, (SIDE, SIDE))
        return picture ^ self._random.integers(0, 2, picture.shape, np.uint8)


def presentations(listing: Path) -> Iterator[tuple[str, str, list[Path]]]:
    """The name, kind and pictures of each. Live people who were not asked to turn cannot answer, and are left out."""
    pictures = defaultdict(list)
    with listing.open(newline="", encoding="utf-8-sig") as file:
        for row in csv.DictReader(file):
            if row["attack"] or row["clip"].startswith("turns-"):
                pictures[row["clip"] or row["image"], row["attack"] or LIVE].append(listing.parent / row["image"])
    return ((name, kind, paths) for (name, kind), paths in pictures.items())


def placed(encoder: Encoder, picture: Image) -> Still | None:
    """The picture with its face in the middle of a frame."""
    for face in encoder.faces.detect(picture)[:1]:
        matrix = alignment(face) * SIDE / CROP
        frame = warp(picture, matrix, (SIDE, SIDE))
        if found := refiner().confirm(frame, moved(face, matrix)):
            return Still(frame, found.landmarks)
    return None


def stills_of(encoder: Encoder, paths: Sequence[Path], random: np.random.Generator) -> list[Still]:
    stills = [still for path in paths if (still := placed(encoder, colour(read_image(path))))]
    if len(paths) > 1 or not stills:
        return stills
    (flat,) = stills
    sheets = (turned_sheet(flat.picture, flat.landmarks, tilt, **shape) for tilt, shape in product(TILTS, SHAPES))
    return [still for sheet in sheets if (still := placed(encoder, photographed(random, sheet.astype(np.float32))))]


def first_usable(encoder: Encoder, stills: Sequence[Still]) -> Still | None:
    for still in stills:
        try:
            if not encoder.read(Trait.FACE, still.picture).quality.broken:
                return still
        except CaptureError:
            continue
    return None


def beyond(ahead: Still, stills: Sequence[Still], turn: Turn, least: float) -> list[Still]:
    """The stills that are turned at least so far to one side, the least turned first."""
    turned = [still for still in stills if turn.side * turn_between(ahead.yaw, still.yaw) >= least]
    return sorted(turned, key=lambda still: turn.side * still.yaw)


def best_answers(ahead: Still, stills: Sequence[Still], turn: Turn) -> list[Still]:
    """An attack's stills by the weaker of the two measures that a turn must pass, the best first."""
    view = FaceView(ahead.picture, ahead.landmarks)

    def merit(still: Still) -> float:
        depth = parallax(view, FaceView(still.picture, still.landmarks))
        return min(turn.side * turn_between(ahead.yaw, still.yaw) / TURNED, turn.side * depth / LEAST_PARALLAX)

    turned = beyond(ahead, stills, turn, 0.8 * TURNED) or beyond(ahead, stills, turn, 0)[-1:]
    return sorted(turned, key=merit, reverse=True)


def nearest(stills: Sequence[Still], to_yaw: float) -> list[Still]:
    return sorted(stills, key=lambda still: abs(still.yaw - to_yaw))


def attack_tries(encoder: Encoder, stills: Sequence[Still]) -> Iterator[Answers]:
    """From the attack's usual pose, from the middle of its range, and from its most frontal still."""
    yaws = [still.yaw for still in stills]
    starts = (first_usable(encoder, nearest(stills, one)) for one in (np.median(yaws), (min(yaws) + max(yaws)) / 2, 0))
    for ahead in filter(None, dict.fromkeys(starts)):
        yield {Turn.AHEAD: [ahead]} | {turn: best_answers(ahead, stills, turn) for turn in SIDES}


def live_tries(encoder: Encoder, stills: Sequence[Still]) -> Iterator[Answers]:
    """The stills are from several days, and a visit is not. So it starts with the frontal one most like the rest."""

    def difference(still: Still) -> float:
        return sum(cv2.norm(still.picture, other.picture, cv2.NORM_L1) for other in stills)

    frontal = nearest(stills, np.median([still.yaw for still in stills]))[:FRONTAL_STILLS]
    if ahead := first_usable(encoder, sorted(frontal, key=difference)):
        yield {Turn.AHEAD: [ahead]} | {turn: beyond(ahead, stills, turn, HOLDS_A_TURN) for turn in SIDES}


def outcome(engine: Engine, slides: Slides, name: str) -> str:
    session = CaptureSession(engine.encoder, engine.checks, challenge=True, random=Random(name))
    session.want({Trait.FACE: 1}, 2, {})
    for _, guidance in filmed(slides, session.offer, RATE, seconds=PATIENCE):
        if guidance.captured:
            return "accepted"
        if guidance.liveness is Liveness.FAILED:
            return str(guidance.reason)
    return "never prompted"


def played(engine: Engine, name: str, kind: str, paths: Sequence[Path]) -> str:
    random = np.random.default_rng(list(name.encode()))
    stills, outcomes = stills_of(engine.encoder, paths, random), []
    tries = live_tries if kind == LIVE else attack_tries
    for number, answers in enumerate(tries(engine.encoder, stills) if stills else ()):
        if not all(answers.values()):
            return "lacks a pose"
        outcomes.append(outcome(engine, Slides(answers, random), f"{name} {number}"))
    return "accepted" if "accepted" in outcomes else next(iter(outcomes), "no usable face")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("list", type=Path)
    parser.add_argument("--models", type=Path)
    parser.add_argument("--pack", choices=("opencv", "builtin"), help="opencv if it is at hand")
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args()
    files = ModelFiles(options.models)
    engine = Engine(files, options.pack or ("opencv" if files.at_hand("opencv") else "builtin"))
    outcomes: dict[str, Counter[str]] = defaultdict(Counter)
    for name, kind, paths in presentations(options.list):
        outcomes[kind][played(engine, name, kind, paths)] += 1
    counted = {kind: ends.total() - ends["lacks a pose"] for kind, ends in outcomes.items()}
    accepted = {kind: ends["accepted"] / counted[kind] for kind, ends in outcomes.items() if counted[kind]}
    if options.json:
        print(json.dumps({"accepted": accepted, "counted": counted, "outcomes": outcomes, "pack": engine.pack}))
        return
    for kind, share in accepted.items():
        print(f"{kind}: {share:.1%} of {counted[kind]} accepted with the {engine.pack} pack; {dict(outcomes[kind])}")


if __name__ == "__main__":
    main()
