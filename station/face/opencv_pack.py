"""The opencv pack: the YuNet detector and the SFace encoder."""

from pathlib import Path

import cv2
import numpy as np

from station.arrays import Array, Image
from station.geometry import fitted
from station.runtime.published import published_network

LEAST_SCORE = 0.75
_STRIDES = (8, 16, 32)
_MOST_OVERLAP = 0.3


class YuNet:
    def __init__(self, path: Path) -> None:
        self._network = published_network(path)

    def __call__(self, frame: Image) -> Array:
        """The landmarks of every face in an RGB frame, N×5×2."""
        # The second size is for a face that fills the frame, the third for a distant one.
        for size in (256, 128, 640):
            view, scale = fitted(frame, size, _STRIDES[-1])
            if len(faces := self._faces(view)):
                break
        return faces / scale

    def _faces(self, view: Image) -> Array:
        # For each stride the network gives every cell's class, objectness, box and landmarks.
        outputs, found = self._network(view.transpose(2, 0, 1)[None, ::-1]), []
        for level, stride in enumerate(_STRIDES):
            classes, objects, boxes, marks = (output[0] for output in outputs[level :: len(_STRIDES)])
            scores = np.sqrt(classes * objects)[:, 0]
            cells = np.flatnonzero(scores >= LEAST_SCORE)
            places = np.column_stack(np.divmod(cells, view.shape[1] // stride)[::-1])
            sides = np.exp(boxes[cells, 2:])
            rectangles = np.hstack([places + boxes[cells, :2] - sides / 2, sides]) * stride
            found.append((scores[cells], rectangles, (marks[cells].reshape(-1, 5, 2) + places[:, None]) * stride))
        scores, rectangles, landmarks = map(np.concatenate, zip(*found, strict=True))
        return landmarks[list(cv2.dnn.NMSBoxes(rectangles.tolist(), scores.tolist(), 0, _MOST_OVERLAP))]


class SFace:
    def __init__(self, path: Path) -> None:
        self._network = published_network(path)

    def __call__(self, faces: Array) -> list[Array]:
        """N×112×112×3 RGB in 0–255 to N unit vectors."""
        (features,) = self._network(faces.transpose(0, 3, 1, 2))
        return [features / np.linalg.norm(features, axis=1, keepdims=True)]
