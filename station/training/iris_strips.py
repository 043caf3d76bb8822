"""The strips of the training and validation eyes, as the station's own segmenter makes them."""

from collections.abc import Callable

import cv2
import numpy as np
from rich.progress import track

from station.arrays import Array, Image
from station.capture.images import read_image
from station.errors import CaptureError
from station.geometry import grey
from station.iris.locate import locate
from station.iris.segmenter import Segmenter
from station.iris.strip import Strip, unwrap
from station.iris.texture import texture
from station.training.lists import members, read_list
from station.training.loop import Workspace

LEAST_USABLE = 0.2
MOST_SHIFT = 20


def training_strips(space: Workspace) -> dict[str, Array]:
    """Pixels, masks, eyes and sensors, with each eye's strips turned to agree."""
    return _wanted(
        space, space.cached("strips-train", lambda: _turned_alike(_strips(space, _images(space, "train-iris"))))
    )


def spoilt_strips(space: Workspace) -> dict[str, Array]:
    """Strips of the training eyes through a camera so poor that no texture is left, or under a drooping lid.

    What remains in them is shading, which strangers share. The hashing layers are fitted to damp it.
    """
    random = np.random.default_rng(0)

    def spoil(image: Image) -> Image:
        pixels = cv2.GaussianBlur(grey(image).astype(np.float32), (0, 0), random.uniform(1.5, 7))
        if random.random() < 0.3:
            pixels[: round(len(pixels) * random.uniform(0.35, 0.5))] = np.percentile(pixels, 75)
        return np.asarray((pixels + random.normal(0, random.uniform(0, 7), pixels.shape)).clip(0, 255), np.uint8)

    strips = space.cached("strips-spoilt", lambda: _strips(space, _images(space, "train-iris")[::2], spoil))
    return _wanted(space, strips)


def _wanted(space: Workspace, strips: dict[str, Array]) -> dict[str, Array]:
    return {name: column[strips["sensors"] != space.without] for name, column in strips.items()}


def _images(space: Workspace, name: str) -> list[tuple[str, str]]:
    """The eye and the path of each eye image in the training list or in a manifest."""
    rows = read_list(space.data, name)
    if "eye" in rows[0]:
        return [(row["eye"], row["image"]) for row in rows]
    return [(f"{row['person']}-{side}", row[side]) for row in rows for side in ("left", "right")]


def validation_strips(space: Workspace) -> dict[str, Array]:
    return _wanted(space, space.cached("strips-validation", lambda: _strips(space, _images(space, "validation"))))


def textures(strips: dict[str, Array]) -> Array:
    return np.stack([texture(Strip(*pair)) for pair in zip(strips["pixels"], strips["masks"], strict=True)])


def _strips(
    space: Workspace, images: list[tuple[str, str]], change: Callable[[Image], Image] = grey
) -> dict[str, Array]:
    segmenter = Segmenter.load(space.models / "iris-segmenter.safetensors")
    found = []
    for eye, path in track(images, "Unwrapping"):
        try:
            located = locate(segmenter, change(read_image(space.data / path)))
        except CaptureError:
            continue
        strip = unwrap(located.crop, located.outline)
        if strip.mask.mean() >= LEAST_USABLE:
            found.append((strip.pixels, strip.mask, eye, path.partition("/")[0]))
    columns = zip(("pixels", "masks", "eyes", "sensors"), zip(*found, strict=True), strict=True)
    return {key: np.array(column) for key, column in columns}


def _turned_alike(strips: dict[str, Array]) -> dict[str, Array]:
    """Roll each strip to the one of its eye that correlates best with the rest, so training needs no search."""
    planes = np.stack([cv2.GaussianBlur(plane, (0, 0), 0.8, sigmaY=1.5) for plane in textures(strips)[:, 0]])
    shifts = np.arange(-2 * MOST_SHIFT, 2 * MOST_SHIFT + 1)
    for rows in members(strips["eyes"]):
        spectra = np.fft.rfft(planes[rows])
        cross = np.einsum("arf,brf->abf", spectra, spectra.conj())
        agreement = np.fft.irfft(cross, n=strips["pixels"].shape[-1])[..., shifts]
        anchor = agreement.max(axis=2).sum(axis=1).argmax()
        for row, shift in zip(rows, shifts[agreement[anchor].argmax(axis=1)], strict=True):
            for key in ("pixels", "masks"):
                strips[key][row] = np.roll(strips[key][row], shift, axis=1)
    return strips
