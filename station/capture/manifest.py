"""Manifests: tables with a row for each sample, and the columns person, face, left, right (or frame) and name."""

import re
from dataclasses import dataclass
from pathlib import Path

from station.capture.columns import MANIFEST_FIELDS
from station.capture.tables import Line, read_table
from station.domain.traits import Trait
from station.errors import InputError
from station.support.language import tr
from station.support.text import tidied

# What people and programs put in a cell to say that it has nothing.
_NOTHING = ("-", "--", "–", "\u2014", "n/a", "na", "none", "null")


@dataclass(frozen=True)
class Row:
    """If `frame` is set, every trait's image is the same frame, which has yet to be split."""

    line: int
    person: str
    name: str
    images: dict[Trait, Path]
    frame: bool = False


def read_manifest(path: Path) -> list[Row]:
    """Rows in the file's order. Image paths are relative to the manifest; other columns are ignored."""
    rows = []
    for line in read_table(path, {}, MANIFEST_FIELDS).lines():
        try:
            rows.append(row := row_of(path.parent, line))
            if not row.images:
                raise InputError(tr("The row names no image. Add one, or delete the row."))
        except InputError as error:
            raise InputError(tr("{path}, line {line}: {cause}", path=path, line=line.number, cause=error)) from None
    return rows


def row_of(folder: Path, line: Line) -> Row:
    if line.overflows:
        raise InputError(tr("The row has more cells than the header. Put quotes around a cell with a comma."))
    if not (person := id_in(line)):
        raise InputError(tr("The id is missing. Fill it in on every row."))
    own = {trait: filled(line.cells.get(trait, "")) for trait in Trait}
    if (frame := filled(line.cells.get("frame", ""))) and any(own.values()):
        raise InputError(tr("The row has a frame and other images. Give each a row of its own."))
    images = {trait: named_file(folder, frame or name) for trait, name in own.items() if frame or name}
    return Row(line.number, person, name_in(line), images, bool(frame))


def id_in(line: Line) -> str:
    """Exports write ="007" or '007 to keep a spreadsheet from dropping the zeros."""
    cell = tidied(line.cells.get("person", ""))
    guarded = re.fullmatch(r"""="(.*)"|'(\d+)""", cell)
    return guarded[1] or guarded[2] or "" if guarded else cell


def name_in(line: Line) -> str:
    """Beside only a first or only a last name, the column Name may hold the whole name or its other half."""
    first, name, last = (tidied(line.cells.get(part, "")) for part in ("first", "name", "last"))
    if name and first and last:
        return name
    first, last = ("" if {*part.split()} <= {*name.replace(",", " ").split()} else part for part in (first, last))
    return " ".join(filter(None, (first, name, last)))


def filled(cell: str) -> str:
    return "" if cell.lower() in _NOTHING else cell


def named_file(folder: Path, cell: str) -> Path:
    return folder / cell.replace("\\", "/")
