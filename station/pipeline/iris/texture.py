"""What the Iris-CNN sees of a strip, and the shape of what it gives."""

import cv2
import numpy as np

from station.pipeline.iris.strip import HEIGHT, WIDTH, Strip
from station.support.arrays import Array

STRIDE = 8
MAP = (8, HEIGHT // 2 // STRIDE, WIDTH // 2 // STRIDE)
DIMENSIONS = MAP[0] * MAP[1] * MAP[2]
PHASES = 4
# Turns of the eye that a probe is tried at, in steps of 2.8°. The middle one is upright.
TURNS = range(-10, 11)


def texture(strip: Strip) -> Array:
    """3×32×256, zero where masked: the strip less its local mean, over its local contrast; the mask; and the shade.

    The shade is each place's level against the whole iris's, which tells lashes, ink and glare from texture.
    """
    mask, size = strip.mask.astype(np.float32), (WIDTH // 2, HEIGHT // 2)
    pixels, weight = (cv2.resize(plane, size, interpolation=cv2.INTER_AREA) for plane in (strip.pixels * mask, mask))
    detail = pixels - weight * _around(pixels, (17, 5)) / (_around(weight, (17, 5)) + 1e-3)
    contrast = np.sqrt(_around(detail**2, (41, 13)).clip(0) / (_around(weight, (41, 13)) + 1e-3))
    deviation = pixels - weight * (pixels.sum() / (weight.sum() + 1e-3))
    shade = deviation / (2 * np.abs(deviation).sum() / (weight.sum() + 1e-3) + 1)
    return np.stack([(detail / (contrast + 0.3)).clip(-3, 3), weight, shade.clip(-3, 3)])


def _around(plane: Array, window: tuple[int, int]) -> Array:
    reach = window[0] // 2
    return cv2.blur(cv2.copyMakeBorder(plane, 0, 0, reach, reach, cv2.BORDER_WRAP), window)[:, reach:-reach]
