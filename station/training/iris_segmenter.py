"""Recipe: the iris segmenter. It learns from the masked sets, labels the unmasked one, and learns from all."""

from collections import defaultdict

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from station import networks
from station.arrays import Array, Image
from station.capture.images import read_image
from station.geometry import grey, similarity, warp
from station.iris.boundaries import Circle
from station.iris.segmenter import VIEW, VIEW_RADIUS, Segmenter
from station.iris.segmenter_net import SegmenterNet
from station.training.augment import degraded, relit
from station.training.iris_labels import LabelledEye, from_row, model_labelled
from station.training.lists import read_list, set_aside
from station.training.loop import Random, Workspace, fit, log

BATCH = 16
_X, _Y = np.meshgrid(*[np.arange(VIEW, dtype=np.float32)] * 2)
Example = tuple[Array, Array]


def train(space: Workspace, steps: int) -> None:
    rows = read_list(space.data, "train-iris")
    sensors: dict[str, list[LabelledEye]] = defaultdict(list)
    held_out: list[LabelledEye] = []
    for row in rows:
        if row["mask"] and (eye := from_row(space.data, row)):
            (held_out if set_aside(row["eye"], 16) else sensors[row["image"].partition("/")[0]]).append(eye)
    log.info("labelled eyes: %s", {sensor: len(eyes) for sensor, eyes in sensors.items()})
    not_eyes = [grey(read_image(space.data / row["face"])) for row in read_list(space.data, "train-face")[::20]]
    fixed = np.random.default_rng(0)
    validation = _stacked([_example(fixed, eye) for eye in held_out])

    torch.manual_seed(0)
    network = networks.placed(SegmenterNet())

    def loss(random: Random, _: float) -> Tensor:
        pools = list(sensors.values())
        chances = np.sqrt([len(pool) for pool in pools])
        chosen = [pools[index] for index in random.choice(len(pools), BATCH - 1, p=chances / chances.sum())]
        examples = [_example(random, pool[random.integers(len(pool))]) for pool in chosen]
        images, targets = _stacked([*examples, _without_eye(random, not_eyes[random.integers(len(not_eyes))])])
        logits = network(images)
        return 4 * functional.binary_cross_entropy_with_logits(logits, targets) + _miss(logits.sigmoid(), targets)

    def error() -> float:
        return float(_miss((network(validation[0]) > 0).float(), validation[1]))

    first = steps // 3
    fit(network, loss, error, space.work / "iris-segmenter-1.ckpt", steps=first, rate=6e-3, validations=4)
    teacher = Segmenter(networks.on_arrays(network.chances))
    unmasked = (grey(read_image(space.data / row["image"])) for row in rows if not row["mask"])
    sensors["model-labelled"] = [eye for image in unmasked if (eye := model_labelled(teacher, image))]
    log.info("model-labelled eyes: %d", len(sensors["model-labelled"]))
    fit(network, loss, error, space.work / "iris-segmenter-2.ckpt", steps=steps - first, rate=4e-3)
    networks.save(network, space.models / "iris-segmenter.safetensors")


def _miss(chances: Tensor, targets: Tensor) -> Tensor:
    """One minus the soft intersection over union, averaged over images and maps."""
    both = (chances * targets).sum(dim=(2, 3))
    return 1 - ((both + 8) / ((chances + targets).sum(dim=(2, 3)) - both + 8)).mean()


def _stacked(examples: list[Example]) -> tuple[Tensor, Tensor]:
    images, targets = (networks.tensor(np.stack(part)) for part in zip(*examples, strict=True))
    return images[:, None], targets


def _example(random: Random, eye: LabelledEye) -> Example:
    """A view as the second look at an eye sees it, or, less often, as the search of a whole frame does."""
    close = random.random() < 0.65
    radius = VIEW_RADIUS * np.exp(random.normal(0, 0.06)) if close else np.exp(random.uniform(np.log(11), np.log(68)))
    centre = VIEW / 2 + (random.normal(0, 3, 2) if close else random.uniform(-1, 1, 2) * (VIEW / 2 - 0.6 * radius))
    matrix = similarity((eye.limbus.x, eye.limbus.y), tuple(centre), radius / eye.limbus.radius, random.normal(0, 8))
    if random.random() < 0.5:
        matrix[0] = (0, 0, VIEW - 1) - matrix[0]
    border = cv2.BORDER_CONSTANT if close or random.random() < 0.3 else cv2.BORDER_REPLICATE
    pixels = warp(eye.image, matrix, (VIEW, VIEW), border)
    usable = warp(eye.usable.astype(np.uint8) * 255, matrix, (VIEW, VIEW), cv2.BORDER_CONSTANT) / np.float32(255)
    pupil, limbus = eye.pupil.moved(matrix), eye.limbus.moved(matrix)
    if random.random() < 0.22:
        drop, lid = _lowered_lid(random, usable, pupil, limbus)
        lowered = warp(eye.image, matrix + [[0, 0, 0], [0, 0, drop]], (VIEW, VIEW))
        pixels, usable = (pixels * (1 - lid) + lowered * lid).astype(np.uint8), usable * (1 - lid)
    if not close and random.random() < 0.2:
        rim = (limbus.x, limbus.y), tuple(radius * random.uniform((4.5, 2.8), (7, 4.5))), random.normal(0, 8)
        cv2.ellipse(pixels, rim, int(random.integers(256)), max(1, round(radius * random.uniform(0.08, 0.3))))
    image = relit(random, pixels, 1.2)
    if random.random() < 0.3:
        image += _disc(pupil) * (image < 80) * random.uniform(0, 25)
    for _ in range(random.poisson(0.7)):
        x, y = random.normal((limbus.x, limbus.y), radius / 2)
        glare = _disc(Circle(x, y, radius * random.uniform(0.03, 0.25 if random.random() < 0.2 else 0.09)))
        image, usable = image + glare * (255 - image), usable * (1 - glare)
    if close and random.random() < 0.25:
        lashes = _lashes(random, limbus)
        image, usable = image * (1 - lashes * random.uniform(0.6, 0.95)), usable * (1 - lashes)
    targets = np.stack([_disc(pupil), _disc(limbus), usable]).astype(np.float32)
    return degraded(random, image.astype(np.float32), blur=1.3, noise=5), targets


def _disc(circle: Circle) -> Array:
    distances = cv2.magnitude(_X - float(circle.x), _Y - float(circle.y))
    return np.asarray((float(circle.radius) + 0.5 - distances).clip(0, 1))


def _lowered_lid(random: Random, usable: Array, pupil: Circle, limbus: Circle) -> tuple[float, Array]:
    """How far to move the upper lid down, at most to the pupil's middle, and what it then covers."""
    top = float((usable.sum(axis=1) > 0.3 * limbus.radius).argmax())
    drop = max(0, pupil.y - random.uniform(-0.1, 1.2) * pupil.radius - top)
    edge = top + drop + random.uniform(0.05, 0.25) * (_X - limbus.x) ** 2 / limbus.radius
    return drop, (edge - _Y).clip(0, 1).astype(np.float32)


def _lashes(random: Random, limbus: Circle) -> Array:
    canvas = np.zeros((VIEW, VIEW), np.uint8)
    for _ in range(random.integers(1, 6)):
        root = np.array([random.normal(limbus.x, limbus.radius / 2), limbus.y - limbus.radius * 1.1])
        tip = root + limbus.radius * np.array([random.normal(0, 0.25), random.uniform(0.4, 1)])
        cv2.fillConvexPoly(canvas, np.array([root - (3, 0), root + (3, 0), tip], np.int32), 255, cv2.LINE_AA)
    return canvas / np.float32(255)


def _without_eye(random: Random, image: Image) -> Example:
    """A part of a face photograph, whose irises are far too small to use, or plain noise."""
    if random.random() < 0.1:
        side = random.integers(3, VIEW)
        view = cv2.resize(random.integers(0, 256, (side, side), dtype=np.uint8), (VIEW, VIEW))
    else:
        centre = random.uniform(0.2, 0.8, 2) * image.shape[1::-1]
        scale = random.uniform(100, 260) / len(image)
        view = warp(image, similarity(centre, (VIEW / 2, VIEW / 2), scale, random.normal(0, 15)), (VIEW, VIEW))
    return degraded(random, relit(random, view), blur=1.3, noise=5), np.zeros((3, VIEW, VIEW), np.float32)
