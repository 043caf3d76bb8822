"""Step 3: the decoder learns on biometric codes, then jointly with the hashing module (equation 7)."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from station.mdhnd.decoder import Decoder
from station.papers.mdhnd.network import DeepHash, TraitNetworks
from station.runtime import networks
from station.support.arrays import Array
from station.training.cohort import Cohort
from station.training.loop import Random
from station.training.stages import BATCH, Stage, Trainer, parameter_groups
from station.training.step1 import hashing_error

DECODER_STEPS, JOINT_STEPS = 40, 30
DECODER_RATE, LAYERS_RATE = 1e-2, 1e-4


def cross_entropy(beliefs: Tensor, codewords: Tensor) -> Tensor:
    """Equation 7, on one iteration or several. The sigmoid of a negated belief is the chance of a 1."""
    return functional.binary_cross_entropy_with_logits(-beliefs, codewords.expand_as(beliefs))


def joint_loss(
    module: DeepHash, nets: TraitNetworks | None, decoder: Decoder, cohort: Cohort, labels: Array, chosen: Array
) -> Tensor:
    """Equation 7 for some of the cohort's pairs, from their pixels if `nets` is given."""
    faces, eyes = (numbers[chosen] for numbers in cohort.pairs)
    beliefs = decoder(module.likelihoods(*cohort.inputs(faces, eyes, nets)))
    return cross_entropy(beliefs[-1], networks.tensor(labels[chosen]))


def learn_jointly(
    trainer: Trainer,
    name: str,
    module: DeepHash,
    nets: TraitNetworks | None,
    decoder: Decoder,
    cohort: Cohort,
    labels: Array,
    held_out: Cohort,
) -> list[Stage]:
    """The two stages that follow the Gaussian channel. Both cohorts hold the embeddings of `module`'s networks."""

    def loss(random: Random, learning: TraitNetworks | None) -> Tensor:
        return joint_loss(module, learning, decoder, cohort, labels, random.choice(len(labels), BATCH))

    @torch.no_grad()
    def error(learning: TraitNetworks | None) -> float:
        likelihoods = module.likelihoods(*(held_out.through(learning) if learning else held_out).paired())
        return hashing_error(networks.tensor(decoder.beliefs(np.asarray(likelihoods.cpu()))[-1]), held_out)

    alone = trainer.run(
        f"{name} decoder on biometric codes",
        decoder,
        lambda random, _: loss(random, None),
        lambda: error(None),
        steps=trainer.scaled(DECODER_STEPS),
        groups=parameter_groups({decoder: DECODER_RATE}),
        validations=1,
    )
    together = trainer.run(
        f"{name} jointly",
        nn.ModuleList([module, decoder]),
        lambda random, _: loss(random, nets),
        lambda: error(nets),
        steps=trainer.scaled(JOINT_STEPS),
        groups=parameter_groups({decoder: DECODER_RATE / 10, module.layers: LAYERS_RATE}, nets),
        validations=2,
    )
    return [alone, together]
