"""The opencv pack: the YuNet detector and the SFace encoder."""

from pathlib import Path

import cv2
import numpy as np

from station.pipeline.face.align import CROP, alignment, exposed
from station.pipeline.face.locate import FaceDetector, Found
from station.pipeline.geometry import moved, warp
from station.runtime.published import published_network
from station.support.arrays import Array, Image

LEAST_SCORE = 0.75
# A turned face scores low until it is levelled.
_LEAST_PROPOSAL = 0.5
# The leveller's score from which its word alone makes a face.
_WITHOUT_YUNET = 4
_STRIDES = (8, 16, 32)
_MOST_OVERLAP = 0.3


class YuNet:
    # The second size is for a face that fills the frame, and the others are for a distant one.
    searches: tuple[tuple[int, ...], ...] = ((256,), (96,), (640,), (1600,))
    multiple = _STRIDES[-1]

    def __init__(self, path: Path, leveller: FaceDetector) -> None:
        """YuNet sees about a quarter of a face's tilt, and takes many a face on its head for an upright one."""
        self._network, self._leveller = published_network(path), leveller

    def propose(self, view: Image) -> list[Array]:
        return [landmarks for _, landmarks in self.faces(view)]

    def confirm(self, frame: Image, face: Array) -> Found | None:
        level = self._leveller.confirm(frame, face)
        matrix = alignment(level.landmarks if level else face)
        crop = warp(frame, matrix, (CROP, CROP), cv2.BORDER_CONSTANT)
        for score, landmarks in self.faces(exposed(crop)):
            if score >= LEAST_SCORE and np.abs(landmarks.mean(axis=0) - CROP / 2).max() < CROP / 4:
                return Found(level.score if level else score, moved(landmarks, cv2.invertAffineTransform(matrix)))
        # YuNet gives up on a damaged face, which is better refused for its damage.
        return level if level and level.score >= _WITHOUT_YUNET else None

    def faces(self, view: Image) -> list[tuple[float, Array]]:
        """The network's own scores and landmarks, the surest first, for an image whose sides are multiples of 32."""
        # For each stride the network gives every cell's class, objectness, box and landmarks.
        outputs, found = self._network(view.transpose(2, 0, 1)[None, ::-1]), []
        for level, stride in enumerate(_STRIDES):
            classes, objects, boxes, marks = (output[0] for output in outputs[level :: len(_STRIDES)])
            scores = np.sqrt(classes * objects)[:, 0]
            cells = np.flatnonzero(scores >= _LEAST_PROPOSAL)
            places = np.column_stack(np.divmod(cells, view.shape[1] // stride)[::-1])
            sides = np.exp(boxes[cells, 2:])
            rectangles = np.hstack([places + boxes[cells, :2] - sides / 2, sides]) * stride
            found.append((scores[cells], rectangles, (marks[cells].reshape(-1, 5, 2) + places[:, None]) * stride))
        scores, rectangles, landmarks = map(np.concatenate, zip(*found, strict=True))
        kept = cv2.dnn.NMSBoxes(rectangles.tolist(), scores.tolist(), 0, _MOST_OVERLAP)
        return [(float(scores[index]), landmarks[index]) for index in kept]


class SFace:
    def __init__(self, path: Path) -> None:
        self._network = published_network(path)

    def __call__(self, faces: Array) -> list[Array]:
        """N×112×112×3 RGB in 0–255 to N unit vectors."""
        (features,) = self._network(faces.transpose(0, 3, 1, 2))
        return [features / np.linalg.norm(features, axis=1, keepdims=True)]
