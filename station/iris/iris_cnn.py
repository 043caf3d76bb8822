"""The Iris-CNN: a strip to a masked map of local texture, which is the embedding."""

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from station.arrays import Array
from station.iris.strip import HEIGHT, WIDTH, Strip
from station.networks import ConvNorm

STRIDE = 8
MAP = (8, HEIGHT // 2 // STRIDE, WIDTH // 2 // STRIDE)
DIMENSIONS = MAP[0] * MAP[1] * MAP[2]
PHASES = 4
# Turns of the eye that a probe is tried at, in steps of 2.8°. The middle one is upright.
TURNS = range(-7, 8)


def texture(strip: Strip) -> Array:
    """2×32×256: the strip less its local mean, over its local contrast, zero where masked; and the mask."""
    mask, size = strip.mask.astype(np.float32), (WIDTH // 2, HEIGHT // 2)
    pixels, weight = (cv2.resize(plane, size, interpolation=cv2.INTER_AREA) for plane in (strip.pixels * mask, mask))
    detail = pixels - weight * _around(pixels, (17, 5)) / (_around(weight, (17, 5)) + 1e-3)
    contrast = np.sqrt(_around(detail**2, (41, 13)).clip(0) / (_around(weight, (41, 13)) + 1e-3))
    return np.stack([(detail / (contrast + 0.5)).clip(-3, 3), weight])


def _around(plane: Array, window: tuple[int, int]) -> Array:
    reach = window[0] // 2
    return cv2.blur(cv2.copyMakeBorder(plane, 0, 0, reach, reach, cv2.BORDER_WRAP), window)[:, reach:-reach]


class IrisCNN(nn.Module):
    # The columns that one output sees to each side, rounded up to the stride.
    _REACH = 2 * STRIDE

    def __init__(self) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            ConvNorm(1, 16, 5),
            ConvNorm(16, 32, stride=2),
            ConvNorm(32, 48, stride=2),
            ConvNorm(48, 48),
            ConvNorm(48, 96, stride=2),
            ConvNorm(96, MAP[0], 1, relu=False),
        )

    def forward(self, textures: Tensor) -> Tensor:
        """N×2×32×256 to N×8×4×32 of unit length. The strip is a ring, so it is padded with its own other end."""
        ring = functional.pad(textures[:, :1], (self._REACH, self._REACH, 0, 0), mode="circular")
        features = self.layers(ring.contiguous(memory_format=torch.channels_last))[..., 2:-2]
        features = features * functional.avg_pool2d(textures[:, 1:], STRIDE)
        return functional.normalize(features.flatten(1)).view(-1, *MAP)

    def embed(self, textures: Tensor) -> Tensor:
        """N×2×32×256 to N×turns×1024. Four passes give every turn, since a whole stride only rolls the map."""
        step = STRIDE // PHASES
        maps = self(torch.cat([textures.roll(phase * step, -1) for phase in range(PHASES)])).unflatten(0, (PHASES, -1))
        return torch.stack([maps[turn % PHASES].roll(turn // PHASES, -1).flatten(1) for turn in TURNS], dim=1)
