"""The sheets of an Excel workbook, as text."""

import re
import warnings
import zipfile
from datetime import datetime
from pathlib import Path
from typing import Any

from station.errors import InputError
from station.support.language import tr

# A small file can unpack to any size, and one cell in a far corner stands for all the empty ones before it.
MAX_UNPACKED_BYTES = 40_000_000
MAX_CELLS = 1_000_000

# It warns of styles and extensions, none of which is read.
warnings.filterwarnings("ignore", module=r"openpyxl\.")


def read_sheets(path: Path) -> dict[str, list[list[str]]]:
    """The rows of each sheet that is not hidden, by its name. A formula gives the value that was saved with it."""
    # It would slow the start of every command.
    import openpyxl

    too_large = InputError(tr("{path} holds too much. Copy the list to a new workbook, or save it as CSV.", path=path))
    sheets, cells = dict[str, list[list[str]]](), 0
    try:
        with path.open("rb") as file:
            if sum(part.file_size for part in zipfile.ZipFile(file).infolist()) > MAX_UNPACKED_BYTES:
                raise too_large
            book: Any = openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False)
            for sheet in (one for one in book.worksheets if one.sheet_state == "visible"):
                # Some programs state a size that leaves rows out.
                sheet.reset_dimensions()
                rows = sheets[sheet.title] = []
                for row in sheet.iter_rows():
                    if (cells := cells + max(len(row), 1)) > MAX_CELLS:
                        raise too_large
                    rows.append([_text(cell) for cell in row])
    except InputError:
        raise
    except Exception as error:  # The archive, the XML and the workbook each have errors of their own.
        raise InputError(tr("{path} is damaged, or no Excel workbook. Save it as xlsx or CSV.", path=path)) from error
    return sheets


def _text(cell: Any) -> str:
    value = cell.value
    if isinstance(value, datetime):
        return value.isoformat(" ", "minutes")
    if type(value) in (int, float) and value % 1 == 0:
        # A number whose format is 000000 is shown, and known, with its leading zeros.
        return str(int(value)).zfill(len(cell.number_format) if re.fullmatch("0+", cell.number_format) else 0)
    return "" if value is None else str(value)
