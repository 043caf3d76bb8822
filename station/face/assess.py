"""Whether a face is good enough to decide on."""

import cv2
import numpy as np

from station.arrays import Array, Image
from station.face.align import CROP, alignment, face_size
from station.geometry import grey, moved
from station.language import tr
from station.quality import Limit, Meter, Quality

TWO_FACES = Limit(
    "rival", tr("Two faces of like size are in view. Show one person at a time."), tr("One person at a time"), most=0.65
)
LIMITS = (
    TWO_FACES,
    Limit("size", tr("The face is too small. Move closer to the camera."), tr("Come closer"), least=22),
    Limit(
        "in frame",
        tr("Part of the face is outside the picture. Move to the middle."),
        tr("Move to the middle"),
        least=0.9,
    ),
    Limit("brightness", tr("The face is too dark. Add light."), tr("Too dark: add light"), least=25),
    Limit("brightness", tr("The face is overexposed. Lower the light."), tr("Too bright: lower the light"), most=240),
    Limit("contrast", tr("The face has too little contrast. Light it from the front."), tr("Face the light"), least=6),
    Limit("sharpness", tr("The face is blurred. Hold still and check the focus."), tr("Hold still"), least=0.06),
    Limit("turn", tr("The head is turned too far. Look at the camera."), tr("Look at the camera"), most=0.75),
)
METERS = (
    Meter("size", tr("Size"), good=60),
    Meter("contrast", tr("Light"), good=25),
    Meter("sharpness", tr("Sharpness"), good=0.17),
    Meter("turn", tr("Pose"), good=0),
)
_INNER = np.s_[60:126, 52:108]


def assess(frame: Image, landmarks: Array, crop: Image, rival: float) -> Quality:
    """`rival` is the prominence of the next face in the frame, as a share of this one's."""
    inner = grey(crop)[_INNER].astype(np.float32)
    matrix = alignment(landmarks)
    points = moved(landmarks, matrix)
    to_inner = matrix - [[0, 0, _INNER[1].start], [0, 0, _INNER[0].start]]
    grid = np.mgrid[0 : inner.shape[1] : 4, 0 : inner.shape[0] : 4].reshape(2, -1).T
    sources = moved(grid, cv2.invertAffineTransform(to_inner))
    detail = cv2.GaussianBlur(inner, (0, 0), 0.8) - cv2.GaussianBlur(inner, (0, 0), 1.6)
    measures = {
        "rival": rival,
        "size": face_size(landmarks),
        "in frame": float(((sources >= 0) & (sources < frame.shape[1::-1])).all(axis=1).mean()),
        "brightness": float(inner.mean()),
        "contrast": float(inner.std()),
        "sharpness": float(detail.std() / (inner.std() + 1)),
        "turn": float(abs(points[2, 0] - CROP / 2) / max(1, points[1, 0] - points[0, 0])),
    }
    return Quality.judged(measures, LIMITS, METERS)
