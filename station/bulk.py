"""Enrolling everybody in a manifest, or in a folder with a subfolder for each person."""

from __future__ import annotations

from collections import defaultdict
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from station.capture.folders import read_folder
from station.capture.manifest import Row, read_manifest
from station.cores import side_by_side
from station.desk import Desk
from station.engine import Engine
from station.errors import CaptureError, ConsentError, EnrolmentError, InputError
from station.gallery.records import Consent, Person
from station.language import tr
from station.traits import Trait

if TYPE_CHECKING:
    from station.encoder import Sample

    # The samples of each row that passed, by its place in the source.
    Usable = dict[str, dict[Trait, Sample]]


@dataclass
class ImportReport:
    """The ids that are in the gallery now, and the reason for each refused line or file."""

    enrolled: list[str] = field(default_factory=list)
    refused: dict[str, str] = field(default_factory=dict)

    def __str__(self) -> str:
        total = tr(
            "People enrolled: {people}. Rows refused: {rows}.", people=len(self.enrolled), rows=len(self.refused)
        )
        return "\n".join([*(f"{place}: {reason}" for place, reason in self.refused.items()), total])


def import_people(
    desk: Desk, source: Path | str, *, consent: Consent | bool = False, allow_duplicate: bool = False
) -> ImportReport:
    """Enroll each person from their usable rows. A second run adds nothing twice."""
    if consent is not True and not isinstance(consent, Consent):
        raise ConsentError(tr("Import needs the consent of everybody in it. Confirm it (--consent)."))
    if Path(source).is_dir():
        rows, unclear = read_folder(Path(source))
    else:
        rows, unclear = {tr("Line {line}", line=row.line): row for row in read_manifest(Path(source))}, {}
    by_person: dict[str, dict[str, Row]] = defaultdict(dict)
    for place, row in rows.items():
        by_person[row.person][place] = row
    report = ImportReport()
    captured = side_by_side(partial(_captured, desk.engine), by_person.values())
    with closing(captured):
        for person, (usable, refused) in zip(desk.progress(list(by_person), tr("Importing")), captured, strict=True):
            report.refused |= refused
            try:
                if usable:
                    report.enrolled.append(_enroll(desk, by_person[person], usable, consent, allow_duplicate).id)
            except (EnrolmentError, InputError) as error:
                report.refused |= dict.fromkeys(usable, str(error))
    report.refused = unclear | {place: report.refused[place] for place in rows if place in report.refused}
    return report


def _captured(engine: Engine, rows: dict[str, Row]) -> tuple[Usable, dict[str, str]]:
    usable, refused = {}, {}
    for place, row in rows.items():
        try:
            images = engine.split(row.images[Trait.FACE]) if row.frame else row.images
            usable[place] = {trait: engine.capture(trait, image) for trait, image in images.items()}
        except (CaptureError, InputError) as error:
            refused[place] = str(error)
    return usable, refused


def _enroll(desk: Desk, rows: dict[str, Row], usable: Usable, consent: Consent | bool, allow_duplicate: bool) -> Person:
    face, left, right = ([samples[trait] for samples in usable.values() if trait in samples] for trait in Trait)
    names = sorted({row.name for row in rows.values()} - {""})
    if len(names) > 1:
        raise InputError(
            tr("The id has two names, {one!r} and {two!r}. Keep one, or give each an id.", one=names[0], two=names[1])
        )
    return desk.enroll(
        next(iter(rows.values())).person,
        name="".join(names),
        consent=consent,
        face=face,
        left=left,
        right=right,
        allow_duplicate=allow_duplicate,
    )
