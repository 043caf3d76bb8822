"""A drawn eye for each seed, as an infrared camera would see it."""

from dataclasses import dataclass

import cv2
import numpy as np

from station.pipeline.geometry import similarity, warp
from station.support.arrays import Array, Image
from station.synthetic.canvas import coverage, oval, paint, photographed

FRAME = (640, 480)
RADIUS = 108
CENTRE = (FRAME[0] // 2, FRAME[1] // 2)
_TEXTURE = (48, 360)
_RING = np.s_[CENTRE[1] - RADIUS - 8 : CENTRE[1] + RADIUS + 9, CENTRE[0] - RADIUS - 8 : CENTRE[0] + RADIUS + 9]
_Y, _X = np.mgrid[-RADIUS - 8 : RADIUS + 9, -RADIUS - 8 : RADIUS + 9].astype(np.float32)
_DISTANCE, _ANGLE = cv2.cartToPolar(_X, _Y)


@dataclass(frozen=True)
class DrawnEye:
    """`texture` is the iris unwrapped; `lids` is all that lies in front of it, with the coverage `lid_cover`."""

    texture: Array
    lids: Array
    lid_cover: Array

    def photograph(self, random: np.random.Generator, scale: float = 1) -> Image:
        """A 640×480 frame with its own pupil size, place, turn and noise."""
        picture = self.picture(RADIUS * random.uniform(0.32, 0.44))
        place = tuple(CENTRE + random.uniform(-35, 35, 2))
        matrix = similarity(CENTRE, place, scale * random.uniform(0.94, 1.06), random.uniform(-5, 5))
        return photographed(random, cv2.GaussianBlur(warp(picture, matrix, FRAME), (0, 0), 0.7))

    def picture(self, pupil: float) -> Array:
        """The eye upright around CENTRE, with a pupil of this radius."""
        depth = ((_DISTANCE - pupil) / (RADIUS - pupil)).clip(0, 1) * (_TEXTURE[0] - 1)
        around = _ANGLE * np.float32(_TEXTURE[1] / (2 * np.pi))
        iris = cv2.remap(self.texture, around, depth.astype(np.float32), cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP)
        picture = np.full(FRAME[::-1], 182, np.float32)
        paint(picture[_RING], ((RADIUS - _DISTANCE) / 7 + 0.5).clip(0, 1), iris)
        paint(picture[_RING], ((pupil - _DISTANCE) / 2 + 0.5).clip(0, 1).astype(np.float32), 16.0)
        for shift in (-11, 11):
            cv2.circle(picture, (CENTRE[0] + shift, CENTRE[1] - 8), 4, 255, cv2.FILLED)
        paint(picture, self.lid_cover, self.lids)
        return picture


def draw_eye(seed: int, side: int) -> DrawnEye:
    random = np.random.default_rng([seed, 1 + side])
    along = np.linspace(-1, 1, 60)
    columns = CENTRE[0] + 225 * along
    upper = np.column_stack([columns, CENTRE[1] + 22 - random.uniform(104, 122) * (1 - along**2)])
    lower = np.column_stack([columns, CENTRE[1] + 22 + random.uniform(78, 92) * (1 - along**2)])
    shape = FRAME[::-1]
    lids = 150 + 50 * coverage(shape, oval(*CENTRE, 300, 220), 25) - 45 + 3 * _noise(random, shape, 2, 2)
    cover = 1 - coverage(shape, np.vstack([upper, lower[::-1]]), 1.5)
    paint(lids, 0.45 * coverage(shape, upper - (0, 42), 4, line=5), 70.0)
    paint(lids, 0.4 * coverage(shape, lower, 2.5, line=5), 90.0)
    lashes = np.zeros(shape, np.uint8)
    for root in upper[random.integers(4, 56, 90)] + random.normal(0, 2.5, (90, 2)):
        tip = root + ((root[0] - CENTRE[0]) / 9 + random.normal(0, 6), -random.uniform(10, 34))
        cv2.line(lashes, root.astype(int).tolist(), tip.astype(int).tolist(), 200, 1, cv2.LINE_AA)
    margin = np.maximum(lashes / np.float32(255), 0.85 * coverage(shape, upper, 2.5, line=7))
    paint(lids, margin, 35.0)
    return DrawnEye(_texture(random), lids, np.maximum(cover, margin))


def _texture(random: np.random.Generator) -> Array:
    """Radial fibres, mottling and dark crypts."""
    crypts = (_noise(random, _TEXTURE, 3, 3) - 1.1).clip(0, 0.6)
    pattern = 6 * _noise(random, _TEXTURE, 1, 6) + 7 * _noise(random, _TEXTURE, 2, 2) - 40 * crypts
    return np.asarray(random.uniform(88, 112) + pattern * np.linspace(1.2, 0.7, _TEXTURE[0])[:, None], np.float32)


def _noise(random: np.random.Generator, shape: tuple[int, int], across: float, down: float) -> Array:
    noise = cv2.GaussianBlur(random.standard_normal(shape, dtype=np.float32), (0, 0), across, sigmaY=down)
    return np.asarray(noise / noise.std())
