"""Drawn people: their photographs, simulated cameras that show them, and a folder of both for the command line."""

import csv
import itertools
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path

import numpy as np

from station.capture.cameras import Pace
from station.capture.images import to_png
from station.domain.liveness import Turn
from station.domain.traits import Trait
from station.errors import InputError
from station.support.arrays import Image
from station.synthetic.eyes import DrawnEye, draw_eye
from station.synthetic.faces import Portrait, draw_face
from station.synthetic.visitors import Act, Visitor

SHOTS = 4
_FRAMES_A_SECOND, _FRAMES_A_POSE = 12, 5


@dataclass(frozen=True)
class DrawnPerson:
    number: int

    @property
    def id(self) -> str:
        return f"drawn-{self.number:02}"

    @property
    def name(self) -> str:
        return f"Drawn person {self.number}"

    @cached_property
    def _face(self) -> Portrait:
        return draw_face(self.number)

    @cached_property
    def _eyes(self) -> dict[Trait, DrawnEye]:
        return {trait: draw_eye(self.number, side) for side, trait in enumerate((Trait.LEFT, Trait.RIGHT))}

    def photograph(self, trait: Trait, shot: int) -> Image:
        """The same `shot` always gives the same image; another gives a new pose, pupil and light."""
        random = np.random.default_rng([self.number, list(Trait).index(trait), shot])
        return self._face.photograph(random)[0] if trait is Trait.FACE else self._eyes[trait].photograph(random)

    def visit(self, shot: int) -> dict[Trait, Image]:
        return {trait: self.photograph(trait, shot) for trait in Trait}


# The demo enrolls the first few; the rest are strangers to it.
CAST = [DrawnPerson(number) for number in range(1, 9)]
ENROLLED = CAST[:5]


class SimulatedCamera:
    """Shows the person and the trait that `scene` returns. The pose changes now and then, and the noise always.

    Given a `prompt`, a face moves smoothly instead, and follows the turn that it returns in the way that `act` says.
    """

    def __init__(
        self,
        scene: Callable[[], tuple[DrawnPerson, Trait]],
        prompt: Callable[[], Turn | None] | None = None,
        act: Callable[[], Act] = lambda: Act.LIVE,
    ) -> None:
        self._scene, self._prompt, self._act, self._pace = scene, prompt, act, Pace(_FRAMES_A_SECOND)
        self._visitor = lru_cache(1)(Visitor.drawn)
        self._random = np.random.default_rng()
        self._pose: tuple[object, Image] | None = None
        self._frames = itertools.count(_FRAMES_A_POSE * int(self._random.integers(SHOTS + 1, 10**6)))

    def read(self) -> Image:
        self._pace.wait()
        (person, trait), shot = self._scene(), next(self._frames) // _FRAMES_A_POSE
        if self._prompt and trait is Trait.FACE:
            visitor, now = self._visitor(person.number, self._act()), time.monotonic()
            visitor.notice(self._prompt(), now)
            return visitor.picture(now)
        if self._pose is None or self._pose[0] != (person, trait, shot):
            self._pose = (person, trait, shot), person.photograph(trait, shot)
        return self._pose[1] ^ self._random.integers(0, 2, self._pose[1].shape, np.uint8)

    def close(self) -> None:
        """There is no device to release."""


def export(people: list[DrawnPerson], folder: Path) -> Path:
    """Write each person's images and a manifest of them, and return the manifest's path."""
    manifest = folder / "manifest.csv"
    if manifest.exists():
        raise InputError(f"{manifest} exists already. Choose another folder, or delete that file.")
    rows = []
    for person in people:
        (folder / person.id).mkdir(parents=True, exist_ok=True)
        for shot in range(1, SHOTS + 1):
            paths = {trait: f"{person.id}/{trait}-{shot}.png" for trait in Trait}
            for trait, image in person.visit(shot).items():
                (folder / paths[trait]).write_bytes(to_png(image))
            rows.append([person.id, person.name, *paths.values()])
    with manifest.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([["person", "name", *Trait], *rows])
    return manifest
