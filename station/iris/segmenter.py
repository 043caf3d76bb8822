"""The segmentation network's two uses: to find the eye in a frame, and to outline it in a crop."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import cv2

from station.arrays import Array, Image
from station.geometry import fitted, similarity, warp
from station.iris.boundaries import Circle, largest_disc
from station.runtime.own import own_network

VIEW = 128
VIEW_RADIUS = 50
PUPIL, DISC, USABLE = range(3)
# Long sides at which a frame is searched. The first suits an iris camera; the others find a small iris.
SEARCH_SIZES = (128, 352, 768)
# Texture finer than this is lost in the strip anyway.
MAX_CROP = 512


@dataclass(frozen=True)
class Outline:
    """Boundaries in the pixels of an eye crop; `usable` is true where lids, lashes and highlights leave iris."""

    pupil: Circle
    limbus: Circle
    usable: Array


class Segmenter:
    def __init__(self, network: Callable[[Array], list[Array]]) -> None:
        self._network = network

    @classmethod
    def load(cls, weights: Path) -> Self:
        return cls(own_network("iris-segmenter", weights))

    def find(self, frame: Image) -> Circle | None:
        """The rough limbus of the plainest eye in a grey frame."""
        for size in SEARCH_SIZES:
            view, scale = fitted(frame, size, 16)
            maps = self._maps(view)
            limbus = largest_disc(maps[DISC], support=maps[PUPIL])
            if limbus and limbus.radius >= 9 and (maps[PUPIL] > 0.5).any():
                return limbus.moved(similarity((0, 0), (0, 0), 1 / scale))
            if scale >= 0.5:
                break
        return None

    def outline(self, crop: Image) -> Outline | None:
        """The boundaries in a crop that `crop_around` made, or None if they are not those of an eye."""
        side = len(crop)
        maps = self._maps(cv2.resize(crop, (VIEW, VIEW), interpolation=cv2.INTER_AREA))
        pupil, limbus = largest_disc(maps[PUPIL], support=maps[DISC]), largest_disc(maps[DISC])
        if not pupil or not limbus or pupil.offset_from(limbus) + pupil.radius > 0.95 * limbus.radius:
            return None
        to_crop = similarity((-0.5, -0.5), (-0.5, -0.5), side / VIEW)
        usable = cv2.resize(maps[USABLE], (side, side), interpolation=cv2.INTER_LINEAR) > 0.5
        return Outline(pupil.moved(to_crop), limbus.moved(to_crop), usable)

    def _maps(self, view: Image) -> Array:
        return self._network(view[None, None])[0][0]


def crop_around(frame: Image, limbus: Circle) -> tuple[Image, Array]:
    """A square around the iris, black beyond the frame, and the map from frame to crop.

    Up to MAX_CROP, its pixels are the camera's own.
    """
    side = 2 * max(8, round(limbus.radius * VIEW / VIEW_RADIUS / 2))
    size = min(side, MAX_CROP)
    matrix = similarity((round(limbus.x), round(limbus.y)), (size / 2, size / 2), size / side)
    return warp(frame, matrix, (size, size), cv2.BORDER_CONSTANT), matrix
