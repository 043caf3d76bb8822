"""What hides or destroys a face in an aligned crop: covers, and the damage of poor cameras and printers."""

import cv2
import numpy as np
import PIL.Image

from station.pipeline.face.align import CROP, INNER, TEMPLATE
from station.pipeline.geometry import colour, grey, similarity, warp
from station.support.arrays import Array, Image
from station.training.loop import Random

_BETWEEN_EYES = TEMPLATE[:2].mean(axis=0)
_SIZE = CROP, CROP


def with_mask(random: Random, crop: Image) -> Image:
    top, side = random.uniform(4, 16), random.uniform(34, 44)
    half = np.array([(0, top), (12, top + 3), (side, top + random.uniform(3, 12)), (side - 4, 44), (16, 64), (0, 68)])
    outline = _BETWEEN_EYES + np.vstack([half, half[::-1] * (-1, 1)])
    shade = random.uniform(0, 255) + random.normal(0, 25, 3)
    return cv2.fillPoly(crop.copy(), [outline.round().astype(np.int32)], shade.tolist(), cv2.LINE_AA)


def with_spectacles(random: Random, crop: Image, tint: float) -> Image:
    """`tint` runs from 0 for clear lenses to 1 for black ones."""
    lenses, rims = np.zeros((2, *_SIZE), np.uint8)
    width, height, drop = random.uniform(13, 17), random.uniform(7, 14), random.uniform(0, 3)
    thickness, roundness = int(random.integers(1, 4)), random.uniform(0.4, 1)
    around = np.array([np.cos(angles := np.linspace(0, 2 * np.pi, 32)), np.sin(angles)]).T
    shape = np.sign(around) * np.abs(around) ** roundness * (width, height) + (0, drop)
    outlines = [(eye + shape).round().astype(np.int32) for eye in TEMPLATE[:2]]
    bridge = (_BETWEEN_EYES + np.array([(width - 18, -2), (18 - width, -2)])).round().astype(np.int32)
    cv2.fillPoly(lenses, outlines, 255, cv2.LINE_AA)
    cv2.polylines(rims, [*outlines, bridge], True, 255, thickness, cv2.LINE_AA)
    cover = np.maximum(lenses * np.float32(tint), rims)[..., None] / 255
    return np.asarray(crop + cover * (random.uniform(0, 50) - crop.astype(np.float32)), np.uint8)


def pixelated(crop: Image, block: float, smooth: bool = False) -> Image:
    small = cv2.resize(crop, None, fx=1 / block, fy=1 / block, interpolation=cv2.INTER_AREA)
    return cv2.resize(small, _SIZE, interpolation=cv2.INTER_LINEAR if smooth else cv2.INTER_NEAREST)


def compressed(crop: Image, quality: int) -> Image:
    return np.asarray(
        cv2.imdecode(cv2.imencode(".jpg", crop, [cv2.IMWRITE_JPEG_QUALITY, quality])[1], cv2.IMREAD_COLOR)
    )


def damaged(random: Random, crop: Image, cause: str, severity: float) -> Image:
    """By one of DAMAGE. From a `severity` of 1, the owner often fails to match and strangers begin to."""
    return np.asarray(DAMAGE[cause](random, crop, severity).clip(0, 255), np.uint8)


def ruined(random: Random, crop: Image, cause: str) -> Image:
    """The crop with next to none of the person left in it, by one of RUINS."""
    if cause == "turned":
        return warp(crop, similarity((CROP / 2,) * 2, (CROP / 2,) * 2, 1, random.uniform(45, 315)), _SIZE)
    if cause == "negative":
        return 255 - crop
    if cause == "covered":
        return with_spectacles(random, with_mask(random, crop), random.uniform(0.85, 1))
    return damaged(random, crop, cause, random.uniform(1.2, 2.8))


def _noisy(random: Random, crop: Image, spread: float) -> Array:
    """`spread` is the noise's, against that of the face's own grey levels."""
    grain = round(CROP / random.uniform(1, 1.6))
    noise = cv2.resize(random.standard_normal((grain, grain, random.choice([1, 3])), dtype=np.float32), _SIZE)
    return np.asarray(crop + np.atleast_3d(noise) * float(spread * grey(crop)[INNER].std() / noise.std()))


def _blurred(random: Random, crop: Image, severity: float) -> Array:
    return _noisy(random, cv2.GaussianBlur(crop, (0, 0), 2.4 * severity), max(0, random.uniform(-0.3, 0.35)))


def _smeared(random: Random, crop: Image, severity: float) -> Array:
    path, angle = np.zeros((41, 41), np.float32), random.choice([0, 90, *random.uniform(0, 180, 2)])
    path[20] = (4.75 * severity + 0.5 - np.abs(np.arange(-20, 21))).clip(0, 1)
    path = warp(path, similarity((20, 20), (20, 20), 1, angle), (41, 41))
    return _noisy(random, cv2.filter2D(crop, -1, path / path.sum()), max(0, random.uniform(-0.2, 0.2)))


def _grainy(random: Random, crop: Image, severity: float) -> Array:
    return _noisy(random, crop, 0.7 * severity)


def _coarse(random: Random, crop: Image, severity: float) -> Array:
    """In blocks, from too few pixels or from too much compression."""
    if random.random() < 0.6:
        return pixelated(crop, max(1, 4 * severity))
    side = round(CROP / random.uniform(1, 1.3) / max(1, severity**0.5))
    return cv2.resize(compressed(cv2.resize(crop, (side, side)), min(90, round(6 / severity**2))), _SIZE)


def _dotted(random: Random, crop: Image, severity: float) -> Array:
    """Under bands or a screen; or in black and white alone, as a newspaper prints it or a fax sends it."""
    kind, (y, x) = random.random(), np.mgrid[:CROP, :CROP].astype(np.float32) * float(2 * np.pi / random.uniform(4, 12))
    screen, pixels = np.sin(x + y) * np.sin(x - y), grey(crop)
    if severity < 1 or kind < 0.3:
        waves = (np.sin(x), np.sin(y), 1.5 * screen)[random.integers(3)]
        return np.asarray(crop + waves[..., None] * float(0.6 * severity**1.5 * pixels[INNER].std()))
    if kind < 0.65:
        side = round(CROP * random.uniform(0.5, 1.5))
        dots = PIL.Image.fromarray(cv2.resize(pixels, (side, side))).convert("1").convert("L")
        return colour(cv2.resize(np.asarray(dots), _SIZE))
    level = np.quantile(pixels[INNER], random.uniform(0.1, 0.8))
    return colour(255 * (pixels + screen * random.choice([0, 0, 120]) > level).astype(np.uint8))


DAMAGE = {"blurred": _blurred, "moving": _smeared, "grainy": _grainy, "coarse": _coarse, "dotted": _dotted}
RUINS = (*DAMAGE, "turned", "covered", "negative")
