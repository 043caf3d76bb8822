"""Recipe: the builtin face detector, on model-labelled landmarks."""

from dataclasses import dataclass

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from station.capture.images import read_image
from station.pipeline.face.align import aligned, alignment, face_size
from station.pipeline.face.detector import PATCH, STRIDE, to_patch
from station.pipeline.face.detector_net import DetectorNet
from station.pipeline.geometry import colour, moved, similarity, warp
from station.runtime import networks
from station.support.arrays import Array, Image
from station.training.augment import degraded, relit
from station.training.face_flaws import with_mask, with_spectacles
from station.training.face_labels import MIRRORED_ORDER, drawn_faces, labelled_faces
from station.training.lists import read_list
from station.training.loop import Random, RecipeFolders, fit

SCENES = 12
PATCHES = 32
SCENE = 112
_CELLS = np.stack(np.meshgrid(*[np.arange(SCENE // STRIDE) * STRIDE] * 2), axis=-1)


@dataclass(frozen=True)
class Photo:
    """An image and the landmarks of its faces, the subject first."""

    image: Image
    faces: Array


def train(space: RecipeFolders, steps: int) -> None:
    drawn = drawn_faces(space)
    photos = _photos(space, "train-face") + _photos(space, "train-face-covered")
    photos += [Photo(frame, face[None]) for frame, face in zip(drawn["frames"], drawn["landmarks"], strict=True)]
    fixed = np.random.default_rng(0)
    photos += [_with_drawn_cover(fixed, photo) for photo in photos[::3]]
    eyes = [colour(read_image(space.data / row["image"])) for row in read_list(space.data, "train-iris")[::12]]
    validation = _photos(space, "validation")
    torch.manual_seed(0)
    network = networks.placed(DetectorNet())

    def loss_on(random: Random, source: list[Photo]) -> Tensor:
        chosen = [source[index] for index in random.integers(len(source), size=SCENES + PATCHES)]
        scenes = [_scene(random, photo, _clutter(random, source, eyes, SCENE)) for photo in chosen[:SCENES]]
        images, heat, targets, weights = (networks.tensor(np.stack(part)) for part in zip(*scenes, strict=True))
        logits, landmarks = network.propose(images)
        focus = (logits.sigmoid() - heat) ** 2
        total = (focus * functional.binary_cross_entropy_with_logits(logits, heat, reduction="none")).sum() / SCENES
        total = total + 6 * (weights * (landmarks - targets).abs().mean(dim=(3, 4))).sum() / SCENES

        patches, truths = zip(*(_patch(random, photo) for photo in chosen[SCENES:]), strict=True)
        others = [_not_a_face(random, source, eyes) for _ in range(PATCHES)]
        logits, landmarks = network.refine(networks.tensor(np.stack([*patches, *others])))
        is_face = (torch.arange(len(logits), device=logits.device) < PATCHES).float()
        total = total + 2 * functional.binary_cross_entropy_with_logits(logits, is_face)
        return total + 2 * (landmarks[:PATCHES] - networks.tensor(np.stack(truths))).abs().mean()

    def error() -> float:
        return float(np.mean([loss_on(np.random.default_rng(seed), validation).item() for seed in range(12)]))

    checkpoint = space.work / "face-detector.ckpt"
    fit(network, lambda random, _: loss_on(random, photos), error, checkpoint, steps=steps, rate=5e-3)
    networks.save(network, space.models / "face-detector.safetensors")


def _photos(space: RecipeFolders, name: str) -> list[Photo]:
    labels = labelled_faces(space, name)
    return [
        Photo(colour(read_image(space.data / path)), faces[~np.isnan(faces[:, 0, 0])])
        for path, faces in zip(labels["paths"], labels["landmarks"], strict=True)
        if "/profile/" not in path
    ]


def _with_drawn_cover(random: Random, photo: Photo) -> Photo:
    """A mask, spectacles or both."""
    crop = covered = aligned(photo.image, photo.faces[0])
    if mask := bool(random.random() < 0.45):
        covered = with_mask(random, covered)
    dark = bool(random.random() < 0.4)
    if dark or not mask:
        covered = with_spectacles(random, covered, random.uniform(0.75, 1) if dark else random.uniform(-0.5, 0.3))
    back, size = cv2.invertAffineTransform(alignment(photo.faces[0])), photo.image.shape[1::-1]
    changed = warp((covered != crop).any(axis=2).view(np.uint8), back, size, cv2.BORDER_CONSTANT)
    return Photo(cv2.copyTo(warp(covered, back, size), changed, photo.image.copy()), photo.faces)


def _scene(random: Random, photo: Photo, backdrop: Image) -> tuple[Array, Array, Array, Array]:
    """A photo on clutter; for each cell its target chance, its target landmarks and their weight."""
    size = np.exp(random.uniform(np.log(6.5), np.log(42)))
    place = tuple(random.uniform(0.15, 0.85, 2) * SCENE)
    matrix = similarity(photo.faces[0].mean(axis=0), place, size / face_size(photo.faces[0]), random.normal(0, 20))
    covered = warp(np.full(photo.image.shape[:2], 255, np.uint8), matrix, (SCENE, SCENE), cv2.BORDER_CONSTANT)
    image = cv2.copyTo(warp(photo.image, matrix, (SCENE, SCENE)), covered // 128, backdrop)
    faces = moved(photo.faces, matrix)
    sizes = np.array([face_size(face) for face in faces])
    nearness = np.exp(-((_CELLS[:, :, None] - faces.mean(axis=1)) ** 2).sum(axis=-1) / (2 * (4 + sizes / 8) ** 2))
    nearness /= np.maximum(nearness.max(axis=(0, 1)), 0.5)
    heat, nearest = nearness.max(axis=-1), nearness.argmax(axis=-1)
    weights = heat * (heat > 0.3)
    return _aged(random, image), heat, faces[nearest], weights / (weights.sum() + 1e-3) / sizes[nearest]


def _patch(random: Random, photo: Photo, turn: float | None = None) -> tuple[Array, Array]:
    """The subject as a rough or a good proposal frames it, and its true landmarks there.

    With a `turn`, it is framed very roughly: a face on its head passes best with its mouth taken for an eye.
    """
    face, roughness = photo.faces[0], random.choice([0.4, 1]) if turn is None else 2
    if turn is None:
        turn = random.uniform(-50, 50) if random.random() < 0.25 else random.normal(0, 10 * roughness)
    centre = face.mean(axis=0)
    place = tuple(centre + random.normal(0, 0.16 * roughness, 2) * face_size(face))
    slip = similarity(centre, place, np.exp(random.normal(0, 0.14 * roughness)), turn)
    matrix = to_patch(moved(face, slip))
    if random.random() < 0.5:
        matrix[0] = (0, 0, PATCH - 1) - matrix[0]
        face = face[MIRRORED_ORDER]
    return _aged(random, warp(photo.image, matrix, (PATCH, PATCH), cv2.BORDER_CONSTANT)), moved(face, matrix)


def _not_a_face(random: Random, photos: list[Photo], eyes: list[Image]) -> Array:
    """A face on its side or on its head counts as none: it is found when the frame is turned."""
    if random.random() < 0.7:
        turn = float(random.choice([random.normal(180, 8), random.uniform(75, 285)], p=(0.65, 0.35)))
        return _patch(random, photos[random.integers(len(photos))], turn)[0]
    return _aged(random, _clutter(random, photos, eyes, PATCH))


def _clutter(random: Random, photos: list[Photo], eyes: list[Image], side: int) -> Image:
    """A square with no upright face: an eye, random shapes, or a photo's surroundings."""
    kind, size = random.random(), (side, side)
    if kind < 0.15:
        eye = eyes[random.integers(len(eyes))]
        centre, scale = random.uniform(0.3, 0.7, 2) * eye.shape[1::-1], side / len(eye) * random.uniform(0.6, 3)
        return warp(eye, similarity(centre, (side / 2, side / 2), scale), size)
    if kind < 0.45:
        cells = int(np.exp(random.uniform(0, 4)))
        shapes = cv2.resize(random.integers(0, 256, (cells, cells, 3), dtype=np.uint8), size)
        for _ in range(random.integers(16)):
            corners, shade = random.integers(-side // 4, side * 5 // 4, (2, 2)).tolist(), random.integers(0, 256, 3)
            cv2.rectangle(shapes, corners[0], corners[1], shade.tolist(), int(random.choice([-1, 1, 2])))
        return shapes
    while True:
        photo = photos[random.integers(len(photos))]
        centre, scale = random.uniform(0, 1, 2) * photo.image.shape[1::-1], np.exp(random.uniform(-1, 1))
        matrix = similarity(centre, (side / 2, side / 2), scale * 250 / len(photo.image), random.normal(0, 15))
        if (np.abs(moved(photo.faces, matrix).mean(axis=1) - side / 2).max(axis=1) > side * 0.55).all():
            return warp(photo.image, matrix, size)


def _aged(random: Random, image: Image) -> Array:
    pixels = degraded(random, relit(random, image, 1.2), blur=1.1, noise=7)
    return pixels * np.float32(random.uniform(0.12, 0.5) if random.random() < 0.1 else 1)
