"""Recipe: the fusion layer, under a fixed hashing layer and on frozen networks.

The faces here are simulated: unit vectors in random directions, as any pack's embeddings are after a random
rotation. So the layers favour no pack, and outlive a change of the Face-CNN.
"""

import numpy as np
import torch
from scipy.linalg import hadamard
from torch import Tensor
from torch.nn import functional

from station.domain.traits import Subset, Trait, subsets
from station.mdhnd.hashing import INPUTS, WIDTHS, HashingLayers
from station.mdhnd.templates import BITS
from station.pipeline.iris.iris_cnn import IrisCNN
from station.pipeline.iris.texture import MAP, TURNS
from station.runtime import networks
from station.training.iris_encoder import SAMPLES, contrastive, views
from station.training.iris_strips import chosen, ruined_strips, textures, training_strips, validation_strips
from station.training.lists import members
from station.training.loop import Random, RecipeFolders, fit

PEOPLE = 64
ROUNDS = 8
# Between none (0) and full (0.5). Damping the coarse patterns that all irises share narrows the impostors' spread.
WHITENING = 0.3
# Components with less than this share of the mean variance are mostly noise, and are not raised further.
VARIANCE_FLOOR = 0.2
FACE_NOISE = 0.8
# The tanh's bandwidth rises through these, towards the sign function (the paper's equation 1).
BANDWIDTHS = (1, 2, 4, 8)
QUANTISATION, BALANCE = 0.1, 0.5


def train(space: RecipeFolders, steps: int) -> None:
    torch.manual_seed(0)
    iris = networks.load(IrisCNN(), space.models / "iris-cnn.safetensors")
    strips, validation, fixed = training_strips(space), validation_strips(space), np.random.default_rng(0)
    validation = chosen(validation, flawed=False)
    groups = [rows for rows in members(strips["eyes"]) if len(rows) > 1] * ROUNDS
    # Each round flips and perturbs the eyes anew, so these are some 5,000 eyes.
    eyes = torch.stack([iris(networks.tensor(views(fixed, strips, rows))).flatten(1) for rows in groups])
    unseen = torch.cat([iris.embed(part)[0] for part in networks.tensor(textures(validation)).split(8)])
    unseen_labels = torch.as_tensor(np.unique(validation["eyes"], return_inverse=True)[1], device=eyes.device)
    ruined = torch.cat([iris(part).flatten(1) for part in networks.tensor(textures(ruined_strips(space))).split(32)])
    layers = networks.placed(_initial(_moments(eyes.flatten(0, 1)) + _moments(ruined)))
    labels = torch.arange(PEOPLE * SAMPLES, device=eyes.device) // SAMPLES
    choices = subsets(Trait)

    def loss(random: Random, done: float) -> Tensor:
        subset: Subset = choices[random.integers(len(choices))]
        people = {
            trait: _faces(random)
            if trait is Trait.FACE
            else eyes[random.choice(len(eyes), PEOPLE, False)].flatten(0, 1)
            for trait in subset
        }
        activations = torch.stack([layers(trait, people[trait]) for trait in subset]).sum(dim=0) / len(subset) ** 0.5
        codes = torch.tanh(BANDWIDTHS[int(done * len(BANDWIDTHS))] * activations)
        # As at the desk, a reference's bits meet a probe's soft values.
        cosines = functional.normalize(codes) @ functional.normalize(activations).T
        quantisation, balance = -codes.square().mean(), codes.mean(dim=0).square().mean()
        return contrastive(cosines[None], labels) + QUANTISATION * quantisation + BALANCE * balance

    def error() -> float:
        total = 0.0
        for side in (Trait.LEFT, Trait.RIGHT):
            activations = layers(side, unseen)
            cosines = torch.einsum("ad,btd->abt", activations[:, len(TURNS) // 2].sign(), activations) / (0.8 * BITS)
            total += float(contrastive(cosines.amax(dim=2)[None], unseen_labels)) / 2
        return total

    fit(layers, loss, error, space.work / "hashing.ckpt", steps=steps, rate=5e-5, decay=0)
    networks.save(layers, space.models / "hashing.safetensors")


def _moments(embeddings: Tensor) -> Tensor:
    """Over the eyes upright and tilted each way."""
    maps = embeddings.view(-1, *MAP)
    tilted = torch.cat([maps.roll(cells, -1).flatten(1) for cells in (-1, 0, 1)])
    return tilted.T @ tilted / len(tilted)


def _faces(random: Random) -> Tensor:
    size = INPUTS[Trait.FACE]
    faces = random.standard_normal((PEOPLE, 1, size)) + FACE_NOISE * random.standard_normal((PEOPLE, SAMPLES, size))
    return functional.normalize(networks.tensor(faces).flatten(0, 1))


def _initial(eye_moments: Tensor) -> HashingLayers:
    """An eye's part is its principal components. A shuffled Hadamard matrix spreads all parts evenly over the bits."""
    layers = HashingLayers()
    variances, axes = (part[..., -WIDTHS[Trait.LEFT] :] for part in torch.linalg.eigh(eye_moments))
    variances = variances + VARIANCE_FLOOR * variances.mean()
    components = (axes * (variances / variances.median()) ** -WHITENING).T
    spread = torch.tensor(hadamard(BITS, np.float32) / BITS**0.5)[torch.randperm(BITS)][:, torch.randperm(BITS)]
    with torch.no_grad():
        for trait, columns in zip(
            Trait, spread[:, : sum(WIDTHS.values())].split(list(WIDTHS.values()), 1), strict=True
        ):
            layers.fusion[trait.value].copy_(torch.eye(WIDTHS[trait]) if trait is Trait.FACE else components)
            layers.hashing[trait.value].copy_(columns)
    layers.hashing.requires_grad_(False)
    return layers
