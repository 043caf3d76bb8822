"""Soft-edged painting, and the noise of a camera."""

import cv2
import numpy as np

from station.support.arrays import Array, Image

Colour = Array | tuple[float, float, float] | float


def oval(x: float, y: float, width: float, height: float, start: float = 0, end: float = 360) -> Array:
    """Points on an ellipse with the given half-axes; angles run clockwise from three o'clock."""
    angles = np.radians(np.linspace(start, end, 48))
    return np.column_stack([x + width * np.cos(angles), y + height * np.sin(angles)])


def coverage(shape: tuple[int, ...], points: Array, softness: float = 0.7, line: int = 0) -> Array:
    """How much of each pixel a polygon covers, or with `line` a stroke of that width."""
    plane, path = np.zeros(shape[:2], np.uint8), [np.round(points * 16).astype(np.int32)]
    if line:
        cv2.polylines(plane, path, False, 255, line, cv2.LINE_AA, 4)
    else:
        cv2.fillPoly(plane, path, 255, cv2.LINE_AA, 4)
    return cv2.GaussianBlur(plane, (0, 0), softness) / np.float32(255)


def paint(picture: Array, cover: Array, colour: Colour) -> None:
    left, top, width, height = cv2.boundingRect((cover > 0.004).astype(np.uint8))
    area = np.s_[top : top + height, left : left + width]
    shade = np.asarray(colour, np.float32)
    shade = shade[area] if shade.ndim > 1 else shade
    picture[area] += (cover[area][..., None] if picture.ndim == 3 else cover[area]) * (shade - picture[area])


def photographed(random: np.random.Generator, picture: Array) -> Image:
    noise = random.standard_normal(picture.shape[:2], dtype=np.float32) * 2
    exposed = picture * np.float32(random.uniform(0.9, 1.08)) + (noise[..., None] if picture.ndim == 3 else noise)
    return np.asarray(exposed.clip(0, 255).astype(np.uint8))
