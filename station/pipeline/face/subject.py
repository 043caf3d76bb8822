"""Which of the faces in a frame is the subject's, and whether another rivals it."""

import cv2
import numpy as np

from station.pipeline.face.align import CORE, INNER, MARGIN, aligned, face_size, is_in_frame
from station.pipeline.geometry import grey
from station.support.arrays import Array, Image

# From this share of the subject's size, another face is close enough to be the visitor's.
LIKE_SIZE = 0.7
_CORE_CORNERS = MARGIN + CORE * np.array([[0, 0], [0, 1], [1, 0], [1, 1]])
# A ghost portrait correlates at least so well with the main one, and has at most this share of its contrast.
_SAME_PICTURE, _PALER = 0.85, 0.85


def subject_first(faces: Array, frame: Image) -> Array:
    """The faces by prominence, without the pale copy of its portrait that an identity card bears."""
    if len(faces) > 1:
        inners = [cv2.GaussianBlur(grey(aligned(frame, face)), (0, 0), 2) for face in faces]
        faces = faces[[not any(_is_ghost(one, other) for other in inners) for one in inners]]
    return faces[np.argsort(-_prominence(faces, frame))]


def rivalry(faces: Array, frame: Image) -> float:
    """How nearly another face is the subject too, where 1 is as much as the first of `faces`.

    A face that is whole counts by its size, and so does each of a crowd. A single one at the edge counts for less.
    """
    sizes = np.array([face_size(face) for face in faces]) / face_size(faces[0])
    crowd = (sizes > LIKE_SIZE).sum() > 2
    whole = [crowd or is_in_frame(face, _CORE_CORNERS, frame).all() for face in faces]
    prominence = _prominence(faces, frame)
    return float(np.maximum(sizes * whole, prominence / prominence[0])[1:].max(initial=0))


def _prominence(faces: Array, frame: Image) -> Array:
    """The subject is the large face near the middle, never the one that matches best."""
    offsets = faces.mean(axis=1) / frame.shape[1::-1] - 0.5
    return np.asarray([face_size(face) for face in faces] * np.exp(-(offsets**2).sum(axis=1) / 0.14))


def _is_ghost(crop: Image, other: Image) -> bool:
    if crop[INNER].std() >= _PALER * other[INNER].std() or crop[INNER].mean() <= other[INNER].mean():
        return False
    return bool(cv2.matchTemplate(other, crop[INNER], cv2.TM_CCOEFF_NORMED).max() >= _SAME_PICTURE)
