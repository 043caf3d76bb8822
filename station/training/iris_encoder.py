"""Recipe: the Iris-CNN, with a contrastive loss against one threshold for the whole batch."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from station import networks
from station.arrays import Array
from station.iris.iris_cnn import IrisCNN
from station.iris.strip import WIDTH
from station.iris.texture import TURNS, texture
from station.training.iris_strips import textures, training_strips, validation_strips
from station.training.lists import members
from station.training.loop import Random, Workspace, fit
from station.training.strip_augment import perturbed

EYES = 24
SAMPLES = 3
SCALE = 20
MARGIN = 0.2


def train(space: Workspace, steps: int) -> None:
    strips, validation = training_strips(space), validation_strips(space)
    eyes = [rows for rows in members(strips["eyes"]) if len(rows) > 1]
    chances = np.array([len(rows) for rows in eyes]) ** 0.75
    validation_textures = networks.tensor(textures(validation))
    torch.manual_seed(0)
    network = networks.placed(IrisCNN())

    def loss(random: Random, _: float) -> Tensor:
        chosen = random.choice(len(eyes), EYES, replace=False, p=chances / chances.sum())
        maps = network(networks.tensor(np.concatenate([views(random, strips, eyes[eye]) for eye in chosen])))
        turned = torch.stack([maps.roll(cells, -1).flatten(1) for cells in (0, 1, 2, 3)])
        return contrastive(maps.flatten(1) @ turned.mT, torch.arange(len(maps), device=maps.device) // SAMPLES)

    def error() -> float:
        embeddings = torch.cat([network.embed(part)[0] for part in validation_textures.split(8)])
        cosines = torch.einsum("ad,btd->abt", embeddings[:, len(TURNS) // 2], embeddings).amax(dim=2)
        labels = torch.as_tensor(np.unique(validation["eyes"], return_inverse=True)[1], device=cosines.device)
        # The error rates are near zero on so few eyes; the loss still tells checkpoints apart.
        return float(contrastive(cosines[None], labels))

    fit(network, loss, error, space.work / "iris-cnn.ckpt", steps=steps, rate=5e-3, decay=0.05)
    with torch.no_grad():
        # The quality gate reads the maps' length, which the loss leaves free.
        typical = torch.cat([network.embed(part)[1] for part in validation_textures.split(8)]).median()
        for weight in network.layers[-1].get_submodule("norm").parameters():
            weight.div_(typical)
    networks.save(network, space.models / "iris-cnn.safetensors")


def contrastive(cosines: Tensor, labels: Tensor) -> Tensor:
    """How far genuine pairs fall short of beating all impostors by a margin. `cosines` is turns×N×N, upright first."""
    same = labels[:, None] == labels
    genuine = cosines[0][same & ~torch.eye(len(labels), dtype=torch.bool, device=same.device)]
    impostor = SCALE * cosines[:, ~same].flatten()
    rival = impostor.logsumexp(0) - np.log(len(impostor) / 1000)
    return functional.softplus(rival - SCALE * (genuine - MARGIN)).mean()


def views(random: Random, strips: dict[str, Array], rows: Array) -> Array:
    """Textures of one eye. Flips and inversion, alike for all of them, make it an eye that was never photographed."""
    views = np.stack([_texture(random, strips, row) for row in random.choice(rows, SAMPLES, len(rows) < SAMPLES)])
    if random.random() < 0.5:
        views = np.roll(views[..., ::-1], WIDTH // 4, axis=-1)
    if random.random() < 0.15:
        views = views[..., ::-1, :]
    if random.random() < 0.15:
        views[:, 0] *= -1
    return np.roll(views, random.integers(-12, 13), axis=-1)


def _texture(random: Random, strips: dict[str, Array], row: int) -> Array:
    masks = strips["masks"]
    return texture(perturbed(random, strips["pixels"][row], masks[row], masks[random.integers(len(masks))]))
