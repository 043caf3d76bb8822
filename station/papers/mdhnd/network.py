"""The paper's multimodal deep hashing module: two networks, a fusion layer and a hashing layer."""

from collections.abc import Mapping

import torch
from torch import Tensor, nn
from torch.nn import functional

from station.papers.mdhnd.variants import Fusion
from station.pipeline.face import face_cnn
from station.pipeline.iris import iris_cnn, texture
from station.runtime import networks
from station.support.arrays import Array, slices

FUSED = 512
# The tanh's bandwidth rises through these, towards the sign function (equation 1).
BANDWIDTHS = (1, 2, 4, 8)
_AT_ONCE = 16


class TraitNetworks(nn.Module):
    """The builtin Face-CNN and the Iris-CNN. As in the paper, each takes one upright look at its image."""

    def __init__(self) -> None:
        super().__init__()
        self.face, self.iris = face_cnn.FaceCNN(), iris_cnn.IrisCNN()

    def train(self, mode: bool = True) -> TraitNetworks:
        """Fine-tuning leaves the normalisation's statistics alone: its batches are too small to estimate them."""
        return super().train(False)

    def forward(self, faces: Tensor, eyes: Tensor) -> tuple[Tensor, Tensor]:
        return self.face(faces), self.iris(eyes).flatten(1)

    def embed_faces(self, faces: Array) -> Tensor:
        return _in_parts(self.face, faces, face_cnn.DIMENSIONS)

    def embed_eyes(self, eyes: Array) -> Tensor:
        return _in_parts(self.iris, eyes, texture.DIMENSIONS)


@torch.no_grad()
def _in_parts(network: nn.Module, images: Array, size: int) -> Tensor:
    embeddings = torch.empty(len(images), size, device=networks.device())
    for part in slices(len(images), _AT_ONCE):
        embeddings[part] = network(networks.tensor(images[part])).flatten(1)
    return embeddings


class JointLayers(nn.Module):
    """Each network's last layer (the paper's fc3), the fusion layer and the hashing layer, up to its tanh."""

    _WIDTHS: Mapping[Fusion, tuple[int, int, int]] = {
        Fusion.FCA: (128, 256, 128 + 256),
        Fusion.BLA: (64, 64, 64 * 64),
        Fusion.FACE: (128, 1, 128),
        Fusion.IRIS: (1, 256, 256),
    }

    def __init__(self, fusion: Fusion, length: int) -> None:
        super().__init__()
        face, eye, joined = self._WIDTHS[fusion]
        self.kind = fusion
        self.face, self.eye = nn.Linear(face_cnn.DIMENSIONS, face), nn.Linear(texture.DIMENSIONS, eye)
        self.fusion, self.hashing = nn.Linear(joined, FUSED), nn.Linear(FUSED, length)

    def forward(self, faces: Tensor, eyes: Tensor) -> Tensor:
        """N faces' and N eyes' embeddings to N×n activations."""
        face, eye = functional.normalize(self.face(faces)), functional.normalize(self.eye(eyes))
        match self.kind:
            case Fusion.FCA:
                joined = torch.cat([face, eye], dim=1) / 2**0.5
            case Fusion.BLA:
                joined = (face[:, :, None] * eye[:, None]).flatten(1)
            case _:
                joined = face if self.kind is Fusion.FACE else eye
        # The constant factors keep both layers' weights, and so their steps, of one size for every fusion.
        fused = torch.tanh(self.fusion(joined) * max(FUSED, joined.shape[1]) ** 0.5 / 4)
        return 4 * self.hashing(fused)


class DeepHash(nn.Module):
    """`reliability` is the log odds that a bit agrees with its person's usual one: the decoders' channel."""

    reliability: Tensor

    def __init__(self, fusion: Fusion, length: int) -> None:
        super().__init__()
        self.networks, self.layers = TraitNetworks(), JointLayers(fusion, length)
        self.register_buffer("reliability", torch.tensor(1.0))

    def likelihoods(self, faces: Tensor, eyes: Tensor) -> Tensor:
        """From embeddings to the intermediate binary code, scaled as a decoder takes it."""
        return self.reliability * torch.tanh(BANDWIDTHS[-1] * self.layers(faces, eyes))
