"""From a frame to an eye crop with its outline."""

from dataclasses import dataclass

import cv2

from station.arrays import Array, Image
from station.errors import CaptureError
from station.geometry import grey
from station.iris.segmenter import Outline, Segmenter, crop_around
from station.language import tr

# Below this there is too little texture to tell eyes apart.
MIN_DIAMETER = 80
NO_IRIS = tr(
    "No iris was found. Give a close-up of one open eye from an infrared iris camera; "
    "the iris must be {least} pixels across or more, and a webcam gives about 30.",
    least=MIN_DIAMETER,
)
_LOOK = tr("Look into the iris camera")


@dataclass(frozen=True)
class LocatedEye:
    crop: Image
    outline: Outline
    to_frame: Array


def locate(segmenter: Segmenter, frame: Image) -> LocatedEye:
    frame = grey(frame)
    rough = segmenter.find(frame)
    if rough is None:
        raise CaptureError(NO_IRIS, _LOOK)
    # A poor first guess is worth a second look: the outline is most exact with the iris centred in its crop.
    for _ in range(2):
        crop, to_crop = crop_around(frame, rough)
        outline = segmenter.outline(crop)
        if outline is None:
            raise CaptureError(NO_IRIS, _LOOK)
        to_frame = cv2.invertAffineTransform(to_crop)
        eye, limbus = LocatedEye(crop, outline, to_frame), outline.limbus.moved(to_frame)
        if limbus.offset_from(rough) + abs(limbus.radius - rough.radius) < 0.1 * limbus.radius:
            break
        rough = limbus
    if 2 * limbus.radius < MIN_DIAMETER:
        raise CaptureError(
            tr(
                "The iris is too small: {found:.0f} pixels across, and {least} are needed. "
                "Move closer, or use an infrared iris camera.",
                found=2 * limbus.radius,
                least=MIN_DIAMETER,
            ),
            tr("Come closer"),
        )
    return eye
