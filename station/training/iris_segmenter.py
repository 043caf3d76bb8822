"""Recipe: the iris segmenter. It learns from the masked sets, labels the unmasked one, and learns from all."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from station.capture.images import read_image
from station.pipeline.geometry import about, composed, grey, rotation, similarity, stretching, warp
from station.pipeline.iris.segmenter import FLAWS, TURN_BINS, VIEW, VIEW_RADIUS, Segmenter
from station.pipeline.iris.segmenter_net import SegmenterNet
from station.runtime import networks
from station.support.arrays import Array, Image
from station.training.augment import degraded, relit
from station.training.eye_scene import EyeScene, spoil
from station.training.face_labels import DRAWN_SEEDS
from station.training.iris_labels import LabelledEye, drawn, from_row, model_labelled
from station.training.lists import read_list, set_aside
from station.training.loop import Random, RecipeFolders, fit, log, low_precision

BATCH = 16


class Example(NamedTuple):
    """`close` is 1 for a crop around the iris, the only view whose turn and flaws are asked for."""

    image: Array
    maps: Array
    turn: Array
    flaws: Array
    close: float


def train(space: RecipeFolders, steps: int) -> None:
    rows = read_list(space.data, "train-iris")
    sensors: dict[str, list[LabelledEye]] = defaultdict(list)
    held_out: list[LabelledEye] = []
    for row in rows:
        if row["mask"] and (eye := from_row(space.data, row)):
            (held_out if set_aside(row["eye"], 16) else sensors[row["image"].partition("/")[0]]).append(eye)
    sensors["drawn"] = [drawn(seed) for seed in DRAWN_SEEDS[:100]]
    log.info("labelled eyes: %s", {sensor: len(eyes) for sensor, eyes in sensors.items()})
    not_eyes = [grey(read_image(space.data / row["face"])) for row in read_list(space.data, "train-face")[::20]]
    fixed = np.random.default_rng(0)
    validation = [_example(fixed, eye) for eye in held_out * 2]

    torch.manual_seed(0)
    network = networks.placed(SegmenterNet())

    def loss(random: Random, _: float) -> Tensor:
        pools = list(sensors.values())
        chances = np.sqrt([len(pool) for pool in pools])
        chosen = [pools[index] for index in random.choice(len(pools), BATCH - 1, p=chances / chances.sum())]
        examples = [_example(random, pool[random.integers(len(pool))]) for pool in chosen]
        return _loss(network, [*examples, _without_eye(random, not_eyes[random.integers(len(not_eyes))])])

    def error() -> float:
        return float(_loss(network, validation))

    first = steps // 3
    fit(network, loss, error, space.work / "iris-segmenter-1.ckpt", steps=first, rate=6e-3, validations=4)
    teacher = Segmenter(networks.on_arrays(network.chances))
    unmasked = (grey(read_image(space.data / row["image"])) for row in rows if not row["mask"])
    sensors["model-labelled"] = [eye for image in unmasked if (eye := model_labelled(teacher, image))]
    log.info("model-labelled eyes: %d", len(sensors["model-labelled"]))
    fit(network, loss, error, space.work / "iris-segmenter-2.ckpt", steps=steps - first, rate=4e-3)
    networks.save(network, space.models / "iris-segmenter.safetensors")


def _loss(network: SegmenterNet, examples: Sequence[Example]) -> Tensor:
    images, maps, turns, flaws, close = (networks.tensor(np.stack(part)) for part in zip(*examples, strict=True))
    with low_precision():
        map_logits, turn_logits, flaw_logits = network(images[:, None])
    outlines = 4 * functional.binary_cross_entropy_with_logits(map_logits, maps) + _miss(map_logits.sigmoid(), maps)
    classes = 0.1 * functional.cross_entropy(turn_logits, turns, reduction="none")
    classes += 0.15 * functional.binary_cross_entropy_with_logits(flaw_logits, flaws, reduction="none").sum(dim=1)
    return outlines + (close * classes).mean()


def _miss(chances: Tensor, targets: Tensor) -> Tensor:
    """One minus the soft intersection over union, averaged over images and maps."""
    both = (chances * targets).sum(dim=(2, 3))
    return 1 - ((both + 8) / ((chances + targets).sum(dim=(2, 3)) - both + 8)).mean()


def _example(random: Random, eye: LabelledEye) -> Example:
    """A view as the second look at an eye sees it, or, less often, as the search of a whole frame does."""
    close = random.random() < 0.72
    radius = VIEW_RADIUS * np.exp(random.normal(0, 0.05)) if close else np.exp(random.uniform(np.log(11), np.log(68)))
    centre = VIEW / 2 + (random.normal(0, 2.5, 2) if close else random.uniform(-1, 1, 2) * (VIEW / 2 - 0.6 * radius))
    turn = random.uniform(0, 360) if random.random() < 0.25 else random.normal(0, 7)
    shape = rotation(turn) * (random.choice([-1, 1]), 1)
    if random.random() < 0.2:
        direction = random.choice([0, np.pi, random.uniform(0, 2 * np.pi)])
        shape = stretching(random.uniform(0, 0.5) * np.exp(1j * direction)) @ shape
    placing = similarity((eye.limbus.x, eye.limbus.y), tuple(centre), radius / eye.limbus.radius)
    border = cv2.BORDER_CONSTANT if close or random.random() < 0.3 else cv2.BORDER_REPLICATE
    matrix = composed(about(centre, shape), placing)
    scene = EyeScene(eye, matrix, (VIEW, VIEW), border)
    flaws = spoil(random, scene)
    image = scene.image
    if not close and random.random() < 0.2:
        rim = tuple(centre), tuple(radius * random.uniform((4.5, 2.8), (7, 4.5))), random.normal(-turn, 8)
        cv2.ellipse(image, rim, int(random.integers(256)), max(1, round(radius * random.uniform(0.08, 0.3))))
    pixels = degraded(random, relit(random, image), blur=1.3, noise=4)
    if close and random.random() < 0.6:
        # A crop is black beyond the frame, however pale the sensor.
        pixels *= warp(np.ones_like(eye.image), matrix, (VIEW, VIEW), cv2.BORDER_CONSTANT)
    bins = np.abs((turn / 360 * TURN_BINS - np.arange(TURN_BINS) + TURN_BINS / 2) % TURN_BINS - TURN_BINS / 2)
    return Example(
        pixels,
        np.stack([scene.pupil, scene.disc, scene.usable]),
        (1 - bins).clip(0),
        np.array([flaws[name] for name in FLAWS]),
        close,
    )


def _without_eye(random: Random, image: Image) -> Example:
    """A part of a face photograph, whose irises are far too small to use, or plain noise."""
    if random.random() < 0.1:
        side = random.integers(3, VIEW)
        view = cv2.resize(random.integers(0, 256, (side, side), dtype=np.uint8), (VIEW, VIEW))
    else:
        centre = random.uniform(0.2, 0.8, 2) * image.shape[1::-1]
        scale = random.uniform(100, 260) / len(image)
        view = warp(image, similarity(centre, (VIEW / 2, VIEW / 2), scale, random.normal(0, 15)), (VIEW, VIEW))
    pixels = degraded(random, relit(random, view), blur=1.3, noise=5)
    return Example(pixels, np.zeros((3, VIEW, VIEW), np.float32), np.zeros(TURN_BINS), np.zeros(len(FLAWS)), 0)
