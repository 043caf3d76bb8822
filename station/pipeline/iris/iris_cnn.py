"""The Iris-CNN: a strip to a masked map of local texture, which is the embedding."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from station.pipeline.iris.texture import DIMENSIONS, MAP, PHASES, STRIDE, TURNS
from station.runtime.networks import ConvNorm

# Where each turn's embedding lies among the maps of the phases.
_PLACES = torch.arange(PHASES * DIMENSIONS).view(PHASES, *MAP)
_TURNED = torch.stack([_PLACES[turn % PHASES].roll(turn // PHASES, -1).flatten() for turn in TURNS])


class IrisCNN(nn.Module):
    # The columns that one output sees to each side, with those of the phases, rounded up to the stride.
    _REACH = 4 * STRIDE
    turned: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("turned", _TURNED, persistent=False)
        self.layers = nn.Sequential(
            ConvNorm(3, 16, 5),
            ConvNorm(16, 32, stride=2),
            ConvNorm(32, 48, stride=2),
            ConvNorm(48, 48),
            ConvNorm(48, 64, stride=2),
            ConvNorm(64, 80),
            ConvNorm(80, MAP[0], 1, relu=False),
        )

    def forward(self, textures: Tensor) -> Tensor:
        """N×3×32×256 to N×8×4×32 of unit length."""
        return functional.normalize(self.maps(textures)).view(-1, *MAP)

    def maps(self, textures: Tensor) -> Tensor:
        """N×1024, of a length that foretells how well each agrees with other pictures of its eye."""
        return self._masked(self.layers(self._ring(textures)).float(), textures[:, 1:2])

    def embed(self, textures: Tensor) -> tuple[Tensor, Tensor]:
        """N×3×32×256 to N×turns×1024; and the N lengths of the upright maps.

        A turn by a layer's whole stride only rolls its output. So the batch doubles before each of the last two
        halvings, which gives four phases, and those give every turn.
        """
        features, masks = self.layers[:2](self._ring(textures)), textures[:, 1:2]
        for layers, step in ((self.layers[2:4], 2), (self.layers[4:], 4)):
            features = layers(torch.cat([features, features.roll(1, -1)]))
            masks = torch.cat([masks, masks.roll(step, -1)])
        maps = self._masked(features, masks).reshape(PHASES, -1, DIMENSIONS)
        units = functional.normalize(maps, dim=2).transpose(0, 1).flatten(1)
        return units[:, self.turned], maps[0].norm(dim=1)

    def _ring(self, textures: Tensor) -> Tensor:
        """The strip is a ring, so it is padded with its own other end."""
        ring = functional.pad(textures, (self._REACH, self._REACH, 0, 0), mode="circular")
        return ring.contiguous(memory_format=torch.channels_last)

    def _masked(self, features: Tensor, masks: Tensor) -> Tensor:
        margin = self._REACH // STRIDE
        return (features[..., margin:-margin] * functional.avg_pool2d(masks, STRIDE)).flatten(1)
