"""Alignment of a face on five landmarks."""

import cv2
import numpy as np

from station.pipeline.geometry import brightened, moved, warp
from station.support.arrays import Array, Image

CORE = 112
MARGIN = 24
# The gallery keeps this crop: its margin lets a later encoder look beyond today's core.
CROP = CORE + 2 * MARGIN
# Eyes, nose tip and mouth corners, left to right in the image: the field's usual 112×112 template.
TEMPLATE = MARGIN + np.array(
    [[38.2946, 51.6963], [73.5318, 51.5014], [56.0252, 71.7366], [41.5493, 92.3655], [70.7299, 92.2041]]
)
# From the brows to the chin and from cheek to cheek: the part of a crop that is face whatever the hair.
INNER = np.s_[60:126, 52:108]
_WELL_LIT = 100
_TEMPLATE_SPREAD = TEMPLATE.var(axis=0).sum()


def alignment(landmarks: Array) -> Array:
    """The least-squares similarity from five landmarks to the template."""
    source, target = landmarks @ (1, 1j), TEMPLATE @ (1, 1j)
    centred = source - source.mean()
    turn = np.vdot(centred, target - target.mean()) / np.vdot(centred, centred)
    shift = target.mean() - turn * source.mean()
    return np.array([[turn.real, -turn.imag, shift.real], [turn.imag, turn.real, shift.imag]])


def aligned(frame: Image, landmarks: Array) -> Image:
    return warp(frame, alignment(landmarks), (CROP, CROP), cv2.BORDER_CONSTANT)


def exposed(crop: Image) -> Image:
    """A dim crop with the gain that a good exposure of the face would have had."""
    return brightened(crop, float(crop[INNER].mean()), _WELL_LIT)


def is_in_frame(landmarks: Array, points: Array, frame: Image) -> Array:
    """Whether the frame shows each of some points of a face's aligned crop."""
    sources = moved(points, cv2.invertAffineTransform(alignment(landmarks)))
    return np.asarray(((sources >= 0) & (sources < frame.shape[1::-1])).all(axis=1))


def core(crops: Image) -> Image:
    """The central 112×112 of one crop or of a stack of them."""
    return crops[..., MARGIN:-MARGIN, MARGIN:-MARGIN, :]


def face_size(landmarks: Array) -> float:
    """The pixels between the eyes of a frontal face whose landmarks spread as far as these."""
    return float(np.sqrt(landmarks.var(axis=0).sum() / _TEMPLATE_SPREAD) * (TEMPLATE[1, 0] - TEMPLATE[0, 0]))
