"""The segmentation network."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from station.pipeline.iris.segmenter import FLAWS, TURN_BINS
from station.runtime.networks import ConvNorm, standardised


class SegmenterNet(nn.Module):
    """A small U-Net on N×1×H×W grey, with sides divisible by 16."""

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
        self.context = nn.Sequential(ConvNorm(64, 96), ConvNorm(96, 64, relu=False, dilation=2))
        widths = ((64, 48), (48, 32), (32, 16))
        self.narrow = nn.ModuleList(ConvNorm(wide, slim, 1, relu=False) for wide, slim in widths)
        self.up = nn.ModuleList(ConvNorm(slim, slim) for _, slim in widths)
        self.maps = nn.Conv2d(16, 3, 1)
        self.summary = ConvNorm(64 + 48, 96)
        self.classes = nn.Linear(96, TURN_BINS + len(FLAWS))

    def forward(self, images: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Logits: N×3×H×W of pupil, whole disc and usable iris; N×bins of the eye's turn; and N×flaws."""
        levels = [standardised(images)]
        for stage in self.down:
            levels.append(stage(levels[-1]))
        features = levels.pop()
        features = features + self.context(features)
        summary = self.summary(torch.cat([features, functional.avg_pool2d(levels[-1], 2)], dim=1))
        classes = self.classes(summary.mean(dim=(2, 3))).float()
        for narrow, up in zip(self.narrow, self.up, strict=True):
            features = up(_doubled(narrow(features)) + levels.pop())
        return _doubled(self.maps(features).float().contiguous()), classes[:, :TURN_BINS], classes[:, TURN_BINS:]

    def chances(self, images: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        maps, turns, flaws = self(images)
        return maps.sigmoid(), turns.softmax(dim=1), flaws.sigmoid()


def _doubled(features: Tensor) -> Tensor:
    return functional.interpolate(features, scale_factor=2, mode="bilinear")
