"""What can be said of an import's source before a gallery is open."""

from collections.abc import Mapping
from pathlib import Path

from station.capture.columns import Columns
from station.capture.dates import DateOrder
from station.capture.folders import list_folder
from station.capture.listing import Listing, list_table
from station.capture.tables import read_table
from station.errors import ConsentError, InputError
from station.support.arguments import as_path, of_type, one_of
from station.support.language import tr


def columns_in(source: Path, columns: Mapping[str, str]) -> Columns:
    """A list's headers, and the fields that they would be taken for."""
    return read_table(source, columns).columns


def read_source(
    source: Path | str, consented: bool, columns: Mapping[str, str] | None = None, dates: str | None = None
) -> Listing:
    source, given = as_path(source), of_type(columns, Mapping | None, tr("The columns")) or {}
    for text in (*given, *given.values()):
        of_type(text, str, tr("A field or a header"))
    if not source.is_dir():
        listing = list_table(source, given, None if dates is None else one_of(dates, DateOrder))
    elif given or dates:
        raise InputError(tr("{path} is a folder, which has no columns or dates. Leave those out.", path=source))
    else:
        listing = list_folder(source)
    if listing.has_images and not consented:
        message = tr("Photos need the consent of each person. Ask for it, and confirm it (--consent).")
        if "face" in listing.columns and listing.is_staff_list:
            message = tr(
                "Photos need the consent of each person. Ask for it and confirm it, or import the list without its "
                "photos (--consent, --column face=)."
            )
        raise ConsentError(message)
    return listing
