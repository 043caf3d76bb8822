"""The network that recognises what covers or has damaged a face."""

from torch import Tensor, nn

from station.pipeline.face.assess import FLAWS
from station.runtime.networks import ConvNorm, standardised


class InspectorNet(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            ConvNorm(3, 16, 4, stride=2, padding=1),
            ConvNorm(16, 32, stride=2),
            ConvNorm(32, 48, stride=2),
            ConvNorm(48, 64, stride=2),
            ConvNorm(64, 64),
            ConvNorm(64, 96, padding=0),
        )
        self.flaws = nn.Linear(96, len(FLAWS))

    def forward(self, faces: Tensor) -> Tensor:
        """N×112×112×3 RGB in 0–255 to a logit for each of FLAWS."""
        return self.flaws(self.layers(standardised(faces.permute(0, 3, 1, 2))).mean(dim=(2, 3))).float()

    def chances(self, faces: Tensor) -> Tensor:
        return self(faces).sigmoid()
