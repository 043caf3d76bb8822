"""Step 1: the hashing module learns to classify people with balanced, nearly binary codes (equations 2 to 6)."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from station.papers.mdhnd.network import BANDWIDTHS, TraitNetworks
from station.runtime import networks
from station.support.arrays import Array
from station.training.cohort import Cohort
from station.training.lists import validation_error
from station.training.loop import Random
from station.training.stages import BATCH, Stage, Trainer, parameter_groups

# Equation 6's three weights; and equation 2's λ, as the optimiser's weight decay.
CLASSIFICATION, QUANTISATION, BALANCE = 1.0, 0.25, 0.25
DECAY = 0.01
EPOCH_STEPS = 50
MOST_CLASSES = 500
LEAST_SHARE = 0.08
# The softmax layer starts each epoch at the mean code of this many samples of each class.
_IMPRINTED = 4
# The logit of a code that agrees in every bit with a class's weights.
SCALE = 6


def quantisation_loss(codes: Tensor) -> Tensor:
    """Equation 4, as a mean over the batch."""
    return -codes.square().mean()


def balance_loss(codes: Tensor) -> Tensor:
    """Equation 5 balances each sample's bits, and the text beside it each bit's samples. Both are asked for."""
    return codes.mean(dim=1).square().mean() + codes.mean(dim=0).square().mean()


def objective(codes: Tensor, logits: Tensor, labels: Tensor) -> Tensor:
    """Equation 6."""
    classification = functional.cross_entropy(logits, labels)
    return CLASSIFICATION * classification + QUANTISATION * quantisation_loss(codes) + BALANCE * balance_loss(codes)


def hashing_error(codes: Tensor, cohort: Cohort) -> float:
    """The error rates of a cohort's pairs by Hamming distance; and, for where those are 0, the impostors' spread."""
    similarities = (codes.sign() @ codes.sign().T / codes.shape[1]).cpu().numpy()
    same_eye, same_person = (one[:, None] == one for one in (cohort.subjects, cohort.eyes.people[cohort.pairs[1]]))
    spread = similarities[~same_person].std() / max(similarities[same_eye].mean(), 1e-3)
    # A person's face with their other eye is neither genuine nor an impostor.
    similarities[same_person & ~same_eye] = np.nan
    return validation_error(similarities, cohort.subjects) + 1e-3 * float(spread)


@dataclass(frozen=True)
class _Classes:
    """One epoch's classes. Faces and eyes are joined afresh in each, or a few hundred people would be memorised."""

    faces: list[Array]
    eyes: list[Array]

    @classmethod
    def joined(cls, cohort: Cohort, epoch: int) -> _Classes:
        random, pools = np.random.default_rng([epoch, 0xC1A55]), (cohort.faces.repeated, cohort.eyes.repeated)
        count = min(MOST_CLASSES, *map(len, pools))
        return cls(*([pool[index] for index in random.permutation(len(pool))[:count]] for pool in pools))

    def draw(self, random: Random, labels: Array) -> tuple[Array, Array]:
        faces, eyes = (
            np.array([pool[label][random.integers(len(pool[label]))] for label in labels])
            for pool in (self.faces, self.eyes)
        )
        return faces, eyes


def learn_hash(
    trainer: Trainer,
    name: str,
    layers: nn.Module,
    nets: TraitNetworks | None,
    cohort: Cohort,
    error: Callable[[], float],
    *,
    steps: int,
    rate: float,
) -> Stage:
    """Train `layers`, from two embeddings to activations. With `nets`, end to end; else on frozen networks."""
    labels = np.arange(len(_Classes.joined(cohort, 0).faces))
    # Fewer people are learned, and then memorised, in fewer steps.
    steps = trainer.scaled(steps * (1 if nets else max(LEAST_SHARE, len(labels) / MOST_CLASSES)))
    width = layers(*cohort.inputs(labels[:1], labels[:1], None)).shape[1]
    softmax = networks.placed(nn.Linear(width, len(labels), bias=False))

    def loss(random: Random, done: float) -> Tensor:
        epoch, step = divmod(round(done * steps), EPOCH_STEPS)
        classes = _Classes.joined(cohort, epoch)
        # The networks join in when the continuation is over.
        bandwidth = BANDWIDTHS[-1 if nets else int(done * len(BANDWIDTHS))]
        if step == 0:
            with torch.no_grad():
                drawn = (cohort.inputs(*classes.draw(random, labels), None) for _ in range(_IMPRINTED))
                softmax.weight.copy_(torch.stack([torch.tanh(bandwidth * layers(*one)) for one in drawn]).mean(dim=0))
        chosen = random.choice(labels, BATCH, replace=len(labels) < BATCH)
        inputs = cohort.inputs(*classes.draw(random, chosen), nets)
        codes = torch.tanh(bandwidth * layers(*inputs))
        # Judged by direction, so that a sharper tanh does not sharpen the softmax too.
        logits = SCALE * functional.normalize(codes) @ functional.normalize(softmax.weight).T
        return objective(codes, logits, torch.as_tensor(chosen, device=codes.device))

    model = nn.ModuleList([layers, softmax, *([nets] if nets else [])])
    return trainer.run(
        f"{name} {'end to end' if nets else 'on frozen networks'}",
        model,
        loss,
        error,
        steps=steps,
        groups=parameter_groups({layers: rate, softmax: rate}, nets),
        decay=DECAY,
        validations=2 if nets else 8,
    )
