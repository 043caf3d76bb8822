"""Log-Gabor features of faces and strips, and the Manhattan distance between them."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from scipy.spatial.distance import cdist

from station.domain.traits import Trait
from station.papers.classic.filters import ORIENTATIONS, log_gabor_bank, responses
from station.pipeline.encoder import Sample
from station.pipeline.face.align import core
from station.pipeline.geometry import grey
from station.pipeline.iris.reader import EyeSample
from station.pipeline.iris.strip import Strip
from station.support.arrays import Array, Image

FACE_WAVELENGTHS, IRIS_WAVELENGTHS = (3, 6, 12, 24), (5, 8, 13, 21)
FILTERS = len(FACE_WAVELENGTHS) * ORIENTATIONS
# Sizes are width and height. Either grid has 100 cells, so a sample has the paper's 40×80 features.
_FACE, _FACE_GRID = (60, 60), (10, 10)
_RING, _RING_GRID = (200, 32), (25, 4)
# From the brows to the chin, in the 112×112 face.
_FACE_BOX = np.s_[24:, 12:100]
# The rows of the shrunken strip at which phase is read. Lids and lashes spoil the outermost.
_PHASE_ROWS = [3, 10, 17, 24]
# A probe is tried at these turns, in columns of 1.8°.
_TURNS = range(-10, 11)
_PADDING = 6
# Two samples that share fewer usable cells than this are not compared.
_LEAST_CELLS = 5


def face_image(crop: Image) -> Image:
    return grey(core(crop))


def strip_image(strip: Strip) -> Image:
    """The strip with its mask folded in: 0 is not iris."""
    return np.maximum(strip.pixels, 1) * strip.mask


def image_of(sample: Sample) -> Image:
    """All that the classic matchers use of a sample."""
    return strip_image(sample.strip) if isinstance(sample, EyeSample) else face_image(sample.crop)


@dataclass(frozen=True)
class Features:
    """`values` is samples×filters×rows×columns, and 0 where `usable`, samples×rows×columns, is false.

    Magnitudes have a column for each cell. Phases, which are ±1, have one for each turn of the eye between cells.
    """

    values: Array
    usable: Array

    @classmethod
    def of(cls, trait: Trait, images: Sequence[Image | None], turning: bool) -> Features:
        """None stands for a missing sample, which has no usable cell. With `turning`, eyes give phases."""
        describe, (columns, rows), kind = (
            (_face_magnitudes, _FACE_GRID, "float32")
            if trait is Trait.FACE
            else (_iris_phases, (_RING[0], _RING_GRID[1]), "int8")
            if turning
            else (_iris_magnitudes, _RING_GRID, "float32")
        )
        values = np.zeros((len(images), FILTERS, rows, columns), kind)
        usable = np.zeros((len(images), rows, columns), bool)
        for index, image in enumerate(images):
            if image is not None:
                values[index], usable[index] = describe(image)
        return cls(values, usable)

    def __getitem__(self, samples: Array | slice) -> Features:
        return Features(self.values[samples], self.usable[samples])

    @property
    def are_phases(self) -> bool:
        return self.values.dtype == np.int8

    @property
    def turns(self) -> range:
        return _TURNS if self.are_phases else range(1)

    @property
    def present(self) -> Array:
        return np.asarray(self.usable.any(axis=(1, 2)))

    def vectors(self, turn: int = 0) -> Array:
        """samples×3200."""
        return self._at(self.values, turn)

    def cells(self, turn: int = 0) -> Array:
        """samples×100: 1 where usable."""
        return self._at(self.usable, turn)

    def _at(self, planes: Array, turn: int) -> Array:
        if self.are_phases:
            planes = planes.take(np.arange(0, _RING[0], _RING[0] // _RING_GRID[0]) - turn, axis=-1, mode="wrap")
        return planes.reshape(len(planes), -1).astype(np.float32)


def manhattan(references: Features, probes: Features) -> tuple[Array, Array]:
    """References by probes: the mean absolute difference over the cells usable in both, at the probe's best turn
    (NaN if too few are); and that turn."""
    ours, our_cells = references.vectors(), references.cells()
    nearest = np.full((len(ours), len(probes.values)), np.inf, np.float32)
    best_turn = np.zeros(nearest.shape, np.int8)
    for turn in probes.turns:
        theirs, their_cells = probes.vectors(turn), probes.cells(turn)
        shared = our_cells @ their_cells.T * FILTERS
        if probes.are_phases:
            # For values of ±1, |a − b| = 1 − ab, and a matrix product is many times faster.
            total = shared - ours @ theirs.T
        else:
            unshared = _cell_sums(ours) @ (1 - their_cells).T + (1 - our_cells) @ _cell_sums(theirs).T
            total = cdist(ours, theirs, "cityblock") - unshared
        distance = np.where(shared >= _LEAST_CELLS * FILTERS, total / np.maximum(shared, 1), np.inf)
        nearer = distance < nearest
        nearest[nearer], best_turn[nearer] = distance[nearer], turn
    return np.where(np.isinf(nearest), np.float32(np.nan), nearest), best_turn


def _cell_sums(vectors: Array) -> Array:
    return np.asarray(abs(vectors).reshape(len(vectors), FILTERS, -1).sum(axis=1))


def equalised(face: Image) -> Array:
    """Histogram equalisation, then zero mean and unit variance."""
    pixels = cv2.equalizeHist(face).astype(np.float32)
    return np.asarray((pixels - pixels.mean()) / (pixels.std() + 1e-6))


def ring_detail(strip: Image, size: tuple[int, int]) -> tuple[Array, Array]:
    """The resized strip less its local mean, 0 where masked so that lids make no edge; and the usable shares."""
    pixels, share = (_shrunk(plane.astype(np.float32), size) for plane in (strip, strip > 0))
    reach = size[0] // 8

    def around(plane: Array) -> Array:
        ring = np.pad(plane, ((0, 0), (reach, reach)), "wrap")
        return cv2.GaussianBlur(ring, (0, 0), reach / 4, sigmaY=size[1] / 10)[:, reach:-reach]

    return pixels - share * around(pixels) / (around(share) + 1e-3), share


def down_sampled(magnitudes: Array, share: Array, grid: tuple[int, int]) -> tuple[Array, Array]:
    """Each filter's mean in each cell of a grid, with zero mean and unit variance over the usable cells; and those."""
    usable = _shrunk(share, grid) > 0.5
    cells = np.stack([_shrunk(plane, grid) for plane in magnitudes])
    kept = cells[:, usable] if usable.any() else cells.reshape(len(cells), -1)
    return (cells - kept.mean(axis=1)[:, None, None]) / (kept.std(axis=1)[:, None, None] + 1e-6) * usable, usable


def _face_magnitudes(face: Image) -> tuple[Array, Array]:
    padded = np.pad(equalised(_shrunk(face[_FACE_BOX], _FACE)), _PADDING, "reflect")
    filtered = responses(padded, log_gabor_bank(padded.shape, FACE_WAVELENGTHS))
    return down_sampled(abs(filtered[:, _PADDING:-_PADDING, _PADDING:-_PADDING]), np.ones(_FACE), _FACE_GRID)


def _iris_magnitudes(strip: Image) -> tuple[Array, Array]:
    filtered, share = _iris_responses(strip)
    return down_sampled(abs(filtered), share, _RING_GRID)


def _iris_phases(strip: Image) -> tuple[Array, Array]:
    filtered, share = _iris_responses(strip)
    usable = share[_PHASE_ROWS] > 0.5
    return np.where(filtered[:, _PHASE_ROWS].imag > 0, 1, -1) * usable, usable


def _iris_responses(strip: Image) -> tuple[Array, Array]:
    detail, share = ring_detail(strip, _RING)
    padded = np.pad(detail, ((0, 8), (0, 0)))
    return responses(padded, log_gabor_bank(padded.shape, IRIS_WAVELENGTHS))[:, : len(detail)], share


def _shrunk(plane: Array, size: tuple[int, int]) -> Array:
    return cv2.resize(plane, size, interpolation=cv2.INTER_AREA)
