"""Manifests: tables with a row for each sample, and the columns person, face, left, right (or frame) and name."""

import csv
import io
from dataclasses import dataclass
from pathlib import Path

from station.errors import InputError
from station.text import tidied
from station.traits import Trait

MAX_BYTES = 200_000_000
_COLUMNS = ("person", "name", "frame", *Trait)
_HEADER_WITHIN = 20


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
    lines = _lines(path)
    start, delimiter, header = _header(path, lines)
    rows = []
    reader = csv.reader(lines[start + 1 :], delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        for cells in reader:
            if any(cell.strip() for cell in cells) and _names(cells) != header:
                rows.append(_row(path, start + 1 + reader.line_num, header, cells))
    except csv.Error as error:
        raise InputError(f"{path}, line {start + 1 + reader.line_num}: {error}. Check its quotation marks.") from error
    if not rows:
        raise InputError(f"{path} has a header but no rows. Add a row for each sample.")
    return rows


def _lines(path: Path) -> list[str]:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path} is larger than {MAX_BYTES // 1_000_000} MB. Split it.")
        return list(io.StringIO(path.read_text(encoding="utf-8-sig")))
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text. Save it as CSV UTF-8.") from error
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from error


def _names(cells: list[str]) -> list[str]:
    return [cell.strip().lower() for cell in cells]


def _header(path: Path, lines: list[str]) -> tuple[int, str, list[str]]:
    """The header is the first line that names the columns; the character between them is the delimiter."""
    for index, line in enumerate(lines[:_HEADER_WITHIN]):
        for delimiter in ",;\t|":
            names = _names(next(csv.reader([line[:10_000]], delimiter=delimiter, skipinitialspace=True), []))
            if "person" in names and any(column in names for column in ("frame", *Trait)):
                if twice := [column for column in _COLUMNS if names.count(column) > 1]:
                    raise InputError(f"{path}, line {index + 1}: the column {twice[0]} is there twice. Keep one.")
                return index, delimiter, names
    raise InputError(f"{path} has no header. Start it with the line: person,face,left,right")


def _row(path: Path, line: int, header: list[str], cells: list[str]) -> Row:
    if any(cell.strip() for cell in cells[len(header) :]):
        raise InputError(f"{path}, line {line}: more cells than the header has. Put quotes around a cell with a comma.")
    values = {column: cell.strip() for column, cell in zip(header, cells, strict=False)}
    person = tidied(values.get("person", ""))
    if not person:
        raise InputError(f"{path}, line {line}: the person is missing. Fill it in on every row.")
    if (frame := values.get("frame")) and any(map(values.get, Trait)):
        raise InputError(f"{path}, line {line}: the row has a frame and other images. Give each a row of its own.")
    named = {trait: frame or values.get(trait) for trait in Trait}
    images = {trait: path.parent / name.replace("\\", "/") for trait, name in named.items() if name}
    if not images:
        raise InputError(f"{path}, line {line}: the row names no image. Add one, or delete the row.")
    return Row(line, person, tidied(values.get("name", "")), images, bool(frame))
