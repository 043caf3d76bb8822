"""Whether a face is good enough to decide on."""

from collections.abc import Mapping

import cv2
import numpy as np

from station.domain.reasons import Reason
from station.pipeline.face.align import CROP, INNER, alignment, face_size, is_in_frame
from station.pipeline.face.identity import most_closeness
from station.pipeline.face.subject import LIKE_SIZE, rivalry
from station.pipeline.geometry import grey, moved
from station.pipeline.quality import Limit, Meter, Quality
from station.support.arrays import Array, Image
from station.support.language import tr

# What the inspector recognises.
FLAWS = ("mask", "dark glasses", "blurred", "moving", "grainy", "coarse", "dotted")
# Why a face may carry no identity.
_RUINS = {
    "blurred": Reason.FACE_BLURRED,
    "moving": Reason.FACE_MOVING,
    "grainy": Reason.FACE_GRAINY,
    "coarse": Reason.FACE_COARSE,
    "dotted": Reason.FACE_DOTTED,
    "covered": Reason.FACE_COVERED,
    "negative": Reason.FACE_NEGATIVE,
    "turned": Reason.FACE_DISTORTED,
}
LIMITS = (
    Limit("rival", Reason.TWO_FACES, most=LIKE_SIZE),
    Limit("size", Reason.FACE_SMALL, least=22),
    Limit("in frame", Reason.FACE_CUT_OFF, least=0.9),
    Limit("brightness", Reason.FACE_DARK, least=8),
    Limit("brightness", Reason.FACE_BRIGHT, most=240),
    Limit("contrast", Reason.FACE_FLAT, least=6),
    Limit("mask", Reason.MASK, most=0.4),
    Limit("dark glasses", Reason.DARK_GLASSES, most=0.6),
    Limit("turn", Reason.HEAD_TURNED, most=0.75),
    Limit("brightness", Reason.FACE_DARK, least=35, explains=True),
    Limit("brightness", Reason.FACE_BRIGHT, most=225, explains=True),
    *(Limit(flaw, _RUINS[flaw], most=0.6) for flaw in FLAWS if flaw in _RUINS),
    *(Limit(f"near {cause}", reason, most=most_closeness(cause)) for cause, reason in _RUINS.items()),
)
METERS = (
    Meter("size", tr("Size"), good=60),
    Meter("contrast", tr("Light"), good=25),
    Meter("sharpness", tr("Sharpness"), good=0.17, poor=0.06),
    Meter("turn", tr("Pose"), good=0),
)
_INNER_GRID = np.mgrid[INNER][::-1, ::4, ::4].reshape(2, -1).T


def assess(
    frame: Image, faces: Array, crop: Image, lit: Image, flaws: Mapping[str, float], ruin: tuple[str, float]
) -> Quality:
    """`faces` has the subject first, `flaws` the chance of each of FLAWS, and `ruin` is what `Ruins.nearest` gives.

    A dim face is judged by `lit`, its brightened crop, so that dark skin is not taken for a lack of light.
    """
    inner = grey(lit)[INNER].astype(np.float32)
    points = moved(faces[0], alignment(faces[0]))
    detail = cv2.GaussianBlur(inner, (0, 0), 0.8) - cv2.GaussianBlur(inner, (0, 0), 1.6)
    cause, closeness = ruin
    measures = {
        "rival": rivalry(faces, frame),
        "size": face_size(faces[0]),
        "in frame": float(is_in_frame(faces[0], _INNER_GRID, frame).mean()),
        "brightness": float(grey(crop)[INNER].mean()),
        "contrast": float(inner.std()),
        "sharpness": float(detail.std() / (inner.std() + 1)),
        "turn": float(abs(points[2, 0] - CROP / 2) / max(1, points[1, 0] - points[0, 0])),
        **flaws,
        **{f"near {one}": closeness * (one == cause) for one in _RUINS},
    }
    return Quality.judged(measures, LIMITS, METERS)
