"""Recipe: the Iris-CNN, with a contrastive loss against one threshold for the whole batch."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from station.pipeline.iris.iris_cnn import IrisCNN
from station.pipeline.iris.strip import WIDTH, Strip
from station.pipeline.iris.texture import MAP, TURNS, texture
from station.runtime import networks
from station.support.arrays import Array
from station.training.iris_strips import drawn_strips, textures, training_strips, validation_strips
from station.training.lists import members
from station.training.loop import Random, RecipeFolders, fit, low_precision
from station.training.strip_augment import Overlay, any_overlay, perturbed

EYES = 24
SAMPLES = 3
SCALE = 20
MARGIN = 0.2
SHARED_OVERLAYS, OVERLAID = 2, 0.3
# The chance that an image is taken as it is, beyond its share among its flawed copies.
SOUND = 0.5
SEPARATION, FORESIGHT = 6, 20
# Fresh maps are some thirty long. This factor is folded into the weights when they are saved.
LENGTH = 1 / 30


def train(space: RecipeFolders, steps: int) -> None:
    real, drawn, validation = training_strips(space), drawn_strips(space), validation_strips(space)
    strips = {name: np.concatenate([real[name], drawn[name]]) for name in real}
    eyes = [rows for rows in members(strips["eyes"]) if len(set(strips["paths"][rows])) > 1]
    chances = np.array([len(rows) for rows in eyes]) ** 0.75
    validation_textures = networks.tensor(textures(validation))
    torch.manual_seed(0)
    network = networks.placed(IrisCNN())

    def loss(random: Random, _: float) -> Tensor:
        chosen = random.choice(len(eyes), EYES, replace=False, p=chances / chances.sum())
        # Strangers share these, so whatever the network takes from an overlay brings them nearer.
        shared = [any_overlay(random) for _ in range(SHARED_OVERLAYS)]
        batch = networks.tensor(np.concatenate([views(random, strips, eyes[eye], shared) for eye in chosen]))
        with low_precision():
            maps = network.maps(batch)
        units = functional.normalize(maps)
        turned = torch.stack([units.view(-1, *MAP).roll(cells, -1).flatten(1) for cells in (0, 1, 2, 3)])
        labels = torch.arange(len(maps), device=maps.device) // SAMPLES
        cosines = units @ turned.mT
        return contrastive(cosines, labels) + SEPARATION * _overlap(cosines, labels) + FORESIGHT * _misjudgement(maps)

    def error() -> float:
        embeddings = torch.cat([network.embed(part)[0] for part in validation_textures.split(8)])
        # Each sound strip is a reference, and every strip of another image a probe.
        sound = ~validation["flawed"]
        cosines = (embeddings @ embeddings[sound, len(TURNS) // 2].T).amax(dim=1)
        same, apart = (validation[key][:, None] == validation[key][sound] for key in ("eyes", "paths"))
        # The error rates are near zero on so few eyes; the loss still tells checkpoints apart.
        return float(_shortfall(cosines[torch.as_tensor(same & ~apart)], cosines[torch.as_tensor(~same)]))

    fit(network, loss, error, space.work / "iris-cnn.ckpt", steps=steps, rate=5e-3, decay=0.05)
    with torch.no_grad():
        for weight in network.layers[-1].get_submodule("norm").parameters():
            weight.mul_(LENGTH)
    networks.save(network, space.models / "iris-cnn.safetensors")


def _overlap(cosines: Tensor, labels: Tensor) -> Tensor:
    """The impostors' spread against a typical genuine cosine, as a logarithm.

    The hardest pairs rule the contrastive loss. Alone, it gives up the fine texture that they lack.
    """
    genuine, impostor = _pairs(cosines, labels)
    return impostor.square().mean().log() / 2 - genuine.mean().clamp(min=0.01).log()


def _misjudgement(maps: Tensor) -> Tensor:
    """How far the product of two maps' lengths is from a genuine pair's cosine. The quality gate reads a length."""
    units, lengths = functional.normalize(maps).detach().view(EYES, SAMPLES, -1), LENGTH * maps.norm(dim=1)
    foretold = lengths.view(EYES, SAMPLES, 1) * lengths.view(EYES, 1, SAMPLES)
    pairs = ~torch.eye(SAMPLES, dtype=torch.bool, device=maps.device)
    return functional.huber_loss(foretold[:, pairs], (units @ units.mT)[:, pairs], delta=0.15)


def contrastive(cosines: Tensor, labels: Tensor) -> Tensor:
    """How far genuine pairs fall short of beating all impostors by a margin. `cosines` is turns×N×N, upright first."""
    return _shortfall(*_pairs(cosines, labels))


def _pairs(cosines: Tensor, labels: Tensor) -> tuple[Tensor, Tensor]:
    """The genuine cosines upright, and the impostors' at every turn."""
    same = labels[:, None] == labels
    genuine = cosines[0][same & ~torch.eye(len(labels), dtype=torch.bool, device=same.device)]
    return genuine, cosines[:, ~same].flatten()


def _shortfall(genuine: Tensor, impostor: Tensor) -> Tensor:
    rival = (SCALE * impostor).logsumexp(0) - np.log(len(impostor) / 1000)
    return functional.softplus(rival - SCALE * (genuine - MARGIN)).mean()


def views(random: Random, strips: dict[str, Array], rows: Array, overlays: Sequence[Overlay] = ()) -> Array:
    """Textures of one eye, each of another image if it has enough.

    Flips, alike for all of them, make it an eye that was never photographed.
    """
    images = np.unique(strips["paths"][rows])
    mirrored, inside_out, shift = random.random() < 0.5, random.random() < 0.1, random.integers(-24, 25)

    def flipped(plane: Array) -> Array:
        plane = np.roll(plane[:, ::-1], WIDTH // 2 + shift, axis=1) if mirrored else np.roll(plane, shift, axis=1)
        return np.ascontiguousarray(plane[::-1]) if inside_out else plane

    made = []
    for path in random.choice(images, SAMPLES, len(images) < SAMPLES):
        copies = rows[strips["paths"][rows] == path]
        row = copies[0] if random.random() < SOUND else random.choice(copies)
        strip = Strip(flipped(strips["pixels"][row]), flipped(strips["masks"][row]))
        overlay = overlays[int(random.integers(len(overlays)))] if overlays and random.random() < OVERLAID else None
        other_mask = strips["masks"][random.integers(len(strips["masks"]))]
        made.append(texture(perturbed(random, strip, other_mask, overlay, strips["flawed"][row])))
    return np.stack(made)
