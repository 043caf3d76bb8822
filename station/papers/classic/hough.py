"""Iris segmentation by Hough transforms, with no network: circles for pupil and limbus, parabolas for the lids."""

import cv2
import numpy as np

from station.pipeline.geometry import fitted, similarity
from station.pipeline.iris.boundaries import Circle
from station.pipeline.iris.segmenter import VIEW, VIEW_RADIUS, Outline, Segmenter
from station.support.arrays import Array, Image

_FRAME_VIEW = 160
_PUPIL_RADII = np.arange(4, 41)
_ALL_ROUND = np.exp(2j * np.pi * np.arange(40) / 40)
# The lids hide the top and the bottom of the limbus.
_SIDEWAYS = np.exp(1j * np.radians(np.r_[-25:46:5, 135:206:5]))
# An edge's vote grows with its gradient, in grey levels a pixel, up to these.
_PUPIL_EDGE, _LIMBUS_EDGE, _LID_EDGE = 8, 3, 8
# The share of a full vote that a curve needs.
_LEAST_PUPIL, _LEAST_LIMBUS, _LEAST_LID = 0.45, 0.15, 0.4
_HIGHLIGHT = 245


class HoughSegmenter(Segmenter):
    """It needs a close-up in which the pupil is darker than the iris, and a twentieth to half of the long side."""

    def __init__(self) -> None:
        """There are no weights to load."""

    def find(self, frame: Image) -> Circle | None:
        view, scale = fitted(frame, _FRAME_VIEW, 1)
        view = _without_specks(view)
        gradient = _gradient(view)
        pupil = _rough_pupil(view, gradient)
        limbus = pupil and _limbus(gradient, pupil, np.arange(1.35 * pupil.radius, min(5 * pupil.radius, 70)))
        return limbus.moved(similarity((0, 0), (0, 0), 1 / scale)) if limbus else None

    def outline(self, crop: Image) -> Outline | None:
        view = _without_specks(cv2.resize(crop, (VIEW, VIEW), interpolation=cv2.INTER_AREA))
        gradient = _gradient(view)
        pupil = _rough_pupil(view, gradient, within=VIEW_RADIUS // 4)
        if pupil:
            radii = pupil.radius + np.arange(-2, 2.1, 0.5)
            pupil = _best_circle(gradient / _PUPIL_EDGE, pupil, 2, radii, _ALL_ROUND, _LEAST_PUPIL)
        limbus = pupil and _limbus(gradient, pupil, np.arange(max(0.8 * VIEW_RADIUS, 1.25 * pupil.radius), 60, 0.5))
        if not pupil or not limbus:
            return None
        ring = _between_lids(gradient, pupil, limbus).astype(np.float32)
        usable = (cv2.resize(ring, crop.shape) > 0.5) & (crop > 0) & (crop < _HIGHLIGHT)
        to_crop = similarity((-0.5, -0.5), (-0.5, -0.5), len(crop) / VIEW)
        return Outline(pupil.moved(to_crop), limbus.moved(to_crop), usable)


def _without_specks(view: Image) -> Image:
    """Opening takes out the lamps' highlights, and the median single lashes."""
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (7, 7))
    return cv2.medianBlur(cv2.morphologyEx(view, cv2.MORPH_OPEN, disc), 3)


def _gradient(view: Image) -> Array:
    """x + iy, towards the brighter side."""
    smooth = cv2.GaussianBlur(view.astype(np.float32), (0, 0), 0.8)
    return np.asarray(cv2.Sobel(smooth, -1, 1, 0) + 1j * cv2.Sobel(smooth, -1, 0, 1)) / 8


def _rough_pupil(view: Image, gradient: Array, within: int = _FRAME_VIEW) -> Circle | None:
    """Each edge pixel votes, at each radius, for the centre on its dark side; `within` pixels of the middle."""
    rows, columns = np.nonzero(cv2.Canny(view, 25, 50) & (gradient != 0))
    if not len(rows):
        return None
    edges, outward = columns + 1j * rows, gradient[rows, columns] / abs(gradient[rows, columns])
    # A limbus collects votes too, but its edge is not as dark as a pupil's.
    inside = _sampled(view.astype(np.float32), (edges - 2.5 * outward)[None])[0]
    weights = np.exp(-(inside - np.percentile(view[view > 0], 0.5)).clip(0) / 50)
    (height, width), best, most = view.shape, None, 0.0
    for radius in _PUPIL_RADII:
        centres = np.round(edges - radius * outward)
        x, y = centres.real.astype(int), centres.imag.astype(int)
        kept = (abs(x - width / 2) < min(within, width / 2 - 1)) & (abs(y - height / 2) < min(within, height / 2 - 1))
        votes = np.bincount(y[kept] * width + x[kept], weights[kept], view.size).reshape(view.shape)
        spread = 1 + radius / 20
        _, peak, _, centre = cv2.minMaxLoc(cv2.GaussianBlur(votes.astype(np.float32), (0, 0), spread))
        if (share := peak * spread**2 / (radius + 4)) > most:
            best, most = Circle(centre[0], centre[1], float(radius)), share
    return best


def _limbus(gradient: Array, pupil: Circle, radii: Array) -> Circle | None:
    edges = _beyond(pupil, gradient) / _LIMBUS_EDGE
    return _best_circle(edges, pupil, 3, radii, _SIDEWAYS, _LEAST_LIMBUS) if len(radii) else None


def _beyond(pupil: Circle, gradient: Array) -> Array:
    """The pupil's own edge is the strongest, and must not pass for the limbus or a lid."""
    y, x = np.indices(gradient.shape)
    return np.where(np.hypot(x - pupil.x, y - pupil.y) > pupil.radius + 4, gradient, 0)


def _best_circle(gradient: Array, near: Circle, reach: float, radii: Array, rays: Array, least: float) -> Circle | None:
    """The accumulator's peak over these radii and the centres within `reach`. Edges vote if brighter outside."""
    steps = np.linspace(-reach, reach, 9)
    centres = (complex(near.x, near.y) + steps + 1j * steps[:, None]).ravel()
    points = (centres[:, None, None] + radii[:, None] * rays).reshape(-1, len(rays))
    outward = _sampled(gradient.real, points) * rays.real + _sampled(gradient.imag, points) * rays.imag
    votes = np.tanh(outward).mean(axis=1)
    centre, radius = divmod(int(votes.argmax()), len(radii))
    circle = Circle(float(centres[centre].real), float(centres[centre].imag), float(radii[radius]))
    return circle if votes.max() >= least else None


def _between_lids(gradient: Array, pupil: Circle, limbus: Circle) -> Array:
    """The ring of the iris, less what lies beyond the best parabola above the pupil and the best below."""
    y, x = np.mgrid[:VIEW, :VIEW]
    ring = (np.hypot(x - limbus.x, y - limbus.y) < limbus.radius) & (np.hypot(x - pupil.x, y - pupil.y) > pupil.radius)
    across = _beyond(pupil, gradient).imag / _LID_EDGE
    along = (np.arange(VIEW) - limbus.x) / limbus.radius
    voting = np.flatnonzero(abs(along) < 0.8)[::2]
    grid = np.meshgrid(np.arange(0.3, 1.05, 0.03), np.linspace(0.05, 0.3, 4), np.linspace(-0.2, 0.2, 5))
    height, bend, tilt = (axis.reshape(-1, 1) for axis in grid)
    for side in (-1, 1):
        lids = limbus.y + side * limbus.radius * (height - bend * along**2 + tilt * along)
        votes = abs(np.tanh(_sampled(across, voting + 1j * lids[:, voting])).mean(axis=1))
        if votes.max() >= _LEAST_LID:
            ring &= side * (lids[votes.argmax()] - y) > 2
    return np.asarray(ring)


def _sampled(plane: Array, points: Array) -> Array:
    x, y = points.real.astype(np.float32), points.imag.astype(np.float32)
    return cv2.remap(plane.astype(np.float32), x, y, cv2.INTER_LINEAR)
