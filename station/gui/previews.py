"""What the operator sees of a sample. This imports the models, so only the worker thread imports it."""

import cv2
import numpy as np

from station.arrays import Array, Image
from station.encoder import Sample
from station.face.align import TEMPLATE
from station.geometry import colour
from station.iris.reader import EyeSample

_USABLE, _MASKED, _BOUNDARY = (70, 220, 130), (200, 60, 60), (255, 200, 60)


def pictures(sample: Sample) -> tuple[Image, Image | None]:
    """The aligned face or the outlined eye; and for an eye, its strip with the masked parts tinted."""
    picture = colour(sample.crop).copy()
    if not isinstance(sample, EyeSample):
        for x, y in TEMPLATE:
            _circle(picture, x, y, 1.5, _USABLE)
        return picture, None
    lids = cv2.findContours(sample.outline.usable.astype(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]
    for edge in (sample.outline.pupil, sample.outline.limbus):
        _circle(picture, edge.x, edge.y, edge.radius, _BOUNDARY)
    cv2.drawContours(picture, lids, -1, _USABLE, 1, cv2.LINE_AA)
    strip = colour(sample.strip.pixels)
    strip[~sample.strip.mask] = strip[~sample.strip.mask] // 2 + np.array(_MASKED, np.uint8) // 2
    return picture, strip


def caption(sample: Sample) -> str:
    measures = sample.quality.measures
    if isinstance(sample, EyeSample):
        return f"{measures['usable area']:.0%} of the iris usable, {2 * measures['radius']:.0f} pixels across."
    return f"{measures['size']:.0f} pixels between the eyes."


def _circle(picture: Array, x: float, y: float, radius: float, shade: tuple[int, int, int]) -> None:
    cv2.circle(picture, (round(16 * x), round(16 * y)), round(16 * radius), shade, 1, cv2.LINE_AA, 4)
