"""From samples to what the gallery stores, and the checks that keep one record to one person."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import astuple

import numpy as np

from station.arrays import Array
from station.capture.images import from_png, to_png
from station.encoder import Encoder, Sample
from station.errors import EnrolmentError
from station.gallery.records import StoredSample
from station.iris.boundaries import Circle
from station.iris.reader import EyeSample
from station.iris.segmenter import Outline
from station.mdhnd.calibration import DEFAULT_FMR, threshold_for
from station.mdhnd.matcher import EYES_MINIMUM, Matcher
from station.policy import Policy
from station.search import best_verdict
from station.traits import Subset, Trait, eyes_of, subset_of

# For each trait, the embedding of each of its samples.
Embeddings = Mapping[Trait, Sequence[Array]]


def to_stored(trait: Trait, sample: Sample) -> StoredSample:
    if not isinstance(sample, EyeSample):
        return StoredSample(trait, to_png(sample.crop))
    circles = json.dumps({"pupil": astuple(sample.outline.pupil), "limbus": astuple(sample.outline.limbus)})
    return StoredSample(trait, to_png(sample.crop), circles, to_png(sample.outline.usable))


def embed_stored(encoder: Encoder, samples: Iterable[StoredSample]) -> dict[StoredSample, Array]:
    def embed(sample: StoredSample) -> Array:
        if not (sample.circles and sample.mask):
            return encoder.faces.embed(from_png(sample.crop))
        circles = json.loads(sample.circles)
        outline = Outline(Circle(*circles["pupil"]), Circle(*circles["limbus"]), from_png(sample.mask))
        return encoder.eyes.embed(from_png(sample.crop), outline)

    return {sample: embed(sample) for sample in samples}


def by_trait(embeddings: Mapping[StoredSample, Array]) -> Embeddings:
    traits = subset_of(sample.trait for sample in embeddings)
    return {trait: [one for sample, one in embeddings.items() if sample.trait is trait] for trait in traits}


def make_templates(matcher: Matcher, embeddings: Embeddings) -> dict[Subset, bytes]:
    return {subset: template.tobytes() for subset, template in matcher.templates(_hashes(matcher, embeddings)).items()}


def check(matcher: Matcher, stored: Embeddings, new: Embeddings, policy: Policy) -> None:
    """Raise EnrolmentError unless the stored and the new samples are all one person's."""
    if stored:
        _check_same_person(matcher, stored, new, policy)
    for trait in subset_of(new.keys() - stored.keys()):
        limit = matcher.calibration.face_minimum if trait is Trait.FACE else EYES_MINIMUM
        if not _connected(_pairs(matcher, trait, new[trait], new[trait]) <= limit):
            raise EnrolmentError(f"The {trait.label} samples do not all show one {trait.label}. Take them again.")
    left, right = ([*stored.get(eye, ()), *new.get(eye, ())] for eye in eyes_of(Trait))
    if left and right and _pairs(matcher, Trait.LEFT, left, right).min() <= EYES_MINIMUM:
        raise EnrolmentError("The same eye is given as both left and right. Take each eye again.")


def _check_same_person(matcher: Matcher, stored: Embeddings, new: Embeddings, policy: Policy) -> None:
    # A new trait is a new way in, so it takes all that a visit takes. More samples of a known trait take only a match.
    rule = policy if new.keys() - stored.keys() else Policy.ANY
    if lacking := rule.lacking(subset_of(stored), subset_of(new)):
        raise EnrolmentError(f"This id is enrolled already. To add samples to it, include the person's {lacking}.")
    record, hashes = {"": make_templates(matcher, stored)}, _hashes(matcher, new)
    shared = new.keys() & stored.keys()
    for index in range(max(len(hashes[trait]) for trait in shared)):
        visit = {trait: hashes[trait][index % len(hashes[trait])] for trait in shared}
        # One good eye would carry a stranger's other eye through a fused comparison.
        for probe in (visit, *({eye: visit[eye]} for eye in eyes_of(visit))):
            if not best_verdict(matcher, record, probe, threshold_for(DEFAULT_FMR)).matched:
                raise EnrolmentError(
                    "The samples do not match the person who is enrolled under this id. Check the id, or use a new one."
                )


def _hashes(matcher: Matcher, embeddings: Embeddings) -> dict[Trait, list[Array]]:
    return {trait: list(matcher.scorer.hash(trait, np.stack(each))) for trait, each in embeddings.items()}


def _pairs(matcher: Matcher, trait: Trait, references: Sequence[Array], probes: Sequence[Array]) -> Array:
    """The distance of each single sample to each other, all taken as `trait`."""
    hashes = matcher.scorer.hash(trait, np.stack([*references, *probes]))
    templates = np.stack([matcher.scorer.template({trait: [one]}, (trait,)) for one in hashes[: len(references)]])
    return matcher.before_decoding(templates, [{trait: one} for one in hashes[len(references) :]], (trait,))


def _connected(links: Array) -> bool:
    """Whether matches lead from each sample to every other, if only by way of a third."""
    return bool(np.linalg.matrix_power(links | links.T | np.eye(len(links), dtype=bool), len(links)).all())
