"""The MDHND paper's baselines: Gabor features of a face and an eye, fused by a linear map and compared by angle."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial

import numpy as np
from scipy.linalg import block_diag

from station.domain.traits import Trait, eyes_of, subsets
from station.papers.classic.features import down_sampled, equalised, ring_detail
from station.papers.classic.filters import gabor_bank, responses
from station.papers.classic.projection import Projection, discriminant, principal, unit
from station.support.arrays import Array, Image

WAVELENGTHS = tuple(4 * 2 ** (scale / 2) for scale in range(5))
# Columns and rows of cells for a face and for a strip. The paper's give 31,360 and 36,720 features.
Grids = tuple[tuple[int, int], tuple[int, int]]
PAPER_GRIDS: Grids = ((28, 28), (102, 9))
# Projections of so many would be too large to ship.
SHIPPED_GRIDS: Grids = ((7, 7), (16, 4))

# From the principal coordinates of faces and of eyes, their people and a number of dimensions, to a map of the two
# side by side.
Fuser = Callable[[Array, Array, Array, int], Projection]
Reducer = Callable[[Array, Array, int], Projection]


def gabor_features(trait: Trait, image: Image, grids: Grids) -> Array:
    if trait is Trait.FACE:
        pixels, share, grid = equalised(image), np.ones(image.shape), grids[0]
    else:
        (pixels, share), grid = ring_detail(image, (image.shape[1], image.shape[0])), grids[1]
    magnitudes = abs(responses(pixels, gabor_bank(pixels.shape, WAVELENGTHS)))
    return down_sampled(magnitudes, share, grid)[0].ravel()


def _by_pca(vectors: Array, _people: Array, dimensions: int) -> Projection:
    return principal(vectors, dimensions)


def _serial(reduce: Reducer, faces: Array, eyes: Array, people: Array, dimensions: int) -> Projection:
    return reduce(np.hstack([faces, eyes]), people, dimensions)


def _parallel(reduce: Reducer, faces: Array, eyes: Array, people: Array, dimensions: int) -> Projection:
    """The principal components of face + i·eye, whose real and imaginary parts are then reduced together."""
    width = min(faces.shape[1], eyes.shape[1])
    axes = np.linalg.svd(faces[:, :width] + 1j * eyes[:, :width], full_matrices=False)[2][:dimensions].conj().T
    real, imaginary = np.hstack([axes.real, axes.imag]), np.hstack([-axes.imag, axes.real])
    parts = Projection.linear(
        np.vstack([np.eye(faces.shape[1], width) @ real, np.eye(eyes.shape[1], width) @ imaginary])
    )
    return parts.then(reduce(parts(np.hstack([faces, eyes])), people, 2 * dimensions))


def _cca(reduce: Reducer, faces: Array, eyes: Array, people: Array, dimensions: int) -> Projection:
    """Canonical correlation analysis: whiten each trait, then turn both so that they correlate pair by pair."""

    def whitened(vectors: Array) -> Projection:
        reduced = reduce(vectors, people, dimensions)
        return reduced.then(principal(reduced(vectors), dimensions, whiten=True))

    return _paired(whitened(faces), whitened(eyes), faces, eyes, equalise=False)


def _dca(faces: Array, eyes: Array, people: Array, dimensions: int) -> Projection:
    """Discriminant correlation analysis: whiten the scatter between people, then the covariance between traits."""

    def whitened(vectors: Array) -> Projection:
        means = np.stack([vectors[people == person].mean(axis=0) for person in np.unique(people)])
        return principal(means, dimensions, whiten=True)

    return _paired(whitened(faces), whitened(eyes), faces, eyes, equalise=True)


def _paired(of_face: Projection, of_eye: Projection, faces: Array, eyes: Array, equalise: bool) -> Projection:
    """Diagonalise the covariance between the two projections, and sum each pair of variates."""
    from sklearn.cross_decomposition import PLSSVD

    x, y = of_face(faces), of_eye(eyes)
    pairs = PLSSVD(min(x.shape[1], y.shape[1]), scale=False).fit(x, y)
    covariances = ((x @ pairs.x_weights_) * (y @ pairs.y_weights_)).mean(axis=0)
    weights = np.vstack([pairs.x_weights_, pairs.y_weights_]) / (np.sqrt(abs(covariances) + 1e-6) if equalise else 1)
    both = Projection(block_diag(of_face.matrix, of_eye.matrix), np.r_[of_face.offset, of_eye.offset])
    return both.then(Projection.linear(weights))


FUSERS: dict[str, Fuser] = {
    **{
        f"{name}-{reduction}": partial(fuser, reducer)
        for name, fuser in (("serial", _serial), ("parallel", _parallel), ("cca", _cca))
        for reduction, reducer in (("pca", _by_pca), ("lda", discriminant))
    },
    "dca": _dca,
}


def gabor_points(
    images: Mapping[Trait, Sequence[Image | None]], components: Mapping[Trait, Projection], grids: Grids
) -> dict[Trait, Array]:
    """Each sample's principal coordinates; NaN for a missing one."""

    def point(trait: Trait, image: Image | None) -> Array:
        if image is None:
            return np.full_like(components[trait].offset, np.nan)
        return components[trait](gabor_features(trait, image, grids))

    return {trait: np.array([point(trait, image) for image in samples]) for trait, samples in images.items()}


def gabor_distances(fuser: Projection, points: Mapping[Trait, Array]) -> Array:
    """Every sample against every other, on the traits that both have. The face is fused with each eye in turn."""
    at_mean = np.zeros_like(next(iter(points.values())))
    distances = np.full((len(at_mean), len(at_mean)), np.nan, np.float32)
    # Larger subsets come later, and overwrite the pairs that have them.
    for subset in subsets(points):
        face = points[Trait.FACE] if Trait.FACE in subset else at_mean
        eyes = [points[eye] for eye in eyes_of(subset)] or [at_mean]
        vectors = unit(np.hstack([fuser(np.hstack([face, eye])) for eye in eyes]))
        cosines = vectors @ vectors.T
        np.copyto(distances, (1 - cosines) / 2, where=~np.isnan(cosines))
    return distances
