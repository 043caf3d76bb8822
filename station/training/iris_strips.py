"""The strips of the training and validation eyes, as the segmenter makes them: sound, flawed and ruined."""

from collections.abc import Callable, Iterable, Iterator

import cv2
import numpy as np
from rich.progress import track

from station.capture.images import read_image
from station.errors import CaptureError
from station.pipeline.geometry import similarity
from station.pipeline.iris.locate import LocatedEye, locate, set_right
from station.pipeline.iris.segmenter import Segmenter
from station.pipeline.iris.strip import Strip, unwrap
from station.pipeline.iris.texture import texture
from station.support.arrays import Array, Image
from station.synthetic.eyes import draw_eye
from station.training.augment import degraded
from station.training.eye_scene import EyeScene, spoil
from station.training.face_labels import DRAWN_SEEDS
from station.training.iris_labels import LabelledEye
from station.training.lists import members, read_list
from station.training.loop import Random, RecipeFolders

LEAST_USABLE = 0.12
MOST_SHIFT = 20
DRAWN_EYES = 60
# An eye, the path of an image of it, and that image.
_Shot = tuple[str, str, Image]
Change = Callable[[Random, EyeScene], object]


def training_strips(space: RecipeFolders) -> dict[str, Array]:
    """Pixels, masks, eyes and sensors, with each eye's strips turned to agree. Each image has two `flawed` copies."""
    strips = space.cached("strips-train", lambda: _turned_alike(_strips(space, _images(space, "train-iris"), _FLAWS)))
    return _wanted(space, strips)


def drawn_strips(space: RecipeFolders) -> dict[str, Array]:
    """The same of drawn eyes. The Iris-CNN would otherwise take the demo's for ink."""

    def images() -> Iterator[_Shot]:
        for seed in DRAWN_SEEDS[:DRAWN_EYES]:
            eye, random = draw_eye(seed, 1), np.random.default_rng(seed)
            yield from ((f"drawn-{seed}", f"drawn/{seed}-{shot}", eye.photograph(random)) for shot in range(4))

    return space.cached("strips-drawn", lambda: _turned_alike(_strips(space, images(), _FLAWS)))


def validation_strips(space: RecipeFolders) -> dict[str, Array]:
    strips = space.cached("strips-validation", lambda: _strips(space, _images(space, "validation"), _FLAWS))
    return _wanted(space, strips)


def ruined_strips(space: RecipeFolders) -> dict[str, Array]:
    """Strips of the training eyes through a camera so poor that little texture is left.

    What remains in them is shading, which strangers share. The hashing layers are fitted to damp it.
    """
    strips = space.cached("strips-ruined", lambda: _strips(space, _images(space, "train-iris", every=3), [_ruin]))
    return chosen(_wanted(space, strips), flawed=True)


def chosen(strips: dict[str, Array], flawed: bool) -> dict[str, Array]:
    return {name: column[strips["flawed"] == flawed] for name, column in strips.items()}


def textures(strips: dict[str, Array]) -> Array:
    return np.stack([texture(Strip(*pair)) for pair in zip(strips["pixels"], strips["masks"], strict=True)])


def _everyday(random: Random, scene: EyeScene) -> None:
    """A narrow eye behind lashes, or a soft and flat picture through spectacles: what causes most errors."""
    if random.random() < 0.5:
        scene.narrow(random, -1)
        scene.add_lashes(random)
        if random.random() < 0.4:
            scene.narrow(random, 1)
    else:
        if random.random() < 0.4:
            scene.add_reflection(random)
        scene.defocus(random.uniform(0.005, 0.035))
        scene.flatten(random)


def _ruin(random: Random, scene: EyeScene) -> None:
    if random.random() < 0.3:
        scene.narrow(random, -1)
    scene.defocus(random.uniform(0.015, 0.07))


_FLAWS: list[Change] = [spoil, _everyday]


def _wanted(space: RecipeFolders, strips: dict[str, Array]) -> dict[str, Array]:
    return {name: column[strips["sensors"] != space.without] for name, column in strips.items()}


def _images(space: RecipeFolders, name: str, every: int = 1) -> Iterator[_Shot]:
    """The eye images of the training list or of a manifest."""
    rows = read_list(space.data, name)
    if "eye" in rows[0]:
        paths = [(row["eye"], row["image"]) for row in rows]
    else:
        paths = [(f"{row['person']}-{side}", row[side]) for row in rows for side in ("left", "right")]
    for eye, path in track(paths[::every], "Unwrapping"):
        yield eye, path, read_image(space.data / path)


def _strips(space: RecipeFolders, images: Iterable[_Shot], changes: list[Change]) -> dict[str, Array]:
    segmenter, random = Segmenter.load(space.models / "iris-segmenter.safetensors"), np.random.default_rng(0)
    found = []
    for eye, path, image in images:
        try:
            sound = locate(segmenter, image)
        except CaptureError:
            continue
        copies = (set_right(segmenter, _changed(random, sound, change), sound.outline.limbus) for change in changes)
        for located in filter(None, (sound, *copies)):
            strip = unwrap(located.crop, located.outline)
            if strip.mask.mean() >= LEAST_USABLE and not _is_turned(located, sound):
                found.append((strip.pixels, strip.mask, eye, path.partition("/")[0], path, located is not sound))
    columns = zip(("pixels", "masks", "eyes", "sensors", "paths", "flawed"), zip(*found, strict=True), strict=True)
    return {key: np.array(column) for key, column in columns}


def _is_turned(copy: LocatedEye, sound: LocatedEye) -> bool:
    return copy is not sound and bool(copy.to_frame[0, 0] < 0.8)


def _changed(random: Random, eye: LocatedEye, change: Change) -> Image:
    labelled = LabelledEye(eye.crop, eye.outline.usable, eye.outline.pupil, eye.outline.limbus)
    scene = EyeScene(labelled, similarity((0, 0), (0, 0), 1), eye.crop.shape[:2], cv2.BORDER_CONSTANT)
    change(random, scene)
    return np.asarray(degraded(random, scene.pixels, blur=1, noise=2.5).round() * (eye.crop > 0), np.uint8)


def _turned_alike(strips: dict[str, Array]) -> dict[str, Array]:
    """Roll each strip to the one of its eye that correlates best with the rest, so training needs no search."""
    shifts = np.arange(-2 * MOST_SHIFT, 2 * MOST_SHIFT + 1)
    for rows in members(strips["eyes"]):
        if not len(sound := rows[~strips["flawed"][rows]]):
            continue
        planes = textures({key: strips[key][sound] for key in ("pixels", "masks")})[:, 0]
        spectra = np.fft.rfft([cv2.GaussianBlur(plane, (0, 0), 0.8, sigmaY=1.5) for plane in planes])
        cross = np.einsum("arf,brf->abf", spectra, spectra.conj())
        agreement = np.fft.irfft(cross, n=strips["pixels"].shape[-1])[..., shifts]
        anchor = agreement.max(axis=2).sum(axis=1).argmax()
        for path, shift in zip(strips["paths"][sound], shifts[agreement[anchor].argmax(axis=1)], strict=True):
            copies = rows[strips["paths"][rows] == path]
            for key in ("pixels", "masks"):
                strips[key][copies] = np.roll(strips[key][copies], shift, axis=2)
    return strips
