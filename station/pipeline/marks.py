"""What the models found in a picture, as points and lines to draw on it."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from station.pipeline.encoder import Sample
from station.pipeline.face.reader import FaceSample
from station.pipeline.geometry import moved
from station.pipeline.iris.reader import EyeSample
from station.support.arrays import Array

_ANGLES = np.linspace(0, 2 * np.pi, 49)
_UNIT_CIRCLE = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])
# Edges of fewer pixels are specks.
_SHORTEST_EDGE = 9


@dataclass(frozen=True)
class Marks:
    """In the frame's pixels. The lines are closed."""

    points: Sequence[Array] = ()
    lines: Sequence[Array] = ()

    @classmethod
    def of(cls, sample: Sample) -> Marks:
        if isinstance(sample, FaceSample):
            return cls(points=() if sample.landmarks is None else list(sample.landmarks.reshape(-1, 2)))
        assert sample.to_frame is not None
        return cls(lines=[moved(line, sample.to_frame) for line in (*boundaries(sample), *lids(sample))])


def boundaries(eye: EyeSample) -> list[Array]:
    """The pupil and the limbus, as closed lines in the crop."""
    return [(edge.x, edge.y) + edge.radius * _UNIT_CIRCLE for edge in (eye.outline.pupil, eye.outline.limbus)]


def lids(eye: EyeSample) -> list[Array]:
    """The edge of the iris that lids and lashes leave, as closed lines in the crop."""
    edges = cv2.findContours(eye.outline.usable.astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    return [cv2.approxPolyDP(edge, 0.8, True)[:, 0].astype(float) for edge in edges if len(edge) >= _SHORTEST_EDGE]
