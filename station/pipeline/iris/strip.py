"""Daugman's rubber sheet: the ring between pupil and limbus, unwrapped."""

from dataclasses import dataclass

import cv2
import numpy as np

from station.pipeline.iris.segmenter import Outline
from station.support.arrays import Array, Image

HEIGHT, WIDTH = 64, 512
_DIRECTIONS = np.exp(2j * np.pi * np.arange(WIDTH) / WIDTH).astype(np.complex64)
_DEPTHS = ((np.arange(HEIGHT, dtype=np.float32) + 0.5) / HEIGHT)[:, None]


@dataclass(frozen=True)
class Strip:
    """64×512 grey, pupil at the top, clockwise from three o'clock; `mask` is true on usable iris."""

    pixels: Image
    mask: Array


def unwrap(crop: Image, outline: Outline) -> Strip:
    inner, outer = (complex(edge.x, edge.y) + edge.radius * _DIRECTIONS for edge in (outline.pupil, outline.limbus))
    points = inner + _DEPTHS * (outer - inner)
    x, y = points.real.copy(), points.imag.copy()
    pixels = cv2.remap(crop, x, y, cv2.INTER_LINEAR)
    mask = cv2.remap(outline.usable.astype(np.uint8), x, y, cv2.INTER_NEAREST) > 0
    return Strip(pixels, mask & ~_specks(pixels, mask))


def _specks(pixels: Image, mask: Array) -> Array:
    """Highlights and single lashes too fine for the segmenter: values far outside those of the iris."""
    if not mask.any():
        return mask
    low, high = np.percentile(pixels[mask][::5], (15, 85))
    spread = high - low + 4
    stray = (pixels > min(250, high + 1.6 * spread)) | (pixels < low - 1.4 * spread)
    return cv2.dilate((stray & mask).astype(np.uint8), np.ones((3, 3), np.uint8)) > 0
