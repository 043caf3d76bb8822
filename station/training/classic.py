"""The classic matchers' fit: projections from the train lists, rules from the validation list.

Faces are found by the builtin pack, and the deep scores are that pack's.
"""

from collections import defaultdict
from contextlib import suppress
from typing import Any

import numpy as np
from rich.progress import track

from station.capture.manifest import read_manifest
from station.domain.traits import Trait
from station.errors import CaptureError
from station.evaluation.matchers import Setup
from station.evaluation.rates import Curve, people_of, split_pairs
from station.papers.classic.claims import AllPairs, Claims
from station.papers.classic.curves import SHOWN
from station.papers.classic.features import Features, image_of, strip_image
from station.papers.classic.fit_file import write_fit
from station.papers.classic.fusion import FusionRules, Method
from station.papers.classic.gabor import FUSERS, SHIPPED_GRIDS, Grids, gabor_features
from station.papers.classic.locator import Locator
from station.papers.classic.or_rule import unbeaten
from station.papers.classic.projection import Projection, discriminant, principal
from station.papers.classic.reading import NormalisedRows, trait_by_trait
from station.papers.classic.rows import fused_matrix
from station.papers.classic.shipped import fusion_records, organ
from station.papers.names import DEFAULT_MATCHER
from station.pipeline.iris.strip import Strip
from station.runtime.model_files import ModelFiles
from station.support.arrays import Array
from station.training.iris_strips import chosen, training_strips
from station.training.lists import members, read_list
from station.training.loop import RecipeFolders

PACK = "builtin"
# The file's size limits these.
DIRECTIONS = {Trait.FACE: 64, Trait.LEFT: 128}
GABOR_COMPONENTS, GABOR_DIMENSIONS = 96, 63
# The fewest and the most images that are taken of a face.
FACE_SAMPLES = (4, 8)

# Normalised images, and whose they are.
Labelled = tuple[Array, Array]


def fit_classic(space: RecipeFolders) -> None:
    setup = Setup(ModelFiles(space.models), PACK, track)
    training = training_images(space)
    components, virtual = gabor_training(training, SHIPPED_GRIDS, GABOR_COMPONENTS)
    records: dict[str, Any] = {f"gabor-{name}": fuser(*virtual, GABOR_DIMENSIONS) for name, fuser in FUSERS.items()}
    for trait, (images, people) in training.items():
        records[f"gabor/{organ(trait)}"] = components[trait]
        vectors = Features.of(trait, list(images), turning=True).vectors()
        records[f"lda/{organ(trait)}"] = discriminant(vectors, people, DIRECTIONS[trait])

    rows, traits = read_manifest(space.data / "validation.csv"), tuple(Trait)
    people, lda = people_of(rows), {trait: records[f"lda/{organ(trait)}"] for trait in traits}
    comparison = AllPairs.of(NormalisedRows.of(setup, rows, traits).features(turning=True), lda)
    fusion = _fitted(comparison, people)
    records |= fusion_records("rule", fusion)
    records |= fusion_records("deep", _fitted(trait_by_trait(DEFAULT_MATCHER, setup, rows, traits)[0], people))
    for label, (method, subset) in SHOWN.items():
        distances = fused_matrix(fusion, Method(method), comparison, subset)
        records[f"curve/{label}"] = _corners(Curve.of(*split_pairs(distances, people)))
    write_fit(space.models, records)


def _fitted(comparison: AllPairs, people: Array) -> FusionRules:
    """On every pair of rows, as `station evaluate` makes them."""
    references, probes = np.nonzero(~np.eye(len(people), dtype=bool))
    claims = Claims.joined(list(comparison.batches(references[:, None], probes)))
    return FusionRules.fit(claims, people[references] == people[probes], track)


def _corners(curve: Curve) -> Curve:
    """The points at which the curve turns, which draw the same steps."""
    best = unbeaten(curve.fmr, curve.fnmr)
    kept = np.unique(np.r_[0, best, best - 1, len(curve.fmr) - 1].clip(0))
    return Curve(curve.thresholds[kept], curve.fmr[kept], curve.fnmr[kept])


def training_images(space: RecipeFolders) -> dict[Trait, Labelled]:
    """The left eye stands for either."""
    return {Trait.FACE: _faces(space), Trait.LEFT: _eyes(space)}


def _faces(space: RecipeFolders) -> Labelled:
    def make() -> dict[str, Array]:
        encoder, paths, found = Locator(ModelFiles(space.models), PACK), defaultdict(list), []
        for row in read_list(space.data, "train-face"):
            paths[row["person"]].append(space.data / row["face"])
        for person in track([person for person in paths if len(paths[person]) >= FACE_SAMPLES[0]], "Aligning"):
            for path in paths[person][: FACE_SAMPLES[1]]:
                with suppress(CaptureError):
                    found.append((image_of(encoder.read(Trait.FACE, path)), person))
        return dict(zip(("images", "people"), map(np.array, zip(*found, strict=True)), strict=True))

    faces = space.cached("classic-faces", make)
    return faces["images"], faces["people"]


def _eyes(space: RecipeFolders) -> Labelled:
    strips = chosen(training_strips(space), flawed=False)
    images = [strip_image(Strip(*pair)) for pair in zip(strips["pixels"], strips["masks"], strict=True)]
    return np.array(images), strips["eyes"]


def gabor_training(
    training: dict[Trait, Labelled], grids: Grids, width: int
) -> tuple[dict[Trait, Projection], tuple[Array, Array, Array]]:
    """The principal components of Gabor features; and virtual people's face and eye coordinates, and their numbers.

    Each virtual person is one person's faces joined at random to one eye's images.
    """
    random, count = np.random.default_rng(0), FACE_SAMPLES[0]
    groups = {
        trait: random.permutation([rows[:count] for rows in members(people) if len(rows) >= count])
        for trait, (_, people) in training.items()
    }
    joined, components, points = min(map(len, groups.values())), {}, []
    for trait, (images, _) in training.items():
        vectors = np.array([gabor_features(trait, images[row], grids) for row in groups[trait][:joined].flat])
        components[trait] = principal(vectors, width)
        points.append(components[trait](vectors))
    return components, (points[0], points[1], np.arange(joined).repeat(count))
