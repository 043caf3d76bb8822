"""The segmentation network's two uses: to find the eye in a frame, and to outline it in a crop."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

import cv2
import numpy as np

from station.pipeline.geometry import about, composed, fitted, similarity, warp
from station.pipeline.iris.boundaries import Circle, fit_circle, fit_stretch, largest_edge
from station.pipeline.loading import load_network
from station.support.arrays import Array, Image

VIEW = 128
VIEW_RADIUS = 50
PUPIL, DISC, USABLE = range(3)
# The network tells the eye's anticlockwise turn as one of so many, of which the first is upright.
TURN_BINS = 12
# What it recognises in a crop beside the eye.
FLAWS = ("lens", "glare", "motion")
# Long sides at which a frame is searched. The first suits an iris camera; the others find a small iris.
SEARCH_SIZES = (128, 352, 768)
# Texture finer than this is lost in the strip anyway.
MAX_CROP = 512
# A tilt up to the first angle is left to the search over turns. A narrow eye looks much alike on its head, so a turn
# beyond the second is believed only if the bins nearest to upright have less than this chance between them.
_TILTED, _SLANTED, _UPRIGHT = 18, 70, 0.1
_BIN_ANGLES = np.exp(2j * np.pi * np.arange(TURN_BINS) / TURN_BINS)


@dataclass(frozen=True)
class Outline:
    """Boundaries in the pixels of an eye crop; `usable` is true where lids, lashes and highlights leave iris.

    `turn` is the eye's, in degrees anticlockwise, if it is plainly not upright. `stretch` is that of the ellipses that
    the boundaries really are, as `geometry.stretching` takes it. `flaws` has the chance of each of FLAWS.
    """

    pupil: Circle
    limbus: Circle
    usable: Array
    turn: float = 0
    stretch: complex = 0
    flaws: Mapping[str, float] = field(default_factory=lambda: dict.fromkeys(FLAWS, 0.0))


class Segmenter:
    def __init__(self, network: Callable[[Array], list[Array]]) -> None:
        self._network = network

    @classmethod
    def load(cls, weights: Path) -> Self:
        return cls(load_network("iris-segmenter", weights))

    def find(self, frame: Image) -> Circle | None:
        """The rough limbus of the plainest eye in a grey frame."""
        for size in SEARCH_SIZES:
            view, scale = fitted(frame, size, 16)
            maps = self._network(view[None, None])[0][0]
            edge = largest_edge(maps[DISC], support=maps[PUPIL])
            if edge is not None and (limbus := fit_circle(edge)).radius >= 9 and (maps[PUPIL] > 0.5).any():
                return limbus.moved(similarity((0, 0), (0, 0), 1 / scale))
            if scale >= 0.5:
                break
        return None

    def outline(self, crop: Image) -> Outline | None:
        """The boundaries in a crop that `crop_around` made, or None if they are not those of an eye."""
        side = len(crop)
        view = cv2.resize(crop, (VIEW, VIEW), interpolation=cv2.INTER_AREA)
        (maps,), (turns,), (flaws,) = self._network(view[None, None])
        inner, outer = largest_edge(maps[PUPIL], support=maps[DISC]), largest_edge(maps[DISC])
        if inner is None or outer is None:
            return None
        pupil, limbus = fit_circle(inner), fit_circle(outer)
        if pupil.offset_from(limbus) + pupil.radius > 0.95 * limbus.radius:
            return None
        to_crop = similarity((-0.5, -0.5), (-0.5, -0.5), side / VIEW)
        return Outline(
            pupil.moved(to_crop),
            limbus.moved(to_crop),
            cv2.resize(maps[USABLE], (side, side), interpolation=cv2.INTER_LINEAR) > 0.5,
            _turn(turns),
            _stretch(fit_stretch(inner, pupil), fit_stretch(outer, limbus)),
            dict(zip(FLAWS, flaws.tolist(), strict=True)),
        )


def _stretch(pupil: complex, limbus: complex) -> complex:
    """Gaze and pixels stretch both boundaries alike. A lid flattens the pupil alone."""
    mean = (pupil + limbus) / 2
    return mean if abs(pupil - limbus) < abs(mean) else 0


def _turn(chances: Array) -> float:
    near_best = (chances.argmax() + np.arange(-1, 2)) % TURN_BINS
    angle = float(np.angle(chances[near_best] @ _BIN_ANGLES[near_best], deg=True))
    doubtful = abs(angle) > _SLANTED and chances[[-1, 0, 1]].sum() >= _UPRIGHT
    return 0 if doubtful or abs(angle) < _TILTED else angle


def crop_around(frame: Image, limbus: Circle, correction: Array | None = None) -> tuple[Image, Array]:
    """A square around the iris, black beyond the frame, and the map from frame to crop.

    `correction` is a 2×2 matrix that keeps areas. Without one, and up to MAX_CROP, the pixels are the camera's own.
    """
    side = 2 * max(8, round(limbus.radius * VIEW / VIEW_RADIUS / 2))
    size = min(side, MAX_CROP)
    matrix = similarity((round(limbus.x), round(limbus.y)), (size / 2, size / 2), size / side)
    if correction is not None:
        matrix = composed(about((size / 2, size / 2), correction), matrix)
    return warp(frame, matrix, (size, size), cv2.BORDER_CONSTANT), matrix
