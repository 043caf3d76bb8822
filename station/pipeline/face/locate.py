"""Finding faces as they lie: at any turn, of any size, and in any light that leaves them visible."""

from collections.abc import Iterator
from typing import NamedTuple, Protocol

import numpy as np

from station.pipeline.face.align import face_size
from station.pipeline.geometry import brightened, fitted
from station.support.arrays import Array, Image

# In distances between the eyes. A weaker face nearer than this is a forehead or a cheek of the stronger one.
_APART = 1.7
# A face with this score ends the search. Nearly every upright one has it, and clutter does not.
_SURE = 6.5
# No search enlarges a frame beyond this, since it would find only faces that are far too small.
_FINEST_SCALE = 0.6


class Found(NamedTuple):
    """`score` is the log odds that these landmarks level a face."""

    score: float
    landmarks: Array


class FaceDetector(Protocol):
    """`searches` gives the long sides at which a frame is viewed, in rounds. The search ends with a sure face."""

    searches: tuple[tuple[int, ...], ...]
    multiple: int

    def propose(self, view: Image) -> list[Array]:
        """The rough landmarks of whatever may be a fairly upright face."""

    def confirm(self, frame: Image, face: Array) -> Found | None:
        """The landmarks as they are found on the levelled face, or None if it is not a face."""


def find_faces(detector: FaceDetector, frame: Image) -> Array:
    """The landmarks of every face in an RGB frame, N×5×2."""
    best: list[Found] = []
    for proposals in _searches(detector, frame):
        faces = _distinct([found for face in proposals if (found := detector.confirm(frame, face))])
        # The faces of one picture lie the same way, so what only other searches show is clutter.
        best = max(best, faces, key=_surest)
        if _surest(best) >= _SURE:
            break
    return np.array([face.landmarks for face in best]).reshape(-1, 5, 2)


def _surest(faces: list[Found]) -> float:
    return faces[0].score if faces else 0


def _searches(detector: FaceDetector, frame: Image) -> Iterator[list[Array]]:
    """The proposals at each quarter turn of each round of sizes, in the frame's pixels."""
    for sizes in _rounds(detector, frame):
        views = [_view(frame, size, detector.multiple) for size in sizes]
        for quarters in range(4):
            yield [face / scale for view, scale in views for face in _proposed(detector, view, quarters)]


def _view(frame: Image, size: int, multiple: int) -> tuple[Image, float]:
    """The frame at a size, brightened if it is dim; also the scale."""
    view, scale = fitted(frame, size, multiple)
    return brightened(view, float(np.percentile(view[::4, ::4], 98)), 160), scale


def _rounds(detector: FaceDetector, frame: Image) -> Iterator[tuple[int, ...]]:
    done = 0
    for sizes in detector.searches:
        finest = max(done, round(_FINEST_SCALE * max(frame.shape[:2])))
        if not done or max(sizes) < done:
            yield sizes
        elif finest > 1.3 * done:
            yield tuple(min(size, finest) for size in sizes)
        done = max(done, *sizes)


def _proposed(detector: FaceDetector, view: Image, quarters: int) -> Iterator[Array]:
    """The proposals in a view that is turned anticlockwise by some quarters, in the view's own pixels."""
    turned = np.ascontiguousarray(np.rot90(view, quarters))
    centre, turned_centre = (complex(image.shape[1] - 1, image.shape[0] - 1) / 2 for image in (view, turned))
    for face in detector.propose(turned):
        points = (face @ (1, 1j) - turned_centre) * 1j**quarters + centre
        yield np.column_stack([points.real, points.imag])


def _distinct(faces: list[Found]) -> list[Found]:
    """Each face once, the surest first."""
    kept: list[Found] = []
    for face in sorted(faces, key=lambda face: -face.score):
        gaps = ((face.landmarks - other.landmarks).mean(axis=0) / face_size(other.landmarks) for other in kept)
        if all(np.linalg.norm(gap) > _APART for gap in gaps):
            kept.append(face)
    return kept
