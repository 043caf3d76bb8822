"""Whether a face is good enough to decide on."""

from collections.abc import Mapping

import cv2
import numpy as np

from station.pipeline.face.align import CROP, INNER, alignment, exposed, face_size, is_in_frame
from station.pipeline.face.identity import most_closeness
from station.pipeline.face.subject import LIKE_SIZE, rivalry
from station.pipeline.geometry import grey, moved
from station.pipeline.quality import Limit, Meter, Quality
from station.support.arrays import Array, Image
from station.support.language import tr

TWO_FACES = Limit(
    "rival",
    tr("Two faces of like size are in view. Show one person at a time."),
    tr("One person at a time"),
    most=LIKE_SIZE,
)
_DARK = tr("The face is too dark. Add light."), tr("Too dark: add light")
_BRIGHT = tr("The face is too bright. Lower the light."), tr("Too bright: lower the light")
# What the inspector recognises.
FLAWS = ("mask", "dark glasses", "blurred", "moving", "grainy", "coarse", "dotted")
# Why a face may carry no identity.
_RUINS = {
    "blurred": (tr("The face is blurred. Hold still and check the focus."), tr("Hold still")),
    "moving": (tr("The face is blurred by movement. Hold still."), tr("Hold still")),
    "grainy": (tr("The picture is too grainy to tell who it shows. Add light."), tr("Add light")),
    "coarse": (
        tr("The face is too pixelated or compressed to tell who it shows. Move closer, or use the original picture."),
        tr("Come closer"),
    ),
    "dotted": (
        tr("The picture is dithered, banded or printed in dots. Use the original photograph."),
        tr("Look at the camera yourself"),
    ),
    "covered": (tr("The face is covered. Show the eyes, the nose and the mouth."), tr("Uncover your face")),
    "negative": (tr("The picture is a negative, or in false colours. Use the original."), tr("Look at the camera")),
    "turned": (
        tr("The face is turned or distorted, so it does not tell who it shows. Look straight at the camera."),
        tr("Look at the camera"),
    ),
}
LIMITS = (
    TWO_FACES,
    Limit("size", tr("The face is too small. Move closer to the camera."), tr("Come closer"), least=22),
    Limit(
        "in frame",
        tr("Part of the face is outside the picture. Move to the middle."),
        tr("Move to the middle"),
        least=0.9,
    ),
    Limit("brightness", *_DARK, least=8),
    Limit("brightness", *_BRIGHT, most=240),
    Limit("contrast", tr("The face has too little contrast. Light it from the front."), tr("Face the light"), least=6),
    Limit("mask", tr("The nose and the mouth are covered. Take off the mask."), tr("Take off your mask"), most=0.4),
    Limit("dark glasses", tr("The eyes are covered. Take off dark glasses."), tr("Take off dark glasses"), most=0.6),
    Limit("turn", tr("The head is turned too far. Look at the camera."), tr("Look at the camera"), most=0.75),
    Limit("brightness", *_DARK, least=35, explains=True),
    Limit("brightness", *_BRIGHT, most=225, explains=True),
    *(Limit(flaw, *_RUINS[flaw], most=0.6) for flaw in FLAWS if flaw in _RUINS),
    *(Limit(f"near {cause}", *words, most=most_closeness(cause)) for cause, words in _RUINS.items()),
)
METERS = (
    Meter("size", tr("Size"), good=60),
    Meter("contrast", tr("Light"), good=25),
    Meter("sharpness", tr("Sharpness"), good=0.17, poor=0.06),
    Meter("turn", tr("Pose"), good=0),
)
_INNER_GRID = np.mgrid[INNER][::-1, ::4, ::4].reshape(2, -1).T


def assess(frame: Image, faces: Array, crop: Image, flaws: Mapping[str, float], ruin: tuple[str, float]) -> Quality:
    """`faces` has the subject first, `flaws` the chance of each of FLAWS, and `ruin` is what `Ruins.nearest` gives.

    A dim face is judged once it is brightened, so that dark skin is not taken for a lack of light.
    """
    inner = grey(exposed(crop))[INNER].astype(np.float32)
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
