"""From samples to what the gallery stores, and back."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import astuple

import numpy as np

from station.capture.images import from_png, to_png
from station.domain.people import SKETCH, StoredSample, counted
from station.domain.traits import Subset, Trait, subset_of
from station.mdhnd.matcher import Matcher
from station.mdhnd.scoring import typical
from station.mdhnd.sketches import sketch
from station.pipeline.encoder import Encoder, Sample
from station.pipeline.face.reader import FaceSample
from station.pipeline.iris.boundaries import Circle
from station.pipeline.iris.reader import EyeSample
from station.pipeline.iris.segmenter import Outline
from station.pipeline.iris.strip import unwrap
from station.pipeline.quality import Quality
from station.support.arrays import Array, Image

# For each trait, the embedding of each of its samples.
Embeddings = Mapping[Trait, Sequence[Array]]


def to_stored(trait: Trait, sample: Sample) -> StoredSample:
    if not isinstance(sample, EyeSample):
        return StoredSample(trait, sample.origin, to_png(sample.crop))
    circles = json.dumps({"pupil": astuple(sample.outline.pupil), "limbus": astuple(sample.outline.limbus)})
    return StoredSample(trait, sample.origin, to_png(sample.crop), circles.encode(), to_png(sample.outline.usable))


def from_stored(stored: StoredSample) -> Sample:
    """A sample to look at: it has no embedding and no measures."""
    crop, unmeasured = from_png(stored.crop), (Quality({}, None), np.empty(0))
    if stored.trait is Trait.FACE:
        return FaceSample(crop, *unmeasured)
    outline = _outline(stored)
    return EyeSample(crop, outline, unwrap(crop, outline), *unmeasured)


def crops_of(samples: Sequence[StoredSample]) -> dict[Trait, list[Image]]:
    return {trait: [from_png(one.crop) for one in samples if one.trait is trait] for trait in counted(samples)}


def embed_stored(encoder: Encoder, samples: Iterable[StoredSample]) -> dict[StoredSample, Array]:
    """A sample that today's checks find to carry no identity is left out."""

    def embed(stored: StoredSample) -> Array | None:
        crop = from_png(stored.crop)
        if stored.trait is Trait.FACE:
            return encoder.faces.embed_stored(crop)
        return encoder.eyes.embed_stored(crop, _outline(stored))

    return {sample: embedding for sample in samples if (embedding := embed(sample)) is not None}


def by_trait(embeddings: Mapping[StoredSample, Array]) -> Embeddings:
    traits = subset_of(sample.trait for sample in embeddings)
    return {trait: [one for sample, one in embeddings.items() if sample.trait is trait] for trait in traits}


def hashes_of(matcher: Matcher, embeddings: Embeddings) -> dict[Trait, list[Array]]:
    return {trait: list(matcher.scorer.hash(trait, np.stack(each))) for trait, each in embeddings.items()}


def make_templates(matcher: Matcher, embeddings: Embeddings) -> dict[Subset, bytes]:
    hashes = hashes_of(matcher, embeddings)
    sketches = sketch(np.stack([typical(hashes[trait]) for trait in subset_of(hashes)]))
    records = matcher.templates(hashes) | {SKETCH: sketches}
    return {subset: record.tobytes() for subset, record in records.items()}


def _outline(stored: StoredSample) -> Outline:
    circles = json.loads(stored.circles)
    return Outline(Circle(*circles["pupil"]), Circle(*circles["limbus"]), from_png(stored.mask))
