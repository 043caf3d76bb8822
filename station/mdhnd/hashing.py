"""The joint representation layer: concatenation, a fully connected fusion layer, and the hashing layer."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from station.face import face_cnn
from station.iris import texture
from station.mdhnd.templates import BITS
from station.traits import Trait

FUSED = 1024
INPUTS = {Trait.FACE: face_cnn.DIMENSIONS, Trait.LEFT: texture.DIMENSIONS, Trait.RIGHT: texture.DIMENSIONS}


class HashingLayers(nn.Module):
    """The sign of the hashing layer's activations is the hash; their size says how reliable each bit is.

    Both layers are linear, so the activations for concatenated traits are the sum of each trait's own. That lets
    one network serve every subset of traits, and lets each eye's turn be chosen without trying all pairs of turns.
    """

    def __init__(self) -> None:
        super().__init__()
        # The columns of the fusion layer that each trait's part of the concatenation meets.
        self.fusion = nn.ParameterDict({trait.value: torch.zeros(FUSED, size) for trait, size in INPUTS.items()})
        self.hashing = nn.Parameter(torch.zeros(BITS, FUSED))

    def forward(self, trait: Trait, embeddings: Tensor) -> Tensor:
        """One trait's share of the activations, …×4096, scaled to a mean square of 1."""
        fused = functional.linear(embeddings, self.fusion[trait.value])
        return functional.normalize(functional.linear(fused, self.hashing), dim=-1) * BITS**0.5
