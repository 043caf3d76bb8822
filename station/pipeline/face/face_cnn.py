"""The Face-CNN of the builtin pack: three stages of ResNet-18 and a small head."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from station.runtime.networks import ConvNorm, standardised

DIMENSIONS = 128
# The outer columns of an aligned face are mostly background.
SIDE_TRIM = 8
_INNER = slice(30, 104), slice(18, 78)


class Residual(nn.Module):
    def __init__(self, inputs: int, outputs: int, stride: int = 1) -> None:
        super().__init__()
        self.first = ConvNorm(inputs, outputs, stride=stride)
        self.second = ConvNorm(outputs, outputs, relu=False)
        self.shortcut = ConvNorm(inputs, outputs, 1, relu=False, stride=stride) if stride > 1 else nn.Identity()

    def forward(self, features: Tensor) -> Tensor:
        return torch.relu_(self.second(self.first(features)) + self.shortcut(features))


class FaceCNN(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.stem = ConvNorm(3, 64, 7, stride=2)
        self.stages = nn.Sequential(
            nn.Sequential(Residual(64, 64), Residual(64, 64)),
            nn.Sequential(Residual(64, 128, 2), Residual(128, 128)),
            nn.Sequential(Residual(128, 256, 2), Residual(256, 256)),
        )
        self.widen = ConvNorm(256, 512, 1)
        # A learned weight for each place, since an aligned face has its parts in known places.
        self.pooling = nn.Parameter(torch.full((1, 512, 7, 6), 0.2))
        self.head = nn.Sequential(
            nn.BatchNorm1d(512),
            nn.Dropout(0.15),
            nn.Linear(512, DIMENSIONS, bias=False),
            nn.BatchNorm1d(DIMENSIONS, affine=False),
        )

    def forward(self, faces: Tensor) -> Tensor:
        """N×112×112×3 RGB in 0–255 to N unit vectors."""
        return functional.normalize(self.features(faces))

    def features(self, faces: Tensor) -> Tensor:
        # Exposure is judged on the face alone: a bright wall behind it would flatten a dark face.
        pixels = standardised(faces[:, :, SIDE_TRIM:-SIDE_TRIM].permute(0, 3, 1, 2), _INNER).clamp(-4, 4) * 0.75
        features = self.widen(self.stages(functional.max_pool2d(self.stem(pixels), 3, 2, 1)))
        return self.head((features * self.pooling).sum(dim=(2, 3)))

    def embed(self, faces: Tensor) -> Tensor:
        """The mean over each face and its mirror image."""
        both = self(torch.cat([faces, faces.flip(2)]))
        return functional.normalize(both.unflatten(0, (2, -1)).sum(dim=0))
