"""Affine maps of the image plane, as 2×3 matrices."""

import math

import cv2
import numpy as np

from station.support.arrays import Array, Image


def similarity(centre: Array | tuple[float, float], to: tuple[float, float], scale: float, angle: float = 0) -> Array:
    """The map that scales, turns (in degrees) about `centre`, and puts `centre` at `to`."""
    matrix = cv2.getRotationMatrix2D((float(centre[0]), float(centre[1])), angle, scale)
    matrix[:, 2] += np.subtract(to, centre)
    return matrix


def composed(second: Array, first: Array) -> Array:
    return np.asarray(second @ np.vstack([first, (0, 0, 1)]))


def about(centre: Array | tuple[float, float], linear: Array) -> Array:
    """The map that applies a 2×2 matrix and leaves `centre` where it is."""
    return np.column_stack([linear, centre - linear @ centre])


def rotation(angle: float) -> Array:
    """The 2×2 matrix of an anticlockwise turn in degrees."""
    return similarity((0, 0), (0, 0), 1, angle)[:, :2]


def stretching(stretch: complex) -> Array:
    """The 2×2 matrix that makes a circle an ellipse of the same area.

    The size of `stretch` is the logarithm of the long axis over the short one, and its angle is twice the long axis's.
    Small stretches therefore add and average as numbers do.
    """
    turn = rotation(-np.degrees(np.angle(stretch)) / 2)
    return np.asarray(turn @ np.diag(np.exp([abs(stretch) / 2, -abs(stretch) / 2])) @ turn.T)


def scale_of(matrix: Array) -> float:
    (a, b), (c, d) = matrix[:, :2].tolist()
    return math.sqrt(abs(a * d - b * c))


def moved(points: Array, matrix: Array) -> Array:
    return np.asarray(points @ matrix[:, :2].T + matrix[:, 2])


def warp(image: Image, matrix: Array, size: tuple[int, int], border: int = cv2.BORDER_REPLICATE) -> Image:
    """Apply `matrix` into an image of `size` (width, height), without aliasing when it shrinks."""
    matrix = matrix.astype(np.float64)
    while scale_of(matrix) < 0.6 and min(image.shape[:2]) > 1:
        height, width = image.shape[0] // 2, image.shape[1] // 2
        image = cv2.resize(image[: 2 * height, : 2 * width], (width, height), interpolation=cv2.INTER_AREA)
        matrix = matrix @ np.array([[2, 0, 0.5], [0, 2, 0.5], [0, 0, 1]])
    return cv2.warpAffine(image, matrix, size, flags=cv2.INTER_LINEAR, borderMode=border)


def fitted(image: Image, long_side: int, multiple: int) -> tuple[Image, float]:
    """Scale an image to `long_side`, extended so that both sides are multiples of `multiple`; also the scale."""
    scale = long_side / max(image.shape[:2])
    height, width = (max(1, -(-round(side * scale) // multiple)) * multiple for side in image.shape[:2])
    return warp(image, similarity((0, 0), (0, 0), scale), (width, height)), scale


def brightened(image: Image, level: float, target: float) -> Image:
    """The image with the gain that takes a grey `level` up to `target`. It is never darkened."""
    return image if level >= target else cv2.convertScaleAbs(image, alpha=(target + 1) / (level + 1))


def grey(image: Image) -> Image:
    return image if image.ndim == 2 else cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)


def colour(image: Image) -> Image:
    return image if image.ndim == 3 else cv2.cvtColor(image, cv2.COLOR_GRAY2RGB)
