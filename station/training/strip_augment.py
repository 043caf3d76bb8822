"""What another camera, another day or a pair of spectacles does to an iris strip."""

import cv2
import numpy as np

from station.arrays import Array, Image
from station.iris.strip import HEIGHT, WIDTH, Strip
from station.training.augment import degraded, relit, smooth_field
from station.training.loop import Random

_SHAPE = HEIGHT, WIDTH
_COLUMNS, _ROWS = np.meshgrid(np.arange(WIDTH, dtype=np.float32), np.arange(HEIGHT, dtype=np.float32))
_DEPTH = _ROWS / HEIGHT
# Where each pixel of a strip lies on a drawing of a typical iris.
_SIDE = 160
_PLACES = _SIDE / 2 * ((1 + 1j) + (0.42 + 0.58 * _DEPTH) * np.exp(2j * np.pi * _COLUMNS / WIDTH))
_PLACE_MAPS = _PLACES.real.astype(np.float32), _PLACES.imag.astype(np.float32)


def perturbed(random: Random, pixels: Image, mask: Array, other_mask: Array) -> Strip:
    """`other_mask` lends another eye's lids."""
    changed = relit(random, _deformed(random, pixels), 0.6)
    if random.random() < 0.25:
        changed = changed * (1 - _lashes(random) * np.float32(random.uniform(0.1, 0.55)))
    if random.random() < 0.15:
        changed = changed + _reflection(random) * np.float32(random.uniform(3, 40))
    if random.random() < 0.12:
        # An iris further away, or on a coarser sensor.
        scale = 1 / random.uniform(1.5, 3)
        changed = cv2.resize(cv2.resize(changed, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA), _SHAPE[::-1])
    return Strip(degraded(random, changed, blur=2.2, noise=3), mask & other_mask if random.random() < 0.3 else mask)


def _deformed(random: Random, pixels: Image) -> Image:
    """Under dilation, errors of the boundaries, and the tilt that is left between two of the turns tried."""
    dilation = random.normal(0, 1.4) * 4 * _DEPTH * (1 - _DEPTH)
    rows = _ROWS + smooth_field(random, _SHAPE, (2, 5)) * 0.8 + dilation
    columns = _COLUMNS + smooth_field(random, _SHAPE, (2, 4)) * 0.8 + random.uniform(-1.5, 1.5)
    maps = columns.astype(np.float32) % (WIDTH - 1), rows.astype(np.float32).clip(0, HEIGHT - 1)
    return cv2.remap(pixels, *maps, cv2.INTER_LINEAR)


def _lashes(random: Random) -> Array:
    """Lashes that hang over the iris, and that the mask missed."""
    drawing, lean = np.zeros((_SIDE, _SIDE), np.uint8), random.normal(0, 0.15)
    for _ in range(random.integers(2, 16)):
        root, length = random.uniform(0, _SIDE), random.uniform(0.3, 0.85) * _SIDE
        tip = root + length * (lean + 0.5 * (root / _SIDE - 0.5) + random.normal(0, 0.1))
        cv2.line(drawing, (round(root), 0), (round(tip), round(length)), 255, 1, cv2.LINE_AA)
    return _unwrapped(drawing, random.uniform(0.4, 1.1))


def _reflection(random: Random) -> Array:
    """A window or a lamp in a spectacle lens, too faint to be masked as a highlight."""
    drawing = np.zeros((_SIDE, _SIDE), np.uint8)
    box = random.uniform(0, _SIDE, 2).tolist(), random.uniform(10, 0.7 * _SIDE, 2).tolist(), random.uniform(0, 180)
    cv2.ellipse(drawing, box, 255, -1)
    return _unwrapped(drawing, random.uniform(0.7, 3))


def _unwrapped(drawing: Image, blur: float) -> Array:
    return cv2.remap(cv2.GaussianBlur(drawing, (0, 0), blur), *_PLACE_MAPS, cv2.INTER_LINEAR) / np.float32(255)
