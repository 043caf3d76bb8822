"""The Iris-CNN: a strip to a masked map of local texture, which is the embedding."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from station.iris.texture import MAP, PHASES, STRIDE, TURNS
from station.networks import ConvNorm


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
