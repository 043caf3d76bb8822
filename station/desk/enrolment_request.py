"""What a caller asks of an enrolment, checked before any sample is taken."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Self

from station.desk.engine import Engine
from station.domain.names import clean_id, clean_reason
from station.domain.people import check_room
from station.domain.traits import Trait
from station.errors import InputError
from station.gallery.gallery import Gallery
from station.pipeline.encoder import Readable, Sample
from station.support.arguments import of_type, one_of
from station.support.arrays import Image
from station.support.cores import parallel_map
from station.support.language import tr


@dataclass(frozen=True)
class EnrolmentRequest:
    """`exceptions` says why traits are missing. The rest are reasons for setting a check aside."""

    person_id: str
    exceptions: Mapping[Trait, str]
    allow_duplicate: str = ""
    vouch: str = ""
    without_challenge: str = ""

    @classmethod
    def checked(
        cls, gallery: Gallery, person_id: str, exceptions: Mapping[Trait, str] | None, *overrides: str | None
    ) -> Self:
        given = of_type(exceptions, Mapping | None, tr("The exceptions")) or {}
        reasons = {one_of(trait, Trait): clean_reason(reason) for trait, reason in given.items()}
        return cls(clean_id(person_id), reasons, *map(gallery.overriding, overrides))


def read_samples(
    engine: Engine, given: Mapping[Trait, Sequence[Readable]], frames: Sequence[Path | str | Image]
) -> dict[Trait, list[Sample]]:
    if not all(isinstance(each, list | tuple) for each in (*given.values(), frames)):
        raise InputError(tr("Give the images of each trait as a list."))
    parts = [engine.split(frame) for frame in frames]
    images = {trait: [*each, *(part[trait] for part in parts if trait in part)] for trait, each in given.items()}
    check_room(images)
    engine.check_files(image for each in images.values() for image in each)
    return {trait: list(parallel_map(partial(engine.capture, trait), each)) for trait, each in images.items()}
