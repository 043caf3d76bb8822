"""Writing files that hold personal data or keys."""

import csv
import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

from station.errors import InputError
from station.support.language import tr


@contextmanager
def private_file(path: Path, mode: str = "wb", **options: Any) -> Iterator[IO[Any]]:
    """A file that only its owner can read. It takes the place of `path` when it is whole and on the disk."""
    partial = path.with_name(path.name + ".part")
    try:
        partial.unlink(missing_ok=True)
        with open(partial, mode, opener=_open_private, **options) as file:
            yield file
            file.flush()
            _sync(file.fileno())
        put_in_place(partial, path)
    except OSError as error:
        raise InputError(
            tr("Cannot write {path}: {cause}. Check the folder and the free space.", path=path, cause=error.strerror)
        ) from error
    finally:
        if partial.is_file():
            partial.unlink()


def put_in_place(finished: Path, path: Path) -> None:
    finished.replace(path)
    _sync_folder(path.parent)


def _sync(handle: int) -> None:
    """On macOS fsync leaves the data in the drive's cache. Not every file system there offers more."""
    if sys.platform == "darwin":
        import fcntl

        with suppress(OSError):
            fcntl.fcntl(handle, fcntl.F_FULLFSYNC)
            return
    os.fsync(handle)


def _open_private(path: str, flags: int) -> int:
    return os.open(path, flags | os.O_EXCL, 0o600)


def _sync_folder(folder: Path) -> None:
    """Without this, a power cut can undo a renaming. Windows cannot open a folder."""
    if os.name == "posix":
        handle = os.open(folder, os.O_RDONLY)
        try:
            _sync(handle)
        finally:
            os.close(handle)


def write_csv(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """For spreadsheets: the mark tells them the encoding, and an apostrophe keeps text from running as a formula."""
    with private_file(path, "w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(header)
        for row in rows:
            writer.writerow(
                f"'{cell}" if isinstance(cell, str) and cell.startswith(tuple("=+-@")) else cell for cell in row
            )
