"""Recipe: the builtin Face-CNN, from ImageNet weights with a cosine margin loss."""

import cv2
import numpy as np
import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

from station.pipeline.face.align import CORE, CROP, core
from station.pipeline.face.face_cnn import DIMENSIONS, FaceCNN
from station.runtime import networks
from station.support.arrays import Array, Image
from station.training.augment import degraded, relit, smooth_field
from station.training.face_flaws import compressed, pixelated, with_mask, with_spectacles
from station.training.face_labels import drawn_faces, in_studio, labelled_faces, training_faces
from station.training.lists import members, validation_error
from station.training.loop import Random, RecipeFolders, fit, log, low_precision

BATCH = 64
SCALE = 30
MARGIN = 0.3
DAMPING_FLOOR = 0.5
BODY_RATE = 5e-3
COMPOSITES = 0.2
# The rows of a crop between which a composite is cut: from below the eyes to above the mouth.
_CUTS = (84, 108)
_SHARES = {"essex94/": 0.35, "/profile/": 0.3, "rof/masked/": 0.5, "rof/sunglasses/": 0.6}
IMAGENET = ("timm/resnet18.a1_in1k", "model.safetensors")
_X, _Y = np.meshgrid(*[np.arange(CORE, dtype=np.float32) - (CORE - 1) / 2] * 2)
# How far each pixel of an aligned face stands out from the head's outline, roughly.
_RELIEF = np.exp(-((_X / 30) ** 2) - ((_Y - 12) / 48) ** 2) + 0.4 * np.exp(-((_X / 9) ** 2) - ((_Y - 12) / 14) ** 2)


def train(space: RecipeFolders, steps: int) -> None:
    faces, validation = training_faces(space), labelled_faces(space, "validation")
    _, labels, counts = np.unique(faces["people"], return_inverse=True, return_counts=True)
    # A lone image teaches little of what stays the same, and near-identical frames or profiles teach little more.
    chances = np.where(counts == 1, 0.4, np.minimum(1, 24 / counts))[labels]
    for part, share in _SHARES.items():
        chances[np.char.find(faces["paths"], part) >= 0] *= share
    chances[list(map(in_studio, faces["people"], faces["paths"], strict=True))] = 0
    drawn = drawn_faces(space)["crops"]
    crops = [*faces["crops"], *drawn]
    labels, people = np.append(labels, len(counts) + np.arange(len(drawn))), len(counts) + len(drawn)
    chances = np.append(chances, np.ones(len(drawn)))
    chances /= chances.sum()

    torch.manual_seed(0)
    network, prototypes = _from_imagenet(), nn.Linear(DIMENSIONS, people, bias=False)
    model = networks.placed(nn.ModuleList([network, prototypes]))

    def loss(random: Random, done: float) -> Tensor:
        images, shares = [], np.zeros((BATCH, people), np.float32)
        for place, (row, other) in enumerate(random.choice(len(labels), (BATCH, 2), p=chances)):
            crop, share = crops[row], 1.0
            if random.random() < COMPOSITES:
                crop, share = _composite(random, crop, crops[other])
            images.append(augmented(random, crop))
            np.add.at(shares[place], labels[[row, other]], (share, 1 - share))
        with low_precision():
            embeddings = network(networks.tensor(np.stack(images)))
        cosines = embeddings.float() @ functional.normalize(prototypes.weight).T
        targets = networks.tensor(shares)
        return functional.cross_entropy(SCALE * (cosines - MARGIN * min(1, 3 * done) * targets**2), targets)

    def error() -> float:
        embeddings = torch.cat([network.embed(part) for part in networks.tensor(core(validation["crops"])).split(32)])
        return validation_error((embeddings @ embeddings.T).cpu().numpy(), validation["people"])

    # The ImageNet weights are some ten times the size of fresh ones, so they need a larger step to move as far.
    groups: list[dict[str, object]] = [
        {"params": [*network.stages.parameters(), *prototypes.parameters()], "lr": BODY_RATE},
        {"params": [*network.widen.parameters(), network.pooling, *network.head.parameters()]},
    ]
    checkpoint = space.work / "face-cnn.ckpt"
    fit(model, loss, error, checkpoint, steps=steps, rate=2e-3, decay=0.05, groups=groups, validations=10)
    with torch.no_grad():
        # Masks and profiles never pass the gate, and damping what they change would cost what a desk can use.
        plain = np.flatnonzero(np.char.startswith(faces["paths"], "lfw/"))
        repeated = [plain[rows[:5]] for rows in members(faces["people"][plain]) if len(rows) >= 3]
        _damp_variation(network, [faces["crops"][rows] for rows in repeated])
        log.info("error with the variation within people damped: %.5f", error())
    networks.save(network, space.models / "face-cnn.safetensors")


def _composite(random: Random, crop: Image, other: Image) -> tuple[Image, float]:
    """One face's upper part over another's lower part, and the first one's share of the identity.

    A few thousand people are soon learned by heart, each by whichever feature comes first. Composites are not.
    """
    cut = random.uniform(*_CUTS)
    upper = ((cut - np.arange(CROP, dtype=np.float32)) / 10 + 0.5).clip(0, 1)[:, None, None]
    near_cut = slice(round(cut) - 6, round(cut) + 6), slice(54, 106)
    tone = (crop[near_cut].mean(axis=(0, 1)) + 8) / (other[near_cut].mean(axis=(0, 1)) + 8)
    joined = crop * upper + other * (1 - upper) * tone.astype(np.float32)
    return joined.clip(0, 255).astype(np.uint8), float(np.interp(cut, _CUTS, (0.45, 0.7)))


def _damp_variation(network: FaceCNN, people: list[Image]) -> None:
    """Centre the embeddings and shrink the directions in which one person's differ. Both fold into the head."""
    embeddings = [network.embed(networks.tensor(core(crops))) for crops in people]
    mean = torch.stack([network.features(networks.tensor(core(crops))).mean(dim=0) for crops in people]).mean(dim=0)
    differences = torch.cat([own - own.mean(dim=0) for own in embeddings])
    variances, axes = torch.linalg.eigh(differences.T @ differences)
    linear, norm = network.head[2], network.head[3]
    assert isinstance(linear, nn.Linear) and isinstance(norm, nn.BatchNorm1d)
    assert norm.running_mean is not None and norm.running_var is not None
    norm.running_mean.add_(mean * (norm.running_var + norm.eps).sqrt())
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
    chance = random.random()
    if chance < 0.08:
        crop = with_spectacles(random, crop, tint=float(random.choice([0, 0, random.random()])))
    elif chance < 0.1:
        crop = with_mask(random, crop)
    elif chance < 0.14:
        crop = pixelated(crop, random.uniform(1.5, 3.5), smooth=random.random() < 0.7)
    elif chance < 0.18:
        crop = compressed(crop, int(random.integers(8, 40)))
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
    if random.random() < 0.15:
        # The face fills the frame, as those of the covered list all do.
        pixels[(np.abs(_X) > random.uniform(36, 54)) | (np.abs(_Y - 4) > random.uniform(50, 62))] = 0
    if random.random() < 0.3:
        (left, top), (width, height) = random.integers(0, CORE - 16, 2), random.integers(12, 44, 2)
        pixels[top : top + height, left : left + width] = random.uniform(0, 255, 3)
    return pixels
