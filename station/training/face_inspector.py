"""Recipe: the face inspector, on really covered faces and on drawn covers and damage."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from station.pipeline.face.align import CROP, core, exposed
from station.pipeline.face.assess import FLAWS
from station.pipeline.face.inspector_net import InspectorNet
from station.pipeline.geometry import similarity, warp
from station.runtime import networks
from station.support.arrays import Array, Image
from station.training.augment import relit
from station.training.face_flaws import DAMAGE, damaged, with_mask, with_spectacles
from station.training.face_labels import drawn_faces, labelled_faces, training_faces
from station.training.loop import Random, RecipeFolders, fit, low_precision

BATCH = 48
# The severities of damage that a face survives, and of damage that it does not. Between them either answer will do.
HARMLESS, RUINOUS = (0.15, 0.65), (1, 2.2)
_WORN = {"rof/masked/": "mask", "rof/sunglasses/": "dark glasses"}


def train(space: RecipeFolders, steps: int) -> None:
    faces, validation, drawn = training_faces(space), labelled_faces(space, "validation"), drawn_faces(space)["crops"]
    crops, paths = [*faces["crops"], *drawn], [*faces["paths"], *[""] * len(drawn)]
    torch.manual_seed(0)
    network = networks.placed(InspectorNet())

    def loss_on(examples: list[tuple[Image, Array]]) -> Tensor:
        images, flaws = (networks.tensor(np.stack(part)) for part in zip(*examples, strict=True))
        with low_precision():
            return functional.binary_cross_entropy_with_logits(network(images), flaws) * len(FLAWS)

    def loss(random: Random, _: float) -> Tensor:
        return loss_on([_example(random, crops[row], paths[row]) for row in random.integers(len(crops), size=BATCH)])

    fixed = np.random.default_rng(0)
    unseen = [_example(fixed, crop, "") for crop in [*validation["crops"]] * 2]
    fit(network, loss, lambda: float(loss_on(unseen)), space.work / "face-inspector.ckpt", steps=steps, rate=6e-3)
    networks.save(network, space.models / "face-inspector.safetensors")


def _example(random: Random, crop: Image, path: str) -> tuple[Image, Array]:
    flaws, chance = {flaw for folder, flaw in _WORN.items() if path.startswith(folder)}, random.random()
    if chance < 0.07:
        crop, flaws = with_mask(random, crop), flaws | {"mask"}
    if 0.05 < chance < 0.11:
        crop, flaws = with_spectacles(random, crop, random.uniform(0.75, 1)), flaws | {"dark glasses"}
    elif chance > 0.92:
        crop = with_spectacles(random, crop, random.uniform(-0.5, 0.3))
    if random.random() < 0.5:
        crop = relit(random, crop).astype(np.uint8)
    if random.random() < 0.15:
        # The face fills the frame, as those of the covered list all do.
        sides, ends = (int(random.integers(24, most)) for most in (46, 34))
        crop = np.pad(crop[ends:-ends, sides:-sides], ((ends, ends), (sides, sides), (0, 0)))
    if random.random() < 0.7:
        cause, ruinous = str(random.choice(list(DAMAGE))), random.random() < 0.55
        crop = damaged(random, crop, cause, np.exp(random.uniform(*np.log(RUINOUS if ruinous else HARMLESS))))
        flaws |= {cause} if ruinous else set()
    if random.random() < 0.8:
        place = tuple(CROP / 2 + random.normal(0, 1.5, 2))
        crop = warp(crop, similarity((CROP / 2,) * 2, place, random.normal(1, 0.03), random.normal(0, 3)), (CROP, CROP))
    return core(exposed(crop))[:, :: random.choice([-1, 1])], np.array([flaw in flaws for flaw in FLAWS])
