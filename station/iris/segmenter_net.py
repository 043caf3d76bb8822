"""The segmentation network."""

from torch import Tensor, nn
from torch.nn import functional

from station.networks import ConvNorm, standardised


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

    def chances(self, images: Tensor) -> Tensor:
        return self(images).sigmoid()


def _doubled(features: Tensor) -> Tensor:
    return functional.interpolate(features, scale_factor=2, mode="bilinear")
