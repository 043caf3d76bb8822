"""Model-labelled landmarks for the training faces, from YuNet as its makers publish it in `yuface`."""

import cv2
import numpy as np
from rich.progress import track

from station.capture.images import read_image
from station.pipeline.face.align import aligned
from station.pipeline.geometry import colour, moved, similarity, warp
from station.support.arrays import Array, Image
from station.synthetic.faces import draw_face
from station.training.lists import read_list, set_aside
from station.training.loop import RecipeFolders

MOST_FACES = 4
CANVAS = 256
MIRRORED_ORDER = [1, 0, 2, 4, 3]
# Far from the seeds of the demo and the tests.
DRAWN_SEEDS = range(1_000_000, 1_000_300)


def labelled_faces(space: RecipeFolders, name: str) -> dict[str, Array]:
    """For each image of a list with a face: its path, person, aligned crop, and landmarks.

    Landmarks are N×4×5×2: the subject first, then bystanders, then NaN.
    """

    def make() -> dict[str, Array]:
        found = []
        for row in track(read_list(space.data, name), f"Labelling {name}"):
            image = colour(read_image(space.data / row["face"]))
            landmarks = _landmarks(image, tight=row["face"].startswith(("cfp/", "rof/")))
            if not np.isnan(landmarks[0]).any():
                found.append((row["face"], row["person"], aligned(image, landmarks[0]), landmarks))
        columns = zip(("paths", "people", "crops", "landmarks"), zip(*found, strict=True), strict=True)
        return {key: np.array(column) for key, column in columns}

    return space.cached(f"faces-{name}", make)


def training_faces(space: RecipeFolders) -> dict[str, Array]:
    """The plain list and the covered one, which name a person alike."""
    lists = [labelled_faces(space, name) for name in ("train-face", "train-face-covered")]
    return {key: np.concatenate([faces[key] for faces in lists]) for key in lists[0]}


def in_studio(person: str, path: str) -> bool:
    """Whether a training face is kept from the Face-CNN, to measure how alike strangers look before one camera."""
    return path.startswith("essex94/") and set_aside(person, 2)


def drawn_faces(space: RecipeFolders) -> dict[str, Array]:
    """Frames, landmarks and crops of drawn people, so that the demo's are within the networks' experience."""

    def make() -> dict[str, Array]:
        random = np.random.default_rng(0)
        shots = [draw_face(seed).photograph(random, (CANVAS, CANVAS)) for seed in DRAWN_SEEDS]
        frames, landmarks = (np.array(column) for column in zip(*shots, strict=True))
        return {"frames": frames, "landmarks": landmarks, "crops": np.array([aligned(*shot) for shot in shots])}

    return space.cached("faces-drawn", make)


def _landmarks(image: Image, tight: bool) -> Array:
    centre = np.array(image.shape[1::-1]) / 2
    matrix = similarity(centre, (CANVAS / 2, CANVAS / 2), CANVAS / max(image.shape) * (0.62 if tight else 1))
    canvas = warp(image, matrix, (CANVAS, CANVAS), cv2.BORDER_CONSTANT)
    faces = _detect(canvas)
    # Averaging with the mirror image halves the labels' noise and removes their bias to one side.
    for mirrored in _detect(canvas[:, ::-1])[:, MIRRORED_ORDER] * (-1, 1) + (CANVAS - 1, 0):
        same = np.abs(faces - mirrored).max(axis=(1, 2), initial=0) < 15
        faces[same] = (faces[same] + mirrored) / 2
    offsets = np.linalg.norm(faces.mean(axis=1) - CANVAS / 2, axis=1)
    landmarks = np.full((MOST_FACES, 5, 2), np.nan)
    if len(faces) and offsets.min() < CANVAS / 4:
        nearest = faces[offsets.argsort()[:MOST_FACES]]
        landmarks[: len(nearest)] = moved(nearest, cv2.invertAffineTransform(matrix))
    return landmarks


def _detect(image: Image) -> Array:
    import yuface

    _, _, landmarks = yuface.detect(np.ascontiguousarray(image[..., ::-1]), conf=0.6)
    # yuface truncates coordinates to whole pixels.
    return np.asarray(landmarks).astype(np.int16).reshape(-1, 5, 2) + 0.5
