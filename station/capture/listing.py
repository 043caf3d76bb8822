"""What an import is given, whether as a manifest or as a folder."""

import os
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from station.capture.images import suffixes
from station.capture.manifest import Row, read_table
from station.support.language import tr


@dataclass
class Listing:
    """All by place, which is a line or a file: the `rows`, and the reasons for what is `refused` and `ignored`.

    `unread` has, for each person, the places that seem to offer a sample but gave no row.
    """

    rows: dict[str, Row] = field(default_factory=dict)
    refused: dict[str, str] = field(default_factory=dict)
    ignored: dict[str, str] = field(default_factory=dict)
    unread: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))


def list_manifest(path: Path) -> Listing:
    manifest, listing = read_table(path), Listing()
    places = {column: tr("Column {name!r}", name=column) for column in manifest.ignored_columns}
    listing.ignored = dict.fromkeys(places.values(), tr("Only person, name, face, left, right and frame are read."))
    for row in manifest.rows:
        place = tr("Line {line}", line=row.line)
        if row.images:
            listing.rows[place] = row
        else:
            listing.refused[place] = tr("The row names no image. Add one, or delete the row.")
        for column, cell in row.ignored.items():
            if cell.lower().endswith(suffixes()) or _names_a_file(path.parent, cell):
                listing.unread[row.person].append(places[column])
    return listing


def _names_a_file(folder: Path, cell: str) -> bool:
    return os.path.isfile(folder / cell.replace("\\", "/"))  # noqa: PTH113 - Path.is_file raises for a long text.
