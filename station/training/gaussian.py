"""The start of step 3: the paper's decoder learns on a Gaussian channel, after Nachmani et al."""

from statistics import NormalDist

import numpy as np
import torch
from torch import Tensor

from station.mdhnd.codes import Code
from station.mdhnd.decoder import CyclicDecoder
from station.papers.mdhnd.variants import decoder_part
from station.runtime import networks
from station.support.arrays import Array
from station.training.loop import Random
from station.training.stages import Stage, Trainer, parameter_groups

# The channel's wrong bits in a word, as shares of what algebraic decoding corrects.
ERRORS = (0.15, 1.0)
# The edges in one step. The sparser a code's graph, the more words it learns from in the same time.
EDGES = 600_000
STEPS, RATE = 300, 0.01


def channel_likelihoods(random: Random, amplitudes: Array, length: int) -> Array:
    """The zero codeword, sent at each amplitude through unit noise. A decoder treats all codewords alike."""
    amplitudes = amplitudes[:, None].astype(np.float32)
    return 2 * amplitudes * (amplitudes + random.standard_normal((len(amplitudes), length), np.float32))


def learn_channel(trainer: Trainer, code: Code) -> tuple[CyclicDecoder, Stage]:
    decoder = networks.placed(CyclicDecoder.untrained(code))
    # Each bit is in so many checks, and they share so many bits, that undamped messages swamp the channel.
    decoder.damp(0.5 / code.orbits)
    strong, weak = (-NormalDist().inv_cdf(share * decoder.code.corrects / code.length) for share in ERRORS)
    batch = EDGES // (decoder.taps.numel() * code.length)

    def received(random: Random, count: int) -> Array:
        return channel_likelihoods(random, random.uniform(weak, strong, count), code.length)

    def loss(random: Random, _: float) -> Tensor:
        # A soft count of a word's errors. Cross-entropy buys caution on lost words with errors on others.
        return torch.sigmoid(-decoder(networks.tensor(received(random, batch)))).sum(dim=2).mean()

    def error() -> float:
        return float((decoder.beliefs(received(np.random.default_rng([0, 0xDEC]), 20 * batch))[-1] < 0).mean())

    name, groups = f"{decoder_part(code)} on a Gaussian channel", parameter_groups({decoder: RATE})
    return decoder, trainer.run(name, decoder, loss, error, steps=trainer.scaled(STEPS), groups=groups)
