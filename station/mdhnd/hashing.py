"""The joint representation layer: a fusion layer with a part for each trait, and the hashing layer on them all."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from station.domain.traits import Trait
from station.mdhnd.templates import BITS
from station.pipeline.face import face_cnn
from station.pipeline.iris import texture

INPUTS = {Trait.FACE: face_cnn.DIMENSIONS, Trait.LEFT: texture.DIMENSIONS, Trait.RIGHT: texture.DIMENSIONS}
# Each trait's part of the fusion layer.
WIDTHS = {Trait.FACE: face_cnn.DIMENSIONS, Trait.LEFT: 640, Trait.RIGHT: 640}


class HashingLayers(nn.Module):
    """The sign of the hashing layer's activations is the hash; their size says how reliable each bit is.

    Both layers are linear, so the activations for concatenated traits are the sum of each trait's own. That lets
    one network serve every subset of traits, and lets each eye's turn be chosen without trying all pairs of turns.
    """

    def __init__(self) -> None:
        super().__init__()
        self.fusion = nn.ParameterDict({trait.value: torch.zeros(WIDTHS[trait], INPUTS[trait]) for trait in Trait})
        # The columns of the hashing layer that each trait's part of the concatenation meets.
        self.hashing = nn.ParameterDict({trait.value: torch.zeros(BITS, WIDTHS[trait]) for trait in Trait})

    def forward(self, trait: Trait, embeddings: Tensor) -> Tensor:
        """One trait's share of the activations, …×4096, whose root mean square is the embedding's length."""
        fused = functional.linear(embeddings, self.fusion[trait.value])
        activations = functional.normalize(functional.linear(fused, self.hashing[trait.value]), dim=-1)
        return activations * (embeddings.norm(dim=-1, keepdim=True) * BITS**0.5)
