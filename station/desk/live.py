"""What one camera frame shows, what to tell the person, and which frames of a burst to keep."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import cv2
import numpy as np

from station.desk.engine import Engine
from station.domain.traits import Subset, Trait, other_eye
from station.errors import CaptureError
from station.mdhnd.search import same_eye
from station.pipeline.encoder import Sample
from station.pipeline.face.align import face_size
from station.pipeline.face.assess import TWO_FACES
from station.pipeline.face.reader import FaceSample
from station.pipeline.face.subject import LIKE_SIZE
from station.pipeline.geometry import moved
from station.pipeline.iris.reader import EyeSample
from station.support.arrays import Array, Image
from station.support.language import tr

_ROUND = np.column_stack([np.cos(angles := np.linspace(0, 2 * np.pi, 49)), np.sin(angles)])


@dataclass(frozen=True)
class Look:
    """`usable` holds the wanted samples that pass. `first` is that of the first wanted trait, whatever its quality.

    `instruction` is None if that one passes. `points` and `lines` are in the frame's pixels.
    """

    usable: Mapping[Trait, Sample] = field(default_factory=dict)
    first: Sample | None = None
    instruction: str | None = None
    points: Sequence[Array] = ()
    lines: Sequence[Array] = ()


def look(engine: Engine, frame: Image, wanted: Subset, taken: Mapping[Trait, Sequence[Array]], one_frame: bool) -> Look:
    """`taken` has the embeddings so far, so that an eye which lingers at the camera is not taken for the other."""
    try:
        images = engine.split(frame) if one_frame else {wanted[0]: frame}
    except CaptureError as error:
        return Look(instruction=error.instruction)
    samples, problems = {}, {trait: _not_in_view(trait) for trait in wanted if trait not in images}
    for trait in images.keys() & {*wanted, Trait.FACE}:
        try:
            samples[trait] = engine.encoder.read(trait, images[trait])
            _check(engine, trait, samples[trait], taken)
        except CaptureError as error:
            problems[trait] = error.instruction
    first = samples.get(wanted[0])
    points, lines = ((), ()) if first is None or one_frame else _marks(first)
    if problems.get(Trait.FACE) == TWO_FACES.instruction:
        return Look({}, first, TWO_FACES.instruction, points, lines)
    usable = {trait: samples[trait] for trait in wanted if trait not in problems}
    return Look(usable, first, problems.get(wanted[0]), points, lines)


def _not_in_view(trait: Trait) -> str:
    return tr("Show your whole face") if trait is Trait.FACE else tr("Open your eyes wider")


def _check(engine: Engine, trait: Trait, sample: Sample, taken: Mapping[Trait, Sequence[Array]]) -> None:
    if isinstance(sample, FaceSample) and sample.landmarks is not None:
        # At a desk, even a face that the frame cuts may be the visitor's.
        subject, *others = map(face_size, sample.landmarks)
        if max(others, default=0) > LIKE_SIZE * subject:
            raise TWO_FACES.refusal()
    if sample.quality.broken:
        raise sample.quality.broken.refusal()
    if trait is not Trait.FACE and same_eye(engine.matcher, taken.get(other_eye(trait), ()), [sample.embedding]):
        raise CaptureError(tr("Now the {eye}", eye=trait.label))


def _marks(sample: Sample) -> tuple[Sequence[Array], Sequence[Array]]:
    if isinstance(sample, FaceSample):
        return [] if sample.landmarks is None else list(sample.landmarks.reshape(-1, 2)), ()
    assert sample.to_frame is not None
    return (), [moved(line, sample.to_frame) for line in (*boundaries(sample), *lids(sample))]


def boundaries(eye: EyeSample) -> list[Array]:
    """The pupil and the limbus, as closed lines in the crop."""
    return [(edge.x, edge.y) + edge.radius * _ROUND for edge in (eye.outline.pupil, eye.outline.limbus)]


def lids(eye: EyeSample) -> list[Array]:
    """The edge of the iris that lids and lashes leave, as closed lines in the crop."""
    edges = cv2.findContours(eye.outline.usable.astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    return [cv2.approxPolyDP(edge, 0.8, True)[:, 0].astype(float) for edge in edges if len(edge) > 8]


def best_of(burst: Sequence[Sample], count: int) -> list[int]:
    """The places of the best samples: by quality alone, never by a score. A frame that came round twice counts once."""
    distinct = {sample.origin: place for place, sample in enumerate(burst)}
    return sorted(distinct.values(), key=lambda place: -burst[place].quality.score)[:count]
