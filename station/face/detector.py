"""The builtin pack's detector: one network proposes faces, another confirms each and places its landmarks."""

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from station.arrays import Array, Image
from station.face.align import CROP, TEMPLATE, alignment, face_size
from station.geometry import fitted, moved, warp
from station.networks import ConvNorm, standardised, tensor

STRIDE = 8
PATCH = 64
PATCH_TEMPLATE = TEMPLATE * PATCH / CROP
# Long sides at which a frame is searched: for faces from the whole frame down to a ninth of it, then for smaller ones.
SEARCHES = ((72, 192), (512,))
MOST_PROPOSALS = 6
# In distances between the eyes. A weaker face nearer than this is a forehead or a cheek of the stronger one.
_APART = 1.7


class DetectorNet(nn.Module):
    """Both networks give, for each face, a logit and five landmarks as offsets in units of STRIDE pixels."""

    def __init__(self) -> None:
        super().__init__()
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
        return outputs[:, 0], tensor(PATCH_TEMPLATE) + outputs[:, 1:].unflatten(-1, (5, 2)) * STRIDE / 4


def to_patch(landmarks: Array) -> Array:
    return alignment(landmarks) * PATCH / CROP


class Detector:
    def __init__(self, network: DetectorNet) -> None:
        self._network = network

    @torch.inference_mode()
    def __call__(self, frame: Image) -> Array:
        """The landmarks of every face in an RGB frame, N×5×2."""
        for sizes in SEARCHES:
            proposals = [face for size in sizes for face in self._proposals(frame, size)]
            faces = self._confirmed(frame, self._confirmed(frame, proposals, 0.2), 0.97)
            if faces:
                break
        return np.array(faces).reshape(-1, 5, 2)

    def _proposals(self, frame: Image, size: int) -> list[Array]:
        view, scale = fitted(frame, size, STRIDE)
        logits, landmarks = self._network.propose(tensor(view)[None])
        peaks = (logits == functional.max_pool2d(logits, 3, 1, 1)) & (logits > -2)
        best = logits[peaks].argsort(descending=True)[:MOST_PROPOSALS]
        return [face / scale for face in landmarks[peaks][best].cpu().numpy() if face_size(face) > 2]

    def _confirmed(self, frame: Image, faces: list[Array], least_chance: float) -> list[Array]:
        """Better landmarks for those of `faces` that are faces, each face once."""
        if not faces:
            return []
        maps = [to_patch(face) for face in faces]
        patches = np.stack([warp(frame, matrix, (PATCH, PATCH), cv2.BORDER_CONSTANT) for matrix in maps])
        logits, landmarks = self._network.refine(tensor(patches))
        chances, kept = logits.sigmoid().cpu().numpy(), list[Array]()
        for index in np.argsort(-chances)[: (chances > least_chance).sum()]:
            face = moved(landmarks[index].cpu().numpy(), cv2.invertAffineTransform(maps[index]))
            if all(np.linalg.norm((face - other).mean(axis=0)) > _APART * face_size(other) for other in kept):
                kept.append(face)
        return kept
