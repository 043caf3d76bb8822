"""Recipe: the builtin Face-CNN, from ImageNet weights with a cosine margin loss."""

import cv2
import numpy as np
import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

from station import networks
from station.arrays import Array, Image
from station.face.align import CORE, CROP, core
from station.face.face_cnn import DIMENSIONS, FaceCNN
from station.training.augment import degraded, relit, smooth_field
from station.training.face_labels import drawn_faces, labelled_faces
from station.training.lists import members, validation_error
from station.training.loop import Random, Workspace, fit, log

BATCH = 64
SCALE = 30
MARGIN = 0.3
DAMPING_FLOOR = 0.5
IMAGENET = ("timm/resnet18.a1_in1k", "model.safetensors")
_X, _Y = np.meshgrid(*[np.arange(CORE, dtype=np.float32) - (CORE - 1) / 2] * 2)
# How far each pixel of an aligned face stands out from the head's outline, roughly.
_RELIEF = np.exp(-((_X / 30) ** 2) - ((_Y - 12) / 48) ** 2) + 0.4 * np.exp(-((_X / 9) ** 2) - ((_Y - 12) / 14) ** 2)


def train(space: Workspace, steps: int) -> None:
    faces, validation = labelled_faces(space, "train-face"), labelled_faces(space, "validation")
    _, labels, counts = np.unique(faces["people"], return_inverse=True, return_counts=True)
    # A lone image teaches little of what stays the same, and near-identical frames or profiles teach little more.
    chances = np.where(counts == 1, 0.4, np.minimum(1, 14 / counts))[labels]
    chances[np.char.startswith(faces["paths"], "essex94/")] *= 0.35
    chances[np.char.find(faces["paths"], "/profile/") >= 0] *= 0.3
    drawn = drawn_faces(space)["crops"]
    crops = [*faces["crops"], *drawn]
    labels, people = np.append(labels, len(counts) + np.arange(len(drawn))), len(counts) + len(drawn)
    chances = np.append(chances, np.ones(len(drawn)))
    chances /= chances.sum()

    torch.manual_seed(0)
    network, prototypes = _from_imagenet(), nn.Linear(DIMENSIONS, people, bias=False)
    model = networks.placed(nn.ModuleList([network, prototypes]))

    def loss(random: Random, done: float) -> Tensor:
        rows = random.choice(len(labels), BATCH, p=chances)
        embeddings = network(networks.tensor(np.stack([augmented(random, crops[row]) for row in rows])))
        targets = torch.as_tensor(labels[rows], device=embeddings.device)
        cosines = embeddings @ functional.normalize(prototypes.weight).T
        margins = MARGIN * min(1, 3 * done) * functional.one_hot(targets, people)
        return functional.cross_entropy(SCALE * (cosines - margins), targets)

    def error() -> float:
        embeddings = torch.cat([network.embed(part) for part in networks.tensor(core(validation["crops"])).split(32)])
        return validation_error((embeddings @ embeddings.T).cpu().numpy(), validation["people"])

    # The ImageNet weights are some ten times the size of fresh ones, so they need a larger step to move as far.
    groups: list[dict[str, object]] = [
        {"params": [*network.stages.parameters(), *prototypes.parameters()], "lr": 5e-3},
        {"params": [*network.widen.parameters(), network.pooling, *network.head.parameters()]},
    ]
    checkpoint = space.work / "face-cnn.ckpt"
    fit(model, loss, error, checkpoint, steps=steps, rate=2e-3, decay=0.05, groups=groups, validations=20)
    with torch.no_grad():
        _damp_variation(network, [faces["crops"][rows[:6]] for rows in members(faces["people"]) if len(rows) >= 3])
        log.info("error with the variation within people damped: %.5f", error())
    networks.save(network, space.models / "face-cnn.safetensors")


def _damp_variation(network: FaceCNN, people: list[Image]) -> None:
    """Shrink the directions in which one person's images differ, by folding a partial whitening into the head."""
    embeddings = [network(networks.tensor(core(crops))) for crops in people]
    differences = torch.cat([own - own.mean(dim=0) for own in embeddings])
    variances, axes = torch.linalg.eigh(differences.T @ differences)
    linear, norm = network.head[2], network.head[3]
    assert isinstance(linear, nn.Linear) and isinstance(norm, nn.BatchNorm1d)
    assert norm.running_mean is not None and norm.running_var is not None
    change = (axes * (variances / variances.mean() + DAMPING_FLOOR) ** -0.5).T / (norm.running_var + norm.eps).sqrt()
    linear.weight.copy_(change @ linear.weight)
    norm.running_mean.copy_(change @ norm.running_mean)
    norm.running_var.fill_(1)


def _from_imagenet() -> FaceCNN:
    network, source = FaceCNN(), load_file(hf_hub_download(*IMAGENET))
    names = {
        "stem.conv": "conv1", "stem.norm": "bn1", "first.conv": "conv1", "first.norm": "bn1",
        "second.conv": "conv2", "second.norm": "bn2", "shortcut.conv": "downsample.0", "shortcut.norm": "downsample.1",
        "stages.0": "layer1", "stages.1": "layer2", "stages.2": "layer3",
    }  # fmt: skip
    for name, weight in network.state_dict().items():
        if name.startswith(("stem", "stages")):
            for ours, theirs in names.items():
                name = name.replace(ours, theirs)
            weight.copy_(source[name])
    # Edge and colour filters carry over as they are, which saves their share of each step.
    network.stem.requires_grad_(False)
    return network


def augmented(random: Random, crop: Image) -> Array:
    """The 112×112 core under a small turn of the head, an error of alignment, other light and other optics."""
    angle, scale = random.normal(0, 0.045), np.exp(random.normal(0, 0.035, 2) + random.normal(0, 0.02))
    x = _X + _RELIEF * random.normal(0, 3) + smooth_field(random, _X.shape, (5, 5)) * 0.6
    y = _Y + _RELIEF * random.normal(0, 2) + smooth_field(random, _X.shape, (5, 5)) * 0.6
    shift = (CROP - 1) / 2 + random.normal(0, 1.5, 2)
    columns = (x - angle * y) * scale[0] * random.choice([-1, 1]) + shift[0]
    rows = (y + angle * x) * scale[1] + shift[1]
    face = cv2.remap(crop, columns.astype(np.float32), rows.astype(np.float32), cv2.INTER_LINEAR)
    pixels = relit(random, face)
    if random.random() < 0.4:
        # At a desk everybody stands before the same wall, so what surrounds a face must not count.
        outside = (np.hypot(_X / random.uniform(42, 54), (_Y + 2) / random.uniform(58, 72)) * 8 - 7.5).clip(0, 1)
        pixels += outside[..., None] * ((random.uniform(0, 255) + random.normal(0, 25, 3)).astype(np.float32) - pixels)
    pixels = degraded(random, pixels, blur=1.5, noise=7)
    if random.random() < 0.3:
        (left, top), (width, height) = random.integers(0, CORE - 16, 2), random.integers(12, 44, 2)
        pixels[top : top + height, left : left + width] = random.uniform(0, 255, 3)
    return pixels
