"""The two networks of the builtin pack's detector."""

import torch
from torch import Tensor, nn

from station.pipeline.face.detector import PATCH_TEMPLATE, STRIDE
from station.runtime.networks import ConvNorm, standardised


class DetectorNet(nn.Module):
    """Both networks give, for each face, a logit and five landmarks as offsets in units of STRIDE pixels."""

    template: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("template", torch.tensor(PATCH_TEMPLATE).float(), persistent=False)
        self.proposer = nn.Sequential(
            ConvNorm(3, 16, stride=2),
            ConvNorm(16, 24, stride=2),
            ConvNorm(24, 48, stride=2),
            ConvNorm(48, 48),
            ConvNorm(48, 48, dilation=2),
            ConvNorm(48, 48, dilation=2),
            nn.Conv2d(48, 11, 1),
        )
        self.refiner = nn.Sequential(
            ConvNorm(3, 16, stride=2),
            ConvNorm(16, 32, stride=2),
            ConvNorm(32, 32),
            ConvNorm(32, 64, stride=2),
            ConvNorm(64, 64),
            ConvNorm(64, 64, stride=2),
            ConvNorm(64, 128, 4, padding=0),
            nn.Conv2d(128, 11, 1),
        )

    def propose(self, frames: Tensor) -> tuple[Tensor, Tensor]:
        """N×H×W×3 to logits N×h×w and landmarks N×h×w×5×2, in pixels, for a face centred on each cell."""
        cells = self.proposer((frames.permute(0, 3, 1, 2) - 110) / 64).permute(0, 2, 3, 1)
        rows, columns = (torch.arange(count, device=cells.device) for count in cells.shape[1:3])
        places = torch.stack(torch.meshgrid(columns, rows, indexing="xy"), dim=-1)
        return cells[..., 0] - 4, (places[:, :, None] + cells[..., 1:].unflatten(-1, (5, 2))) * STRIDE

    def refine(self, patches: Tensor) -> tuple[Tensor, Tensor]:
        """N×64×64×3, roughly aligned, to logits N and landmarks N×5×2."""
        outputs = self.refiner(standardised(patches.permute(0, 3, 1, 2))).flatten(1)
        return outputs[:, 0], self.template + outputs[:, 1:].unflatten(-1, (5, 2)) * STRIDE / 4
