"""A folder into which a scanner's own program saves its pictures."""

import hashlib
import os
import re
import time
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from station.capture.columns import KINDS
from station.capture.images import is_image, read_image, traits_in
from station.capture.stills import Shot, Show
from station.domain.traits import Trait
from station.errors import CaptureError, InputError
from station.support.language import tr

# A file is read once it has stayed the same for so long, and is called damaged if it cannot be read for so long.
SETTLING_SECONDS = 0.5
DAMAGED_SECONDS = 3.0
MAX_FILES = 10_000


class _Version(NamedTuple):
    """It changes with every write, and not with the file's name."""

    size: int
    written: float


@dataclass
class _Arrivals:
    """Of one visit. `earlier` was there at its start.

    An `unfinished` file was written so shortly before that whatever it settles into is the last visitor's.
    """

    earlier: set[_Version]
    unfinished: set[Path]
    first_seen: dict[tuple[Path, _Version], float] = field(default_factory=dict)
    done: set[tuple[Path, _Version]] = field(default_factory=set)


class WatchedFolder:
    """Gives each picture that arrives during a visit, once. It changes and deletes nothing."""

    captures_unasked = True

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._arrivals: _Arrivals | None = None
        self._used: set[bytes] = set()

    def check(self) -> None:
        self._files()

    def begin(self) -> None:
        self._arrivals = None
        # The next capture meets the same fault, and reports it.
        with suppress(CaptureError):
            self._arrivals = self._starting_now()

    def capture(self, trait: Trait | None, show: Show) -> None:
        if (arrivals := self._arrivals) is None:
            arrivals = self._arrivals = self._starting_now()
        now, damaged = time.monotonic(), None
        for path, version in sorted(self._files().items(), key=lambda file: file[1].written):
            overlaps = path in arrivals.unfinished
            if (version in arrivals.earlier and not overlaps) or (path, version) in arrivals.done:
                continue
            unchanged = now - arrivals.first_seen.setdefault((path, version), now)
            if unchanged < SETTLING_SECONDS:
                continue
            try:
                shots = _shots(path) if is_image(path) else []
            except InputError as error:
                if unchanged < DAMAGED_SECONDS:
                    continue
                shots, damaged = [], damaged if overlaps else error
            arrivals.done.add((path, version))
            arrivals.unfinished.discard(path)
            self._show_once([] if overlaps else shots, show)
        if damaged:
            raise damaged

    def _show_once(self, shots: list[Shot], show: Show) -> None:
        for shot in shots:
            if (digest := hashlib.sha256(shot.pixels.data).digest()) not in self._used:
                self._used.add(digest)
                show(shot)

    def _starting_now(self) -> _Arrivals:
        files, now = self._files(), time.time()
        unfinished = {path for path, version in files.items() if abs(now - version.written) < DAMAGED_SECONDS}
        return _Arrivals(set(files.values()), unfinished)

    def _files(self) -> dict[Path, _Version]:
        """Also those of its subfolders, without hidden ones. A listing with a gap would make old files seem new."""
        files, folders, count = {}, [self._folder], 0
        try:
            while folders:
                with os.scandir(folders.pop()) as entries:
                    for entry in entries:
                        if (count := count + 1) > MAX_FILES:
                            raise CaptureError(
                                tr("{path} holds over {most:,} files. Clear it.", path=self._folder, most=MAX_FILES)
                            )
                        if entry.name.startswith("."):
                            continue
                        if entry.is_dir(follow_symlinks=False):
                            folders.append(Path(entry))
                        elif entry.is_file(follow_symlinks=False):
                            # Not the entry's own figures, which Windows leaves stale while a file is open.
                            with suppress(FileNotFoundError):
                                status = Path(entry).stat()
                                files[Path(entry)] = _Version(status.st_size, status.st_mtime)
        except OSError as error:
            message = tr(
                "Cannot watch {path}: {cause}. Check the folder, or choose another.",
                path=self._folder,
                cause=error.strerror,
            )
            raise CaptureError(message) from error
        return files


def _shots(path: Path) -> list[Shot]:
    """A record says what it shows. Otherwise a word of the file's name may."""
    if held := traits_in(path):
        return [Shot(pixels, trait) for trait, pixels in held.items()]
    kinds = {KINDS.get(word) for word in re.findall("[a-z]+", path.stem.lower())}
    named = [trait for trait in Trait if trait in kinds]
    shows = named[0] if len(named) == 1 else None
    return [Shot(read_image(path, shows), shows)]
