"""Recipe: the neural decoder's weights, on a Gaussian channel."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from station.mdhnd.codes import DESK_CODE
from station.mdhnd.decoder import AdaptiveDecoder
from station.mdhnd.staged import as_likelihoods
from station.runtime import networks
from station.support.arrays import Array
from station.training.loop import Random, RecipeFolders, fit

BATCH = 16
# Signal over noise at which 3.3% to 5.2% of the bits are wrong: just past the algebraic decoder's 2.9%.
AMPLITUDES = (1.63, 1.84)


def train(space: RecipeFolders, steps: int) -> None:
    decoder = networks.placed(AdaptiveDecoder.untrained(DESK_CODE))
    validation = _received(np.random.default_rng([1, 0xDEC]), 400)

    def loss(random: Random, _: float) -> Tensor:
        beliefs = decoder(networks.tensor(as_likelihoods(_received(random, BATCH))))
        # A soft count of each word's errors. Words beyond saving count little more than those nearly saved.
        errors = torch.sigmoid(-2 * beliefs[-1]).sum(dim=1)
        return torch.log1p(errors / decoder.code.corrects).mean() + functional.softplus(-beliefs).mean()

    def error() -> float:
        return float(decoder.decode(validation).any(axis=1).mean())

    fit(decoder, loss, error, space.work / "decoder.ckpt", steps=steps, rate=0.03, decay=0)
    networks.save(decoder, space.models / "decoder.safetensors")


def _received(random: Random, count: int) -> Array:
    """The zero codeword after the channel. The decoder treats all codewords alike, so it stands for any."""
    return random.uniform(*AMPLITUDES, (count, 1)) + random.standard_normal((count, DESK_CODE.length))
