"""What an import is given, whether as a list or as a folder, and the reading of a list."""

import os
import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from station.capture.columns import IMAGE_FIELDS, MANIFEST_FIELDS
from station.capture.dates import DateColumn, DateOrder
from station.capture.images import suffixes
from station.capture.manifest import Row, filled, id_in, name_in, named_file, row_of
from station.capture.tables import Line, read_table
from station.errors import InputError
from station.support.language import tr
from station.support.text import searchable, tidied

_EMPLOYED = re.compile(
    r"active|aktiv|actif|current|employed|employee|(new )?(starter|hire)|probation|(on|\w+ity|parental|sick) leave"
    r"|yes|y|true|1"
)
_LEFT = re.compile(
    r"leaver|left|terminated|resigned|retired|dismissed|deceased|suspended|former|ended|withdrawn|disabled"
    r"|inactive|inaktiv|inactif|not active|ausgetreten|no|n|false|0"
)
_SPREADSHEET_ERROR = re.compile(r"#(N/A|[A-Z/0]+[!?]|#+)")
_ROUNDED_NUMBER = re.compile(r"\d([.,]\d+)?E\+\d+", re.IGNORECASE)
# Payroll systems write 31 December 9999 for no end.
_NEVER = 2999


@dataclass
class Listing:
    """All by place, which is a line or a file: the `rows`, and the reasons for what is `refused` and `ignored`.

    `details` has what a row says beside the name: its `department`, `from` and `until`, and whether its `status` is
    that of somebody employed. A field without a column is absent. `unread` has, for each person, the places that
    seem to offer a sample but gave no row, and `misread` the ids on refused lines. `columns` has each field's header.
    The `half_named` rows have only a first or only a last name.
    """

    rows: dict[str, Row] = field(default_factory=dict)
    refused: dict[str, str] = field(default_factory=dict)
    ignored: dict[str, str] = field(default_factory=dict)
    details: dict[str, dict[str, Any]] = field(default_factory=dict)
    unread: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    misread: set[str] = field(default_factory=set)
    half_named: set[str] = field(default_factory=set)
    columns: dict[str, str] = field(default_factory=dict)

    @property
    def is_staff_list(self) -> bool:
        """Whether it is about who works here, and not only a set of samples."""
        if not (fields := self.columns.keys()):
            return False
        plain = self.columns["person"].lower() == "person" and fields <= set(MANIFEST_FIELDS)
        return not plain or fields.isdisjoint(IMAGE_FIELDS)

    @property
    def has_images(self) -> bool:
        return any(row.images for row in self.rows.values())


def about(person_id: str, name: str, reason: object) -> str:
    who = f"{person_id} ({name})" if person_id and name else person_id or name
    return f"{who[:300]}: {reason}" if who else str(reason)


def list_table(path: Path, columns: Mapping[str, str], order: DateOrder | None) -> Listing:
    table = read_table(path, columns)
    lines, listing = table.lines(), Listing(columns=table.columns.read)
    whole = [line.cells for line in lines if not line.overflows]
    dates = {name: DateColumn((cells.get(name, "") for cells in whole), order) for name in ("from", "until")}
    for sheet in table.other_sheets:
        listing.ignored[tr("Sheet {name!r}", name=sheet)] = tr("Only the first sheet with a list is read.")
    # Images that the user has chosen not to read are not overlooked ones.
    watchful = bool(listing.columns.keys() & IMAGE_FIELDS) and "" not in map(columns.get, IMAGE_FIELDS)
    unread = {header: tr("Column {name!r}", name=header) for header in table.columns.headers}
    for line in lines:
        place, person = tr("Line {line}", line=line.number), id_in(line)
        try:
            listing.rows[place], listing.details[place] = row_of(path.parent, line), _details(line, dates)
        except InputError as error:
            listing.refused[place] = about(person, name_in(line), error)
            listing.misread.add(person)
        if not (line.cells.get("name") or (line.cells.get("first") and line.cells.get("last"))):
            listing.half_named.add(place)
        for header, cell in line.others.items():
            if (column := unread[header]) not in listing.ignored:
                listing.ignored[column] = tr("It is not read.")
            if watchful and (cell.lower().endswith(suffixes()) or _names_a_file(path.parent, cell)):
                listing.unread[person].append(column)
    return listing


def _details(line: Line, dates: Mapping[str, DateColumn]) -> dict[str, Any]:
    if spoilt := next(filter(_SPREADSHEET_ERROR.fullmatch, line.cells.values()), None):
        raise InputError(tr("A cell holds the error {text}. Mend its formula.", text=spoilt))
    if _ROUNDED_NUMBER.fullmatch(id_in(line)):
        raise InputError(tr("A spreadsheet has rounded the id. Format the column as text, and export it again."))
    details: dict[str, Any] = {}
    if "department" in line.cells:
        details["department"] = tidied(filled(line.cells["department"]))
    for name in dates.keys() & line.cells.keys():
        day = dates[name].read(line.cells[name]) if filled(line.cells[name]) else None
        details[name] = day if day and day.year < _NEVER else None
    if status := filled(searchable(line.cells.get("status", ""))):
        if not (_EMPLOYED.fullmatch(status) or _LEFT.fullmatch(status)):
            raise InputError(
                tr(
                    "The status {text!r} is not known. Write Active or Leaver, or leave the column unread "
                    "(--column status=).",
                    text=line.cells["status"][:40],
                )
            )
        details["status"] = not _LEFT.fullmatch(status)
    return details


def _names_a_file(folder: Path, cell: str) -> bool:
    return os.path.isfile(named_file(folder, cell))  # noqa: PTH113 - Path.is_file raises for a long text.
