"""Circles and ellipses fitted to the segmenter's maps."""

from dataclasses import dataclass

import cv2
import numpy as np

from station.pipeline.geometry import moved, scale_of
from station.support.arrays import Array

_RAYS = np.exp(2j * np.pi * np.arange(64) / 64)
_ALONG = np.array([_RAYS.real, _RAYS.imag], np.float32)[..., None]


@dataclass(frozen=True)
class Circle:
    x: float
    y: float
    radius: float

    def moved(self, matrix: Array) -> Circle:
        x, y = moved(np.array([self.x, self.y]), matrix)
        return Circle(float(x), float(y), self.radius * scale_of(matrix))

    def offset_from(self, other: Circle) -> float:
        return float(np.hypot(self.x - other.x, self.y - other.y))


def fit_circle(points: Array) -> Circle:
    """Least squares over N×2 points, reweighted so that stray ones count little."""
    design = np.column_stack([2 * points, np.ones(len(points))])
    squares, weights = (points**2).sum(axis=1), np.ones(len(points))
    for _ in range(3):
        weighted = design.T * weights**2
        x, y, rest = cv2.solve(weighted @ design, weighted @ squares[:, None], flags=cv2.DECOMP_SVD)[1].ravel().tolist()
        radius = max(rest + x * x + y * y, 1e-6) ** 0.5
        misses = np.hypot(points[:, 0] - x, points[:, 1] - y) - radius
        weights = 1 / (1 + (misses / (0.04 * radius + 0.5)) ** 2)
    return Circle(float(x), float(y), float(radius))


def fit_stretch(points: Array, circle: Circle) -> complex:
    """How the ellipse through N×2 points departs from their circle, as `geometry.stretching` takes it."""
    spokes = points @ (1, 1j) - complex(circle.x, circle.y)
    waves = np.exp(1j * np.angle(spokes))[:, None] ** (1, 2)
    design = np.column_stack([np.ones(len(points)), waves.real, waves.imag])
    _, _, cosine, _, sine = np.linalg.lstsq(design, np.log(np.abs(spokes) + 1e-3))[0]
    return 2 * complex(cosine, sine)


def largest_edge(chances: Array, support: Array | None = None) -> Array | None:
    """N×2 points around the largest blob of a map of probabilities, or the blob that holds most `support`."""
    count, labels, stats, centres = cv2.connectedComponentsWithStats((chances > 0.5).astype(np.uint8))
    if count < 2:
        return None
    sizes = stats[:, cv2.CC_STAT_AREA] if support is None else np.bincount(labels.astype(int).ravel(), support.ravel())
    blob = 1 + int(sizes[1:].argmax())
    near = cv2.dilate((labels == blob).astype(np.uint8), np.ones((5, 5), np.uint8))
    centre, reach = centres[blob] @ (1, 1j), stats[blob, 2:4].max() * 0.8 + 3
    steps = np.arange(0.25, reach, 0.5, dtype=np.float32)
    x, y = (np.float32(start) + along * steps for start, along in zip(centres[blob], _ALONG, strict=True))
    samples = cv2.remap(chances * near, x, y, cv2.INTER_LINEAR)
    # The probability summed along a ray is the distance to the edge, to a fraction of a pixel.
    edge = centre + _RAYS * samples.sum(axis=1) * 0.5
    points = np.column_stack([edge.real, edge.imag])
    inside = ((points > 1) & (points < np.array(chances.shape[::-1]) - 2)).all(axis=1)
    return points[inside] if inside.sum() >= len(_RAYS) // 4 else None
