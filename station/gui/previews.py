"""What the operator sees of a sample. This imports the models, so only worker threads import it."""

import cv2
import numpy as np

from station.desk import Desk
from station.desk.live import boundaries, lids
from station.desk.stored import from_stored
from station.domain.people import Person
from station.domain.traits import Trait
from station.gui.taken import Preview
from station.pipeline.encoder import Sample
from station.pipeline.face.align import TEMPLATE
from station.pipeline.geometry import colour
from station.pipeline.iris.reader import EyeSample
from station.support.arrays import Array, Image

_USABLE, _MASKED, _BOUNDARY = (70, 220, 130), (200, 60, 60), (255, 200, 60)


def taken(sample: Sample, source: str = "") -> Preview:
    """With the aligned face or the outlined eye; and for an eye, its strip with the masked parts tinted."""
    picture = colour(sample.crop).copy()
    if not isinstance(sample, EyeSample):
        for x, y in TEMPLATE:
            cv2.circle(picture, (round(16 * x), round(16 * y)), 20, _USABLE, cv2.FILLED, cv2.LINE_AA, 4)
        return Preview(sample, source, picture, None)
    _draw(picture, boundaries(sample), _BOUNDARY)
    _draw(picture, lids(sample), _USABLE)
    strip = colour(sample.strip.pixels)
    strip[~sample.strip.mask] = strip[~sample.strip.mask] // 2 + np.array(_MASKED, np.uint8) // 2
    return Preview(sample, source, picture, strip)


def enrolled(desk: Desk, person: Person) -> dict[Trait, Image]:
    """The first stored crop of each trait."""
    first = {stored.trait: stored for stored in reversed(desk.gallery.people.samples(person.key))}
    crops = {trait: from_stored(first[trait]).crop for trait in sorted(first)}
    # The outermost margin of a face crop is often beyond its frame.
    return {trait: crop[14:-14, 14:-14] if trait is Trait.FACE else crop for trait, crop in crops.items()}


def _draw(picture: Image, lines: list[Array], shade: tuple[int, int, int]) -> None:
    cv2.polylines(picture, [(16 * line).round().astype(np.int32) for line in lines], True, shade, 1, cv2.LINE_AA, 4)
