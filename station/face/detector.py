"""The builtin pack's detector: one network proposes faces, another confirms each and places its landmarks."""

from pathlib import Path

import cv2
import numpy as np

from station.arrays import Array, Image
from station.face.align import CROP, TEMPLATE, alignment, face_size
from station.geometry import fitted, moved, warp
from station.runtime.own import own_network

STRIDE = 8
PATCH = 64
PATCH_TEMPLATE = TEMPLATE * PATCH / CROP
# Long sides at which a frame is searched: for faces from the whole frame down to a ninth of it, then for smaller ones.
SEARCHES = ((72, 192), (512,))
MOST_PROPOSALS = 6
# In distances between the eyes. A weaker face nearer than this is a forehead or a cheek of the stronger one.
_APART = 1.7


def to_patch(landmarks: Array) -> Array:
    return alignment(landmarks) * PATCH / CROP


class Detector:
    def __init__(self, weights: Path) -> None:
        self._propose, self._refine = own_network("face-proposer", weights), own_network("face-refiner", weights)

    def __call__(self, frame: Image) -> Array:
        """The landmarks of every face in an RGB frame, N×5×2."""
        for sizes in SEARCHES:
            proposals = [face for size in sizes for face in self._proposals(frame, size)]
            faces = self._confirmed(frame, self._confirmed(frame, proposals, 0.2), 0.97)
            if faces:
                break
        return np.array(faces).reshape(-1, 5, 2)

    def _proposals(self, frame: Image, size: int) -> list[Array]:
        view, scale = fitted(frame, size, STRIDE)
        (logits,), (landmarks,) = self._propose(view[None])
        peaks = (logits == cv2.dilate(logits, np.ones((3, 3), np.uint8))) & (logits > -2)
        best = np.argsort(-logits[peaks])[:MOST_PROPOSALS]
        return [face / scale for face in landmarks[peaks][best] if face_size(face) > 2]

    def _confirmed(self, frame: Image, faces: list[Array], least_chance: float) -> list[Array]:
        """Better landmarks for those of `faces` that are faces, each face once."""
        if not faces:
            return []
        maps = [to_patch(face) for face in faces]
        patches = np.stack([warp(frame, matrix, (PATCH, PATCH), cv2.BORDER_CONSTANT) for matrix in maps])
        logits, landmarks = self._refine(patches)
        chances, kept = (1 + np.tanh(logits / 2)) / 2, list[Array]()
        for index in np.argsort(-chances)[: (chances > least_chance).sum()]:
            face = moved(landmarks[index], cv2.invertAffineTransform(maps[index]))
            if all(np.linalg.norm((face - other).mean(axis=0)) > _APART * face_size(other) for other in kept):
                kept.append(face)
        return kept
