"""What the operator sees of a sample, and of a record."""

from dataclasses import dataclass

import cv2
import numpy as np

from station.desk import Desk
from station.domain.people import Person
from station.domain.traits import Trait
from station.pipeline.encoder import Sample
from station.pipeline.face.align import TEMPLATE
from station.pipeline.geometry import colour
from station.pipeline.iris.reader import EyeSample
from station.pipeline.marks import boundaries, lids
from station.support.arrays import Array, Image

_USABLE, _MASKED, _BOUNDARY = (70, 220, 130), (200, 60, 60), (255, 200, 60)
# OpenCV draws between pixels from whole numbers with so many fractional bits.
_FINE_BITS = 4
_FINE = 2**_FINE_BITS
# The outermost margin of a face crop is often beyond its frame.
_FACE_WITHIN = np.s_[14:-14, 14:-14]


@dataclass(frozen=True, eq=False)
class Preview:
    """With the aligned face or the outlined eye; and for an eye, its strip with the masked parts tinted."""

    sample: Sample
    picture: Image
    strip: Image | None


@dataclass(frozen=True)
class Record:
    """A person, with their enrolled photo."""

    person: Person
    photo: Image | None


def preview_of(sample: Sample) -> Preview:
    picture = colour(sample.crop).copy()
    if not isinstance(sample, EyeSample):
        for x, y in TEMPLATE:
            cv2.circle(picture, (round(_FINE * x), round(_FINE * y)), 20, _USABLE, cv2.FILLED, cv2.LINE_AA, _FINE_BITS)
        return Preview(sample, picture, None)
    _draw(picture, boundaries(sample), _BOUNDARY)
    _draw(picture, lids(sample), _USABLE)
    strip = colour(sample.strip.pixels)
    strip[~sample.strip.mask] = strip[~sample.strip.mask] // 2 + np.array(_MASKED, np.uint8) // 2
    return Preview(sample, picture, strip)


def enrolled(desk: Desk, person: Person) -> dict[Trait, Image]:
    """The first stored crop of each trait."""
    crops = desk.photos(person)
    return {trait: each[0][_FACE_WITHIN] if trait is Trait.FACE else each[0] for trait, each in crops.items()}


def record_of(desk: Desk, person: Person | None) -> Record | None:
    return Record(person, next(iter(enrolled(desk, person).values()), None)) if person else None


def _draw(picture: Image, lines: list[Array], shade: tuple[int, int, int]) -> None:
    cv2.polylines(
        picture, [(_FINE * line).round().astype(np.int32) for line in lines], True, shade, 1, cv2.LINE_AA, _FINE_BITS
    )
