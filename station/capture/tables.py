"""Tables as people save them, as text or as a workbook: the header is found, and each row's cells given by field."""

import csv
import io
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from pathlib import Path

from station.capture.columns import FIELDS, Columns, columns_of
from station.capture.workbooks import read_sheets
from station.errors import InputError
from station.support.language import tr

MAX_BYTES = 200_000_000
_HEADER_WITHIN = 20
_MOST_COLUMNS = 500
_DELIMITERS = ",;\t|"
_WORKBOOK_MARK, _OLD_WORKBOOK_MARK = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_csv_reader = partial(csv.reader, skipinitialspace=True)


@dataclass(frozen=True)
class Line:
    """`cells` are by field, and the filled ones of the `others` by header. It `overflows` if it outruns the header."""

    number: int
    cells: dict[str, str]
    others: dict[str, str]
    overflows: bool


@dataclass(frozen=True)
class ListTable:
    """`rows` are those below the header, with their numbers. They are read once, as they are asked for."""

    path: Path
    columns: Columns
    rows: Iterable[tuple[int, list[str]]]
    given: Mapping[str, str]
    other_sheets: list[str] = field(default_factory=list)

    def lines(self) -> list[Line]:
        """All but the empty ones and a repeated header. Raises InputError unless the columns are clear."""
        self._check_columns()
        headers, places = self.columns.headers, {name: each[0] for name, each in self.columns.found.items()}
        unread, lines = [place for place in range(len(headers)) if place not in places.values()], []
        for number, row in self.rows:
            row = [cell.strip() for cell in row]
            cells = {name: row[place] for name, place in places.items() if place < len(row)}
            if any(row) and any(cells.get(name, "").lower() != headers[at].lower() for name, at in places.items()):
                others = {headers[place]: row[place] for place in unread if place < len(row) and row[place]}
                lines.append(Line(number, cells, others, any(row[len(headers) :])))
        if not lines:
            raise InputError(tr("{path} has a header but no rows. Add a row for each person.", path=self.path))
        return lines

    def _check_columns(self) -> None:
        headers, found = self.columns.headers, self.columns.found
        if absent := [header for name, header in self.given.items() if header and name not in found]:
            message = tr(
                "{path} has no column {header!r}. Choose one of: {headers}.",
                path=self.path,
                header=absent[0],
                headers=", ".join(headers)[:400],
            )
        elif doubts := [name for name, places in found.items() if len(places) > 1]:
            message = tr(
                "{path}: the column {name} is there twice, as {headers}. Keep one, or choose (--column {name}=HEADER).",
                path=self.path,
                name=doubts[0],
                headers=" and ".join(repr(headers[place]) for place in found[doubts[0]]),
            )
        elif "person" not in found or len(found) < 2:
            message = tr(
                "{path} has no header that names an id and one more column. Start it with a line such as "
                "person,name,face, or say which column is which (--column person=HEADER).",
                path=self.path,
            )
        else:
            return
        raise InputError(message, "columns")


def read_table(path: Path, given: Mapping[str, str], fields: Collection[str] = FIELDS) -> ListTable:
    """The header is the row near the top that names most of the `fields`. `given` is as for `columns_of`."""

    def header(rows: Iterable[list[str]]) -> tuple[tuple[int, int], int, Columns]:
        """How well it fits, its number, and its columns. Where no row names two fields, it is the fullest."""
        best = (0, 0), 0, columns_of([], given, fields)
        for number, row in enumerate(islice(rows, _HEADER_WITHIN), 1):
            columns = columns_of(row[:_MOST_COLUMNS], given, fields)
            named, filled = len(columns.found), sum(bool(cell.strip()) for cell in row)
            if (fit := (named, 0) if named > 1 else (0, filled)) > best[0]:
                best = fit, number, columns
        return best

    if (data := _bytes(path)).startswith(_WORKBOOK_MARK):
        sheets = read_sheets(path) or {"": []}
        headers = {name: header(rows) for name, rows in sheets.items()}
        name = max(sheets, key=lambda name: (headers[name][0][0] > 0, headers[name][1] > 0))
        _, start, columns = headers[name]
        # A workbook stores no cell that is empty. One beside the table is a remark, and has shifted nothing.
        width = len(columns.headers)
        numbered = enumerate(sheets[name][start:], start + 1)
        rows = ((number, (row + [""] * width)[:width]) for number, row in numbered if any(row))
        return ListTable(path, columns, rows, given, [other for other in sheets if other != name and headers[other][1]])
    lines = list(io.StringIO(_text(path, data), newline=None))
    tried = {
        one: header(next(_csv_reader([line[:10_000]], delimiter=one), []) for line in lines) for one in _DELIMITERS
    }
    delimiter = max(tried, key=lambda one: tried[one][0])
    _, start, columns = tried[delimiter]
    return ListTable(path, columns, _rows(path, lines, start, delimiter), given)


def _bytes(path: Path) -> bytes:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(tr("{path} is larger than {most} MB. Split it.", path=path, most=MAX_BYTES // 10**6))
        data = path.read_bytes()
    except OSError as error:
        raise InputError(tr("Cannot read {path}: {cause}. Check the path.", path=path, cause=error.strerror)) from error
    if data.startswith(_OLD_WORKBOOK_MARK):
        raise InputError(tr("{path} is an old workbook, or has a password. Save it as plain xlsx or CSV.", path=path))
    return data


def _text(path: Path, data: bytes) -> str:
    # It would slow the start of every command.
    from bs4 import UnicodeDammit

    text = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"]).unicode_markup
    if text is None or "\0" in text:
        raise InputError(tr("{path} is neither a list in text nor a workbook. Save it as xlsx or CSV.", path=path))
    return text


def _rows(path: Path, lines: list[str], start: int, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    reader = _csv_reader(lines[start:], delimiter=delimiter, strict=True)
    try:
        for cells in reader:
            yield start + reader.line_num, cells
    except csv.Error as error:
        line = start + reader.line_num
        message = tr("{path}, line {line}: {cause}. Check its quotation marks.", path=path, line=line, cause=error)
        raise InputError(message) from error
