"""Enrolling everybody in a manifest."""

from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from station.capture.manifest import Row, read_manifest
from station.desk import Desk
from station.errors import CaptureError, EnrolmentError, InputError
from station.progress import Progress, silent
from station.traits import Trait


@dataclass
class ImportReport:
    """The ids that are in the gallery now, and for each refused line of the manifest the reason."""

    enrolled: list[str] = field(default_factory=list)
    refused: dict[int, str] = field(default_factory=dict)


def import_manifest(
    desk: Desk, manifest: Path | str, *, consent: bool = False, progress: Progress = silent
) -> ImportReport:
    """Enroll each person from their usable rows. A second run adds nothing twice."""
    if consent is not True:
        raise EnrolmentError("Import needs the consent of everybody in the manifest. Confirm it (--consent).")
    by_person: dict[str, list[Row]] = defaultdict(list)
    for row in read_manifest(Path(manifest)):
        by_person[row.person].append(row)
    report = ImportReport()
    for rows in progress(list(by_person.values()), "Importing"):
        _import_person(desk, rows, report)
    return report


def _import_person(desk: Desk, rows: list[Row], report: ImportReport) -> None:
    usable = {}
    for row in rows:
        try:
            usable[row.line] = {trait: desk.capture(trait, path) for trait, path in row.images.items()}
        except (CaptureError, InputError) as error:
            report.refused[row.line] = str(error)
    if not usable:
        return
    face, left, right = ([samples[trait] for samples in usable.values() if trait in samples] for trait in Trait)
    names = sorted({row.name for row in rows} - {""})
    try:
        if len(names) > 1:
            raise InputError(f"The id has two names, {names[0]!r} and {names[1]!r}. Keep one, or give each an id.")
        person = desk.enroll(rows[0].person, name="".join(names), consent=True, face=face, left=left, right=right)
        report.enrolled.append(person.id)
    except (EnrolmentError, InputError) as error:
        report.refused |= dict.fromkeys(usable, str(error))
