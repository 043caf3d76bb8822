"""The builtin pack's detector: one network proposes faces, another confirms each and places its landmarks."""

from pathlib import Path

import cv2
import numpy as np

from station.pipeline.face.align import CROP, TEMPLATE, alignment, face_size
from station.pipeline.face.locate import Found
from station.pipeline.geometry import moved, warp
from station.pipeline.loading import load_network
from station.support.arrays import Array, Image

STRIDE = 8
PATCH = 64
PATCH_TEMPLATE = TEMPLATE * PATCH / CROP
MOST_PROPOSALS = 6
# The refiner looks again until the landmarks move by less than this share of the distance between the eyes.
_SETTLED, _MOST_LOOKS = 0.04, 4
# Its logits at which a proposal is dropped, and at which it is a face.
_HOPELESS, _LEAST = -3.0, 2.0


def to_patch(landmarks: Array) -> Array:
    return alignment(landmarks) * PATCH / CROP


class Detector:
    # For faces from the whole frame down to a ninth of it, then for smaller ones.
    searches: tuple[tuple[int, ...], ...] = ((72, 192), (512,), (1400,))
    multiple = STRIDE

    def __init__(self, weights: Path) -> None:
        self._propose, self._refine = load_network("face-proposer", weights), load_network("face-refiner", weights)

    def propose(self, view: Image) -> list[Array]:
        (logits,), (landmarks,) = self._propose(view[None])
        peaks = (logits == cv2.dilate(logits, np.ones((3, 3), np.uint8))) & (logits > -2)
        best = np.argsort(-logits[peaks])[:MOST_PROPOSALS]
        return [face for face in landmarks[peaks][best] if face_size(face) > 2]

    def confirm(self, frame: Image, face: Array) -> Found | None:
        for _ in range(_MOST_LOOKS):
            matrix, before = to_patch(face), face
            (logit,), (landmarks,) = self._refine(warp(frame, matrix, (PATCH, PATCH), cv2.BORDER_CONSTANT)[None])
            face = moved(landmarks, cv2.invertAffineTransform(matrix))
            if logit < _HOPELESS or np.linalg.norm(face - before, axis=1).mean() < _SETTLED * face_size(before):
                break
        return Found(float(logit), face) if logit >= _LEAST else None
