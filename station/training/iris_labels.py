"""Masks and circles to train the segmenter on: published where they exist, else derived or model-labelled."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from station.capture.images import read_image
from station.pipeline.geometry import grey, warp
from station.pipeline.iris.boundaries import Circle, fit_circle
from station.pipeline.iris.segmenter import Segmenter, crop_around
from station.support.arrays import Array, Image
from station.synthetic.canvas import photographed
from station.synthetic.eyes import CENTRE, RADIUS, draw_eye

HIGHLIGHT = 245


@dataclass(frozen=True)
class LabelledEye:
    image: Image
    usable: Array
    pupil: Circle
    limbus: Circle


def read_mask(path: Path, image: Image) -> Array:
    return cv2.resize(grey(read_image(path)), image.shape[1::-1]) > 127


def from_row(data: Path, row: dict[str, str]) -> LabelledEye | None:
    """The labels of a row that has a mask, with highlights taken out of it."""
    image = grey(read_image(data / row["image"]))
    mask = read_mask(data / row["mask"], image)
    if row["iris_r"]:
        pupil, limbus = (Circle(*(float(row[f"{part}_{key}"]) for key in "xyr")) for part in ("pupil", "iris"))
    elif circles := circles_of(mask):
        pupil, limbus = circles
    else:
        return None
    return LabelledEye(image, mask & (image < HIGHLIGHT), pupil, limbus)


def drawn(seed: int) -> LabelledEye:
    """A drawn eye. The segmenter would otherwise take the demo's for printed lenses."""
    random, eye = np.random.default_rng(seed), draw_eye(seed, 0)
    pupil = Circle(*CENTRE, RADIUS * random.uniform(0.3, 0.46))
    image = photographed(random, cv2.GaussianBlur(eye.picture(pupil.radius), (0, 0), 0.7))
    distances = np.hypot(*(np.indices(image.shape)[::-1] - np.reshape(CENTRE, (2, 1, 1))))
    usable = (distances > pupil.radius) & (distances < RADIUS) & (eye.lid_cover < 0.3)
    return LabelledEye(image, usable, pupil, Circle(*CENTRE, RADIUS))


def circles_of(mask: Array) -> tuple[Circle, Circle] | None:
    """The pupil is the largest circle in the mask's hollow; the limbus is the circle that hugs most of its outline."""
    pixels = mask.astype(np.uint8)
    contours = cv2.findContours(pixels, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]
    if not contours:
        return None
    edge = np.concatenate(contours)[:, 0]
    (x, y), reach = cv2.minEnclosingCircle(edge)
    shifts = np.stack(np.meshgrid(np.arange(-6, 7), np.arange(-14, 15)), axis=-1).reshape(-1, 2) * reach / 110
    distances = np.linalg.norm(edge[::2] - ((x, y) + shifts)[:, None], axis=2)
    hugging = np.abs(distances - np.quantile(distances, 0.985, axis=1)[:, None] + 0.5) < 1 + reach / 100
    limbus = fit_circle(edge[::2][hugging[hugging.sum(axis=1).argmax()]])

    hull = cv2.fillConvexPoly(np.zeros_like(pixels), cv2.convexHull(edge), 1)
    _, depth, _, seed = cv2.minMaxLoc(cv2.distanceTransform(hull - pixels, cv2.DIST_L2, 5))
    pupil = Circle(seed[0], seed[1], depth)
    for slack in (0.45, 0.25, 0.12):
        near = np.abs(np.hypot(*(edge - (pupil.x, pupil.y)).T) - pupil.radius) < slack * pupil.radius + 1
        if near.sum() < 2.5 * pupil.radius + 3:
            return None
        pupil = fit_circle(edge[near])
    if pupil.offset_from(limbus) > 0.16 * limbus.radius or not 0.15 < pupil.radius / limbus.radius < 0.75:
        return None
    # The contour runs through the mask's own pixels, half a pixel from the true edge.
    return Circle(pupil.x, pupil.y, pupil.radius - 0.5), Circle(limbus.x, limbus.y, limbus.radius + 0.5)


def model_labelled(segmenter: Segmenter, image: Image) -> LabelledEye | None:
    """The segmenter's own labels, if it gives the same for the image's mirror image."""
    limbus = segmenter.find(image)
    for _ in range(2):
        if not limbus:
            return None
        crop, to_crop = crop_around(image, limbus)
        back = cv2.invertAffineTransform(to_crop)
        direct = segmenter.outline(crop)
        limbus = direct.limbus.moved(back) if direct else None
    mirrored = segmenter.outline(np.ascontiguousarray(crop[:, ::-1]))
    if not direct or not mirrored:
        return None
    flip = np.array([[-1, 0, len(crop) - 1], [0, 1, 0]])
    circles = []
    for one, other in ((direct.pupil, mirrored.pupil.moved(flip)), (direct.limbus, mirrored.limbus.moved(flip))):
        if one.offset_from(other) + abs(one.radius - other.radius) > 0.06 * direct.limbus.radius:
            return None
        circles.append(
            Circle((one.x + other.x) / 2, (one.y + other.y) / 2, (one.radius + other.radius) / 2).moved(back)
        )
    agreed = (direct.usable & mirrored.usable[:, ::-1]).astype(np.uint8)
    usable = warp(agreed, back, image.shape[1::-1], cv2.BORDER_CONSTANT) > 0
    return LabelledEye(image, usable & (image < HIGHLIGHT), *circles)
