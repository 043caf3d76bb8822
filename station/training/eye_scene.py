"""A labelled eye that can be spoilt in the ways that real captures are, with its labels kept true."""

import cv2
import numpy as np

from station.pipeline.geometry import composed, scale_of, similarity, warp
from station.pipeline.iris.boundaries import Circle
from station.support.arrays import Array, Image
from station.training import overlays
from station.training.iris_labels import LabelledEye
from station.training.loop import Random

# Glare is named as such from this share of the iris's disc.
_MUCH_GLARE = 0.08


class EyeScene:
    """`x` and `y` give each pixel's place in the upright eye, in radii from the iris's centre."""

    def __init__(self, eye: LabelledEye, matrix: Array, size: tuple[int, int], border: int) -> None:
        """`matrix` maps the eye's image into a scene of `size`."""
        limbus = eye.limbus
        self._to_scene = composed(matrix, similarity((0, 0), (limbus.x, limbus.y), limbus.radius))
        self._size, self.radius = size, scale_of(self._to_scene)
        self.pixels: Array = warp(eye.image, matrix, size, border).astype(np.float32)
        self.usable: Array = warp(eye.usable * np.uint8(255), matrix, size, cv2.BORDER_CONSTANT) / np.float32(255)
        columns, rows = np.arange(size[0], dtype=np.float32), np.arange(size[1], dtype=np.float32)[:, None]
        self.x, self.y = (
            a * columns + (b * rows + c) for a, b, c in cv2.invertAffineTransform(self._to_scene).tolist()
        )
        self._pupil = eye.pupil.moved(similarity((limbus.x, limbus.y), (0, 0), 1 / limbus.radius))
        self.pupil, self.disc = self._disc(self._pupil), self._disc(Circle(0, 0, 1))
        column = self.y[(np.abs(self.x) < 0.6) & (self.usable > 0.5)]
        self._lids = {-1: float(column.min(initial=0)), 1: float(column.max(initial=0))}
        self._iris_level = float(cv2.mean(self.pixels, (self.usable > 0.5).view(np.uint8))[0])

    @property
    def image(self) -> Image:
        return np.asarray((self.pixels + 0.5).clip(0, 255), np.uint8)

    def narrow(self, random: Random, side: int) -> None:
        """Move the upper lid (side −1) or the lower (1) in, at most to the pupil's middle."""
        edge = self._pupil.y + side * self._pupil.radius * random.uniform(-0.1 if side < 0 else 0.8, 1.3)
        if side * (self._lids[side] - edge) <= 0:
            return
        shift = self._to_scene[:, 1] * (edge - self._lids[side])
        moved_in = warp(self.pixels, similarity((0, 0), tuple(shift), 1), self._size)
        beyond = side * (self.y - edge) + np.float32(random.uniform(0.05, 0.25)) * self.x**2
        self._cover((beyond * self.radius / random.uniform(1, 3) + 0.5).clip(0, 1), moved_in)
        self._lids[side] = edge

    def add_lashes(self, random: Random) -> None:
        depth = (self.y - self._lids[-1]).clip(0) / np.float32(random.uniform(0.1, 0.5))
        shadow = np.float32(random.uniform(0, 0.6)) * np.exp(-depth) * (self.y > self._lids[-1] + 0.15 * self.x**2)
        hair = self._placed(overlays.lashes(random, self._lids[-1])) * np.float32(random.uniform(0.35, 0.95))
        light = (1 - hair) * (1 - shadow)
        self.pixels = np.minimum(self.pixels, self.pixels * light + (1 - light) * np.float32(0.2 * self._iris_level))
        self.usable *= ((light - 0.4) * 5).clip(0, 1)

    def add_lens(self, random: Random) -> None:
        ink, ring = (self._placed(part) for part in overlays.lens_print(random))
        showing = np.maximum(self.usable, self.pupil)
        tone = random.uniform(0.1, 0.65) if random.random() < 0.65 else random.uniform(1.35, 2.1)
        cover = ink * showing * np.float32(random.uniform(0.35, 1))
        self.pixels += cover * (np.float32(tone * self._iris_level) - self.pixels)
        self.usable *= 1 - ring

    def add_dirt(self, random: Random) -> None:
        spots = self._placed(overlays.dirt(random), border=cv2.BORDER_REFLECT)
        tone = random.uniform(0, 0.5) if random.random() < 0.7 else random.uniform(1.6, 2.5)
        self.pixels += spots * np.float32(random.uniform(0.3, 1)) * (np.float32(tone * self._iris_level) - self.pixels)
        self.usable *= 1 - (3 * spots - 0.3).clip(0, 1)

    def add_periodic(self, random: Random) -> None:
        pattern = self._placed(overlays.periodic(random), border=cv2.BORDER_REFLECT)
        self.pixels += pattern * np.float32(np.exp(random.uniform(np.log(2), np.log(35))))

    def add_reflection(self, random: Random) -> None:
        """One that the iris shows through."""
        self.pixels += self._placed(overlays.reflection(random)) * np.float32(random.uniform(5, 50))

    def add_glare(self, random: Random) -> float:
        """One that burns the iris out. Returns the share of the disc that it takes."""
        light = self._placed(overlays.reflection(random)) * np.float32(random.uniform(180, 450))
        self.pixels += light + np.float32(random.uniform(0, 20))
        burnt = ((light - 50) / 40).clip(0, 1)
        self.usable *= 1 - burnt
        return float((burnt * self.disc).sum() / (self.disc.sum() + 1))

    def add_highlight(self, random: Random) -> None:
        x, y = random.normal(0, 0.5, 2)
        self._cover(self._disc(Circle(x, y, random.uniform(0.03, 0.2 if random.random() < 0.2 else 0.09))), 255)

    def change_pigment(self, random: Random) -> None:
        """An iris nearly as pale as the sclera, or as dark as the pupil, as a brown one is in visible light."""
        inside = cv2.blur(self.usable, (3, 3))
        self.pixels *= 1 + inside * np.float32(random.uniform(-0.65, 0.45))

    def grey_pupil(self, random: Random) -> None:
        """Light from the retina, or a cloudy lens."""
        dark = self.pupil * (self.pixels < 0.75 * self._iris_level)
        self.pixels += dark * np.float32(random.uniform(0, 0.6)) * (self._iris_level - self.pixels)

    def flatten(self, random: Random) -> None:
        """A sensor of low contrast, or a veil of stray light."""
        gain = np.exp(random.uniform(np.log(0.25), 0))
        self.pixels = self.pixels.clip(0, 255) * np.float32(gain) + np.float32(random.uniform(0, 170) * (1 - gain))

    def smear(self, random: Random) -> None:
        length = max(3, self.radius * random.uniform(0.12, 0.4))
        side = 2 * int(length / 2) + 3
        reach = length / 2 * np.exp(1j * random.choice([0, np.pi / 2, *random.uniform(0, np.pi, 2)]))
        ends = [(round(side // 2 + way * reach.real), round(side // 2 + way * reach.imag)) for way in (-1, 1)]
        path = cv2.line(np.zeros((side, side), np.float32), ends[0], ends[1], 1)
        self.pixels = cv2.filter2D(self.pixels.clip(0, 255), -1, path / path.sum())

    def defocus(self, radii: float) -> None:
        self.pixels = cv2.GaussianBlur(self.pixels.clip(0, 255), (0, 0), max(0.3, radii * self.radius))

    def _cover(self, cover: Array, pixels: Array | float) -> None:
        self.pixels += cover * (pixels - self.pixels)
        self.usable *= 1 - cover

    def _disc(self, circle: Circle) -> Array:
        distances = cv2.magnitude(self.x - float(circle.x), self.y - float(circle.y))
        return np.asarray(((float(circle.radius) - distances) * self.radius + 0.5).clip(0, 1))

    def _placed(self, drawing: Array, border: int = cv2.BORDER_CONSTANT) -> Array:
        to_eye = similarity((overlays.SIDE / 2, overlays.SIDE / 2), (0, 0), 1 / overlays.RADIUS)
        return warp(np.ascontiguousarray(drawing, np.float32), composed(self._to_scene, to_eye), self._size, border)


def spoil(random: Random, scene: EyeScene) -> dict[str, bool]:
    """Each flaw by chance, in the order in which light meets them. Returns whether each of FLAWS is present."""

    def sometimes(chance: float) -> bool:
        return bool(random.random() < chance)

    if sometimes(0.15):
        scene.change_pigment(random)
    if sometimes(0.25):
        scene.grey_pupil(random)
    if lens := sometimes(0.12):
        scene.add_lens(random)
    for side, chance in ((-1, 0.25), (1, 0.12)):
        if sometimes(chance):
            scene.narrow(random, side)
    for chance, add in ((0.3, scene.add_lashes), (0.15, scene.add_reflection), (0.07, scene.add_dirt)):
        if sometimes(chance):
            add(random)
    for _ in range(random.poisson(0.6)):
        scene.add_highlight(random)
    glare = sometimes(0.1) and scene.add_glare(random) > _MUCH_GLARE
    if motion := sometimes(0.06) and not lens:
        scene.smear(random)
    elif sometimes(0.06) and not lens:
        scene.defocus(random.uniform(0.02, 0.07))
    if sometimes(0.08):
        scene.add_periodic(random)
    if sometimes(0.06):
        scene.pixels *= random.uniform(1.3, 2.3)
    elif sometimes(0.25):
        scene.flatten(random)
    return {"lens": lens, "glare": glare, "motion": motion}
