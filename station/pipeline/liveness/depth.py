"""How far a head has turned, and whether it did so in depth.

Lengths are in distances between the eyes, and positive towards the person's own left, the right of the picture.
"""

import cv2
import numpy as np

from station.pipeline.face.align import TEMPLATE
from station.pipeline.geometry import grey, moved, warp
from station.support.arrays import Array, Image

_NOSE, _EYES_AND_MOUTH = 2, [0, 1, 3, 4]
_UPRIGHT = (TEMPLATE - TEMPLATE[_NOSE]) / (TEMPLATE[1, 0] - TEMPLATE[0, 0])
# A view's side, and its pixels between the eyes.
_SIDE, _GAP = 80, 34
_PIXELS = np.dstack(np.meshgrid(*[np.arange(_SIDE, dtype=np.float32)] * 2))
_X, _Y = np.moveaxis((_PIXELS - _SIDE / 2) / _GAP, -1, 0)
# From the brows to the lower lip, and clear of the head's outline.
_FACE = (_X / 0.8) ** 2 + (_Y + 0.05) ** 2 < 1
_MIDDLE = np.s_[14:-14, 14:-14]
# The ways in which a sheet that is moved, tilted or bent shifts the points of a picture; and one with upright creases.
_SMOOTH_SHEET = np.dstack([np.ones_like(_X), _X, _Y, _X * _Y, _X**2, _Y**2, _X**3])
_CREASES = np.linspace(-0.8, 0.8, 9)
_CREASED_SHEET = np.dstack([*(np.interp(_X, _CREASES, strip) for strip in np.eye(len(_CREASES))), _Y, _X * _Y, _Y**2])
# How far the nose reaches from its middle, which lies a little above its tip.
_NOSE_WIDTH, _NOSE_HEIGHT, _ABOVE_TIP = 0.22, 0.35, 0.05
# Views that correlate less than this once they are flattened have too little in common to follow.
_COMPARABLE = 0.38
# A face narrows as it turns away. One that widens by more than this was a tilted picture to begin with.
_MOST_WIDENING = 1.05
# In a view's pixels. A point counts for little if following it there and back misses by more.
_ROUND_TRIP = 1.0
# Few faces are even. The nose of one that looks straight at the camera may lie this far to either side.
_UNEVEN = 0.04


def yaw(landmarks: Array) -> float:
    """How far the nose lies to the side once the eyes and the mouth are levelled."""
    return float(moved(landmarks[_NOSE], _levelling(landmarks))[0])


def turn_between(start: float, now: float) -> float:
    """How far a head has turned from one yaw to another. Squaring up to the camera from a start askew is no turn."""
    squared = min(max(start, -_UNEVEN), _UNEVEN)
    least, most = sorted((start, squared))
    return now - min(max(now, least), most)


class FaceView:
    """A small levelled picture of a face, with its lighting taken out. `width` is as a share of the usual."""

    def __init__(self, frame: Image, landmarks: Array) -> None:
        levelling = _levelling(landmarks)
        self.nose = moved(landmarks[_NOSE], levelling)
        across, down = np.linalg.norm(levelling[:, :2], axis=1)
        self.width = float(down / across)
        matrix = levelling * _GAP
        matrix[:, 2] += _SIDE / 2
        pixels = cv2.GaussianBlur(grey(warp(frame, matrix, (_SIDE, _SIDE))).astype(np.float32), (0, 0), 0.7)
        detail = pixels - cv2.GaussianBlur(pixels, (0, 0), 4)
        contrast = np.sqrt(cv2.GaussianBlur(detail**2, (0, 0), 6))
        self.pixels = (128 + 45 * detail / (contrast + 0.3 * contrast.mean() + 0.5)).clip(0, 255).astype(np.uint8)

    def likeness(self, other: FaceView) -> float:
        """The correlation of two views. Frames that follow each other have nearly 1."""
        return _correlation(other.pixels, self.pixels[_MIDDLE])


def parallax(ahead: FaceView, turned: FaceView) -> float:
    """How far the nose has moved sideways beyond what any sheet could do, by optical flow.

    Landmarks alone will not serve: a detector that sees a squeezed picture places the nose where it expects one.
    """
    if turned.width > _MOST_WIDENING * ahead.width:
        return 0
    there, back = _nose_shift(ahead, turned), _nose_shift(turned, ahead)
    return 0 if there is None or back is None else (there - back) / 2


def _nose_shift(first: FaceView, second: FaceView) -> float | None:
    """Undo what a sheet can explain, roughly and then finely, and see what is left. None if the views are unlike."""
    places = _PIXELS
    flattened: Array = second.pixels
    for sheet in (_SMOOTH_SHEET, _CREASED_SHEET):
        places = places + (sheet @ _fit(sheet, *_flow(first.pixels, flattened))).astype(np.float32)
        flattened = cv2.remap(second.pixels, places, None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
    if _correlation(first.pixels[_FACE, None], flattened[_FACE, None]) < _COMPARABLE:
        return None
    # A crease down the nose would move the brow and the lips with it.
    crease = np.exp(-(((_X - first.nose[0]) / _NOSE_WIDTH) ** 2))
    nose = crease * np.exp(-(((_Y - first.nose[1] + _ABOVE_TIP) / _NOSE_HEIGHT) ** 2))
    return float(_fit(np.dstack([nose, crease, _CREASED_SHEET]), *_flow(first.pixels, flattened))[0, 0]) / _GAP


def _correlation(picture: Image, part: Image) -> float:
    """At the place where the part fits best."""
    return float(cv2.matchTemplate(picture, part, cv2.TM_CCOEFF_NORMED).max())


def _levelling(landmarks: Array) -> Array:
    corners = np.column_stack([landmarks[_EYES_AND_MOUTH], np.ones(len(_EYES_AND_MOUTH))])
    return np.asarray(np.linalg.lstsq(corners, _UPRIGHT[_EYES_AND_MOUTH])[0].T)


def _flow(first: Image, second: Image) -> tuple[Array, Array]:
    """Where each pixel has gone, and how far that can be trusted."""
    search = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
    search.setFinestScale(0)
    search.setVariationalRefinementIterations(0)
    # The stubs do not know that None stands for no first guess.
    there, back = search.calc(first, second, None), search.calc(second, first, None)  # type: ignore[call-overload]
    miss = np.linalg.norm(there + cv2.remap(back, _PIXELS + there, None, cv2.INTER_LINEAR), axis=-1)
    edges = cv2.GaussianBlur(cv2.Sobel(first, cv2.CV_32F, 1, 0) ** 2, (0, 0), 2)
    return there, np.sqrt(edges / (edges + edges[_FACE].mean() + 1)) / (1 + (miss / _ROUND_TRIP) ** 2)


def _fit(shapes: Array, flow: Array, weights: Array) -> Array:
    """How much of each shape the flow holds, across and down."""
    trust = weights[_FACE, None]
    return np.asarray(np.linalg.lstsq(shapes[_FACE] * trust, flow[_FACE] * trust)[0])
