"""A drawn face for each seed."""

from dataclasses import dataclass

import cv2
import numpy as np

from station.pipeline.geometry import moved, similarity, warp
from station.support.arrays import Array, Image
from station.synthetic.canvas import Colour, coverage, oval, paint, photographed

SIZE = 288
MIDDLE = SIZE / 2
EYE_LINE = 128
HAIR = ((28, 24, 22), (70, 45, 28), (120, 78, 40), (196, 160, 96), (150, 62, 30), (170, 168, 165))
IRISES = ((70, 42, 24), (40, 28, 20), (72, 110, 140), (84, 112, 72), (120, 92, 48))


@dataclass(frozen=True)
class Portrait:
    picture: Array
    landmarks: Array

    def photograph(self, random: np.random.Generator, size: tuple[int, int] = (480, 360)) -> tuple[Image, Array]:
        """A frame with the head a little moved, turned and relit, and its five landmarks."""
        place = np.array(size) / 2 + random.uniform(-0.04, 0.04, 2) * size
        scale = size[1] / SIZE * random.uniform(0.95, 1.1)
        matrix = similarity((MIDDLE, MIDDLE), tuple(place), scale, random.uniform(-5, 5))
        light = 1 + random.uniform(-0.15, 0.15) * np.linspace(-1, 1, size[0], dtype=np.float32)[:, None]
        return photographed(random, warp(self.picture, matrix, size) * light), moved(self.landmarks, matrix)


class _Painter:
    def __init__(self, seed: int) -> None:
        self.random = np.random.default_rng([seed, 0])
        self.between = self.random.uniform
        tone = self.between(0, 1)
        self.skin = np.array([244, 208, 184]) * (1 - tone) + np.array([128, 84, 60]) * tone
        self.hair = np.array(HAIR[self.random.integers(len(HAIR))]) * self.between(0.8, 1.15)
        self.width, self.chin = self.between(55, 69), EYE_LINE + self.between(88, 106)
        self.eye_gap, self.nose = self.between(25, 31), EYE_LINE + self.between(30, 41)
        self.mouth, self.lips = self.nose + self.between(23, 30), self.between(18, 27)
        self.picture = np.full((SIZE, SIZE, 3), (176, 186, 196), np.float32)

    def add(self, points: Array, colour: Colour, softness: float = 0.7, opacity: float = 1, line: int = 0) -> None:
        paint(self.picture, opacity * coverage(self.picture.shape, points, softness, line), colour)

    def head(self) -> None:
        drop = self.between(-6, 55)
        self.add(oval(MIDDLE, 108 + drop, self.width + self.between(4, 20), 74 + drop), self.hair * 0.8, 1.5)
        self.add(oval(MIDDLE, SIZE + 25, 118, 68), self.between(30, 170, 3))
        self.add(oval(MIDDLE, self.chin, self.width * 0.58, 46), self.skin * 0.72)
        for side in (-1, 1):
            self.add(oval(MIDDLE + side * self.width, EYE_LINE + 16, self.between(7, 9), 18), self.skin * 0.8)
        jaw = oval(0, 0, 1, 1, 0, 180)
        jaw[:, 0] = np.sign(jaw[:, 0]) * np.abs(jaw[:, 0]) ** self.between(0.7, 1.15)
        jaw = jaw * (self.width, self.chin - EYE_LINE) + (MIDDLE, EYE_LINE)
        face = coverage(self.picture.shape, np.vstack([jaw, oval(MIDDLE, EYE_LINE, self.width, 78, 180, 360)]))
        blotches = cv2.resize(self.random.normal(0, 0.025, (14, 14)), (SIZE, SIZE), interpolation=cv2.INTER_CUBIC)
        shading = 0.42 + 0.6 * cv2.GaussianBlur(face, (0, 0), 12) + blotches
        paint(self.picture, face, shading[..., None] * self.skin)
        if self.between() < 0.3:
            beard = coverage(self.picture.shape, oval(MIDDLE, self.chin, self.width, self.chin - self.nose - 8), 4)
            paint(self.picture, face * beard * self.between(0.4, 0.9), self.hair)
        hairline = oval(MIDDLE + self.between(-14, 14), 112, self.width, self.between(24, 54), 360, 180)
        self.add(np.vstack([oval(MIDDLE, 112, self.width + 4, 74, 180, 360), hairline]), self.hair, 1.5)

    def eyes(self) -> None:
        width, height, iris = self.between(11, 14.5), self.between(4, 6.5), IRISES[self.random.integers(len(IRISES))]
        brow, arch, weight = self.between(12, 19), self.between(2, 8), int(self.between(3, 7))
        glasses = self.between() < 0.2
        for x in (MIDDLE - self.eye_gap, MIDDLE + self.eye_gap):
            self.add(oval(x, EYE_LINE - 2, 19, 11), self.skin * 0.55, 4, 0.6)
            opening = coverage(self.picture.shape, oval(x, EYE_LINE, width, height))
            paint(self.picture, opening, (222, 216, 210))
            for radius, colour in ((5.8, iris), (2.4, (10, 10, 10))):
                paint(self.picture, opening * coverage(opening.shape, oval(x, EYE_LINE, radius, radius)), colour)
            self.add(oval(x, EYE_LINE, width + 1, height, 180, 360), (35, 26, 24), line=1)
            self.add(oval(x, EYE_LINE - brow, 17, arch, 195, 345), self.hair * 0.6, 1.2, 0.9, weight)
            if glasses:
                self.add(oval(x, EYE_LINE + 1, self.eye_gap - 3, 15), (40, 36, 40), line=2)

    def nose_and_mouth(self) -> None:
        width = self.between(11, 18)
        for side in (-1, 1):
            flank = np.array([[MIDDLE + side * 7, EYE_LINE + 2], [MIDDLE + side * width, self.nose + 2]])
            self.add(flank, self.skin * 0.62, 2.5, 0.55, 3)
            self.add(oval(MIDDLE + side * width * 0.55, self.nose + 6, 3.8, 2), self.skin * 0.3, 1)
        self.add(oval(MIDDLE, self.nose + 2, width, 7, 0, 180), self.skin * 0.55, 1.6, 0.7, 2)
        self.add(oval(MIDDLE, self.nose - 6, 4, 9), self.skin * 1.1, 3, 0.7)
        self.add(oval(MIDDLE, self.mouth + 1, self.lips, self.between(4.5, 9)), self.skin * (0.8, 0.55, 0.58), 1.2)
        self.add(oval(MIDDLE, self.mouth - 1, self.lips, self.between(0, 4), 0, 180), self.skin * 0.3, line=1)
        self.add(oval(MIDDLE, self.mouth + 15, 12, 2.5), self.skin * 0.6, 2.5, 0.5)
        for _ in range(self.random.integers(4)):
            self.add(oval(MIDDLE + self.between(-42, 42), self.between(142, 185), 1.5, 1.5), self.skin * 0.45)


def draw_face(seed: int) -> Portrait:
    painter = _Painter(seed)
    painter.head()
    painter.eyes()
    painter.nose_and_mouth()
    columns = MIDDLE + np.array([-painter.eye_gap, painter.eye_gap, 0, -painter.lips, painter.lips])
    rows = [EYE_LINE, EYE_LINE, painter.nose, painter.mouth, painter.mouth]
    return Portrait(painter.picture, np.column_stack([columns, rows]))
