"""What another camera, another day or a pair of spectacles does to an iris strip."""

from typing import NamedTuple

import cv2
import numpy as np

from station.pipeline.iris.strip import HEIGHT, WIDTH, Strip
from station.support.arrays import Array, Image
from station.training import overlays
from station.training.augment import degraded, relit, smooth_field
from station.training.loop import Random

_SHAPE = HEIGHT, WIDTH
_COLUMNS, _ROWS = np.meshgrid(np.arange(WIDTH, dtype=np.float32), np.arange(HEIGHT, dtype=np.float32))
_DEPTH = _ROWS / HEIGHT
# Where each pixel of a strip lies on a drawing of an overlay, for a typical iris.
_PLACES = overlays.SIDE / 2 * (1 + 1j) + overlays.RADIUS * (0.42 + 0.58 * _DEPTH) * np.exp(
    2j * np.pi * _COLUMNS / WIDTH
)
_PLACE_MAPS = _PLACES.real.astype(np.float32), _PLACES.imag.astype(np.float32)


class Overlay(NamedTuple):
    """What lies over an iris and was not masked: its `cover` from 0 to 1, and its `tone` against the iris's level."""

    cover: Array
    tone: float

    def over(self, pixels: Array, mask: Array) -> Array:
        return np.asarray(pixels + self.cover * (np.float32(self.tone * pixels[mask].mean()) - pixels))


def any_overlay(random: Random) -> Overlay:
    """Ink, dirt, a regular pattern, lashes or a reflection."""
    dark_or_pale = random.uniform(0.1, 0.6) if random.random() < 0.7 else random.uniform(1.4, 2.2)
    match random.integers(6):
        case 0:
            drawing, strength, tone = overlays.lens_print(random)[0], random.uniform(0.15, 0.8), dark_or_pale
        case 1:
            drawing, strength, tone = overlays.dirt(random), random.uniform(0.1, 0.7), dark_or_pale
        case 2:
            drawing, strength, tone = overlays.periodic(random), np.exp(random.uniform(-4, -1.5)), 0
        case 3:
            drawing, strength, tone = overlays.reflection(random), random.uniform(0.03, 0.3), 2.5
        case _:
            drawing, strength, tone = overlays.lashes(random, random.uniform(-1, -0.3)), random.uniform(0.1, 0.7), 0.2
    return Overlay(cv2.remap(drawing.astype(np.float32), *_PLACE_MAPS, cv2.INTER_LINEAR) * np.float32(strength), tone)


def perturbed(random: Random, strip: Strip, other_mask: Array, overlay: Overlay | None, flawed: bool) -> Strip:
    """`other_mask` lends another eye's lids. A strip that is `flawed` already is spared more blur and noise."""
    changed = relit(random, _deformed(random, strip.pixels), 0.6)
    if random.random() < 0.5:
        # Most eyes were photographed in one sitting, so their shading would otherwise pass for their own.
        cells = int(random.integers(2, 5)), int(random.integers(6, 20))
        changed *= np.exp(smooth_field(random, _SHAPE, cells) * np.float32(random.uniform(0, 0.12)))
    if overlay:
        changed = overlay.over(changed, strip.mask)
    if flawed:
        return Strip(changed.clip(0, 255), strip.mask)
    if random.random() < 0.12:
        # An iris further away, or on a coarser sensor.
        scale = 1 / random.uniform(1.5, 3)
        changed = cv2.resize(cv2.resize(changed, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA), _SHAPE[::-1])
    mask = strip.mask & other_mask if random.random() < 0.15 else strip.mask
    return Strip(degraded(random, changed, blur=2.2, noise=3), mask)


def _deformed(random: Random, pixels: Image) -> Image:
    """Under dilation, errors of the boundaries, and the tilt that is left between two of the turns tried."""
    dilation = random.normal(0, 1.4) * 4 * _DEPTH * (1 - _DEPTH)
    rows = _ROWS + smooth_field(random, _SHAPE, (2, 5)) * 0.8 + dilation
    columns = _COLUMNS + smooth_field(random, _SHAPE, (2, 4)) * 0.8 + random.uniform(-1.5, 1.5)
    maps = columns.astype(np.float32) % (WIDTH - 1), rows.astype(np.float32).clip(0, HEIGHT - 1)
    return cv2.remap(pixels, *maps, cv2.INTER_LINEAR)
