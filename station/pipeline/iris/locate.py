"""From a frame to an eye crop with its outline."""

from dataclasses import dataclass

import cv2
import numpy as np

from station.domain.reasons import Reason
from station.pipeline.geometry import grey, rotation, stretching
from station.pipeline.iris.artefacts import deinterlaced, without_regular_patterns
from station.pipeline.iris.boundaries import Circle
from station.pipeline.iris.segmenter import Outline, Segmenter, crop_around
from station.support.arrays import Array, Image
from station.support.language import tr

# Below this there is too little texture to tell eyes apart.
MIN_DIAMETER = 80
NO_IRIS = tr(
    "No iris was found. Give a close-up of one open eye from an infrared iris camera; "
    "the iris must be {least} pixels across or more, and a webcam gives about 30.",
    least=MIN_DIAMETER,
)
# A healthy pupil is about this far from round, so a lesser stretch is left alone.
_ROUND = 0.08
_MOST_LOOKS = 5


@dataclass(frozen=True)
class LocatedEye:
    """In `crop` the eye is upright and its iris round, however it lay in the frame.

    `banding` is the mean of the regular patterns that were taken out of it, in grey levels.
    """

    crop: Image
    outline: Outline
    to_frame: Array
    banding: float

    @property
    def limbus(self) -> Circle:
        """In the frame."""
        return self.outline.limbus.moved(self.to_frame)


def locate(segmenter: Segmenter, frame: Image) -> LocatedEye:
    frame = deinterlaced(grey(frame))
    rough = segmenter.find(frame)
    eye = set_right(segmenter, frame, rough) if rough else None
    if eye is None:
        raise Reason.NO_IRIS.refusal(NO_IRIS)
    if 2 * eye.limbus.radius < MIN_DIAMETER:
        raise Reason.IRIS_SMALL.refusal(
            tr(
                "The iris is too small: {found:.0f} pixels across, and {least} are needed. "
                "Move closer, or use an infrared iris camera.",
                found=2 * eye.limbus.radius,
                least=MIN_DIAMETER,
            )
        )
    return eye


def look(segmenter: Segmenter, frame: Image, rough: Circle, correction: Array | None = None) -> LocatedEye | None:
    """The eye as it is outlined in one crop, which `crop_around` takes."""
    taken, to_crop = crop_around(frame, rough, correction)
    crop = without_regular_patterns(taken)
    if (outline := segmenter.outline(crop)) is None:
        return None
    return LocatedEye(crop, outline, cv2.invertAffineTransform(to_crop), cv2.mean(cv2.absdiff(taken, crop))[0])


def set_right(segmenter: Segmenter, frame: Image, rough: Circle) -> LocatedEye | None:
    """The outline is most exact on a centred, upright and round iris, so the crop is taken anew until it shows one."""
    eye, correction, least_stretch = None, np.eye(2), _ROUND
    for _ in range(_MOST_LOOKS):
        eye = look(segmenter, frame, rough, correction)
        if eye is None:
            return None
        outline = eye.outline
        miss = (eye.limbus.offset_from(rough) + abs(eye.limbus.radius - rough.radius)) / eye.limbus.radius
        rough = eye.limbus
        if miss >= 0.1:
            continue
        if not outline.turn and abs(outline.stretch) < least_stretch:
            break
        if abs(outline.stretch) >= least_stretch:
            correction, least_stretch = stretching(-outline.stretch) @ correction, _ROUND / 3
        correction = rotation(-outline.turn) @ correction
    return eye
