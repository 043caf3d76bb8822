"""The segmentation network, and its two uses: to find the eye in a frame, and to outline it in a crop."""

from dataclasses import dataclass

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from station.arrays import Array, Image
from station.geometry import fitted, similarity, warp
from station.iris.boundaries import Circle, largest_disc
from station.networks import ConvNorm, standardised, tensor

VIEW = 128
VIEW_RADIUS = 50
PUPIL, DISC, USABLE = range(3)
# Long sides at which a frame is searched. The first suits an iris camera; the others find a small iris.
SEARCH_SIZES = (160, 352, 768)
# Texture finer than this is lost in the strip anyway.
MAX_CROP = 512


@dataclass(frozen=True)
class Outline:
    """Boundaries in the pixels of an eye crop; `usable` is true where lids, lashes and highlights leave iris."""

    pupil: Circle
    limbus: Circle
    usable: Array


class SegmenterNet(nn.Module):
    """A small U-Net from N×1×H×W grey, with sides divisible by 16, to logits of pupil, whole disc and usable iris."""

    def __init__(self) -> None:
        super().__init__()
        self.down = nn.ModuleList(
            [
                nn.Sequential(ConvNorm(1, 16, 5, stride=2)),
                nn.Sequential(ConvNorm(16, 32, stride=2), ConvNorm(32, 32)),
                nn.Sequential(ConvNorm(32, 48, stride=2), ConvNorm(48, 48)),
                nn.Sequential(ConvNorm(48, 64, stride=2), ConvNorm(64, 64), ConvNorm(64, 64, dilation=2)),
            ]
        )
        widths = ((64, 48), (48, 32), (32, 16))
        self.narrow = nn.ModuleList(ConvNorm(wide, slim, 1, relu=False) for wide, slim in widths)
        self.up = nn.ModuleList(ConvNorm(slim, slim) for _, slim in widths)
        self.maps = nn.Conv2d(16, 3, 1)

    def forward(self, images: Tensor) -> Tensor:
        levels = [standardised(images)]
        for stage in self.down:
            levels.append(stage(levels[-1]))
        features = levels.pop()
        for narrow, up in zip(self.narrow, self.up, strict=True):
            features = up(_doubled(narrow(features)) + levels.pop())
        return _doubled(self.maps(features).contiguous())


def _doubled(features: Tensor) -> Tensor:
    return functional.interpolate(features, scale_factor=2, mode="bilinear")


class Segmenter:
    def __init__(self, network: SegmenterNet) -> None:
        self._network = network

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

    @torch.inference_mode()
    def _maps(self, view: Image) -> Array:
        return np.asarray(self._network(tensor(view)[None, None])[0].sigmoid().cpu())


def crop_around(frame: Image, limbus: Circle) -> tuple[Image, Array]:
    """A square around the iris, black beyond the frame, and the map from frame to crop.

    Up to MAX_CROP, its pixels are the camera's own.
    """
    side = 2 * max(8, round(limbus.radius * VIEW / VIEW_RADIUS / 2))
    size = min(side, MAX_CROP)
    matrix = similarity((round(limbus.x), round(limbus.y)), (size / 2, size / 2), size / side)
    return warp(frame, matrix, (size, size), cv2.BORDER_CONSTANT), matrix
