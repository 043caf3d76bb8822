"""Manifests: tables with a row for each sample, and the columns person, face, left, right (or frame) and name."""

import csv
import io
import re
from dataclasses import dataclass, field
from pathlib import Path

from station.domain.traits import Trait
from station.errors import InputError
from station.support.text import tidied

MAX_BYTES = 200_000_000
_COLUMNS = ("person", "name", "frame", *Trait)
_HEADER_WITHIN = 20
# The words that say what an image shows, and those that a column's name may have beside one.
KINDS = {"face": "face", "left": "left", "l": "left", "right": "right", "r": "right", "frame": "frame"}
_FILLERS = ("eye", "iris", "image", "img", "photo", "picture", "file", "filename", "path")


@dataclass(frozen=True)
class Row:
    """If `frame` is set, every trait's image is the same frame, which has yet to be split.

    `ignored` has the filled cells of the columns that are not read.
    """

    line: int
    person: str
    name: str
    images: dict[Trait, Path]
    frame: bool = False
    ignored: dict[str, str] = field(default_factory=dict, compare=False)


@dataclass(frozen=True)
class Manifest:
    """Some of the `rows` may name no image."""

    rows: list[Row]
    ignored_columns: list[str]


def read_manifest(path: Path) -> list[Row]:
    """Rows in the file's order. Image paths are relative to the manifest; other columns are ignored."""
    rows = read_table(path).rows
    if empty := next((row for row in rows if not row.images), None):
        raise InputError(f"{path}, line {empty.line}: the row names no image. Add one, or delete the row.")
    return rows


def read_table(path: Path) -> Manifest:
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
    filled = {column for row in rows for column in row.ignored}
    unread = (column for column in _labelled(header) if column not in _COLUMNS)
    return Manifest(rows, list(dict.fromkeys(one for one in unread if one in header or one in filled)))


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
    """A header's cells, with a name such as `Left eye` as the column that it stands for."""
    names = [cell.strip().lower() for cell in cells]
    return [name if _meaning(name) in names else _meaning(name) for name in names]


def _meaning(name: str) -> str:
    words = [word for word in re.findall("[^\\W_]+", name) if word not in _FILLERS]
    joined = re.fullmatch(f"(face|left|right|frame)(?:{'|'.join(_FILLERS)})*", "".join(words))
    return joined[1] if joined else KINDS.get("".join(words), name)


def _labelled(header: list[str]) -> list[str]:
    return [name or f"number {number}" for number, name in enumerate(header, 1)]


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
    values = {column: cell.strip() for column, cell in zip(_labelled(header), cells, strict=False)}
    person = tidied(values.get("person", ""))
    if not person:
        raise InputError(f"{path}, line {line}: the person is missing. Fill it in on every row.")
    if (frame := values.get("frame")) and any(map(values.get, Trait)):
        raise InputError(f"{path}, line {line}: the row has a frame and other images. Give each a row of its own.")
    named = {trait: frame or values.get(trait) for trait in Trait}
    images = {trait: path.parent / name.replace("\\", "/") for trait, name in named.items() if name}
    ignored = {column: cell for column, cell in values.items() if cell and column not in _COLUMNS}
    return Row(line, person, tidied(values.get("name", "")), images, bool(frame), ignored)
