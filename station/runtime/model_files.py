"""Finding, fetching and fingerprinting weight files. Nothing here imports torch."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import platformdirs

from station.errors import InputError, ModelError
from station.runtime import hub
from station.runtime.hub import Published, UnreachableError
from station.support import assets
from station.support.arguments import as_path
from station.support.files import private_file
from station.support.language import tr
from station.support.progress import Progress, silent

SHARED = tuple(
    f"{name}.safetensors"
    for name in ("face-detector", "face-inspector", "iris-segmenter", "iris-cnn", "hashing", "decoder")
)
BUILTIN = ("face-cnn.safetensors",)
RUINS = "calibration-ruins-{pack}.json"
CALIBRATION = "calibration-{pack}.json"
# How long a new gallery waits for the hub's first answer before it takes the builtin pack.
PATIENCE_SECONDS = 6

YUNET = Published(
    "opencv/face_detection_yunet",
    "3cc26e7f1014a5ee5d74a42acee58bafc9d0a310",
    "face_detection_yunet_2023mar_int8bq.onnx",
    "49f000ec501fef24739071fc7e68267d32209045b6822c0c72dce1da25726f10",
    122_489,
)
SFACE = Published(
    "opencv/face_recognition_sface",
    "3d7082438a6e4551e840c9b2bb60b71e8da4b524",
    "face_recognition_sface_2021dec_int8bq.onnx",
    "fb143eea07838aa532d1c95df5f69899974ea0140e1fba05e94204be13ed74ee",
    10_667_852,
)


def installed_folder() -> Path:
    return platformdirs.user_data_path("station", appauthor=False) / "models"


def install(pack: str, folder: Path | str) -> None:
    """Copy a pack's published files to where every later run finds them."""
    sources = {file: as_path(folder) / file.name for file in _published_of(pack)}
    if not sources:
        raise InputError(tr("The {pack} pack comes with the station, and needs no folder.", pack=pack))
    if missing := [file.name for file, path in sources.items() if not path.is_file()]:
        raise InputError(
            tr("{path} lacks {names}. Choose the folder that has the pack.", path=folder, names=" and ".join(missing))
        )
    for file, path in sources.items():
        _check(file, path)
    installed_folder().mkdir(parents=True, exist_ok=True)
    for file, path in sources.items():
        with private_file(installed_folder() / file.name) as copy:
            copy.write(path.read_bytes())


@contextmanager
def calibration_in(path: Path) -> Iterator[Any]:
    """The contents of a calibration file. A failure to read them, or to make use of them, is a ModelError."""
    try:
        yield json.loads(path.read_bytes())
    except (OSError, ValueError, TypeError, KeyError) as error:
        raise ModelError(f"The calibration in {path} is missing or damaged. Restore it or reinstall.") from error


def sha256(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise ModelError(f"Cannot read {path}: {error.strerror}. Restore the file or reinstall.") from error


class ModelFiles:
    """The shipped files, each replaced by the file of the same name in `folder` if there is one."""

    def __init__(self, folder: Path | str | None = None) -> None:
        self.folder = assets.MODELS if folder is None or folder == "" else as_path(folder)
        # Why `default_pack` had to take the builtin one.
        self.fetch_failure = ""
        if not self.folder.is_dir():
            raise InputError(f"The models folder {folder} does not exist. Check how the station is started (--models).")

    def path(self, name: str) -> Path:
        return self.folder / name if (self.folder / name).exists() else assets.MODELS / name

    def published(self, file: Published, progress: Progress = silent, patience: float | None = None) -> Path:
        """The file from this computer or else the hub, checked against its digest."""
        return _check(file, self._local(file) or hub.download(file, progress, patience))

    def _local(self, file: Published) -> Path | None:
        places = (folder / file.name for folder in (self.folder, installed_folder()))
        return next(filter(Path.exists, places), None) or hub.cached(file)

    def fetch(self, pack: str, progress: Progress = silent, patience: float | None = None) -> None:
        """Make sure of the files that a pack needs beyond the shipped ones."""
        for file in _published_of(pack):
            self.published(file, progress, patience)

    def at_hand(self, pack: str) -> bool:
        """Whether a pack can be used without the network."""
        return all((path := self._local(file)) and sha256(path) == file.sha256 for file in _published_of(pack))

    def default_pack(self, progress: Progress = silent) -> str:
        """`opencv` if it can be had, else `builtin`. A wrong file is an error, not an absence."""
        try:
            self.fetch("opencv", progress, PATIENCE_SECONDS)
        except UnreachableError as error:
            self.fetch_failure = error.cause
            return "builtin"
        return "opencv"

    def digest(self, pack: str) -> str:
        """One digest of all the weights that a pack's templates depend on."""
        parts = [sha256(self.path(name)) for name in (SHARED + BUILTIN if pack == "builtin" else SHARED)]
        parts.append(sha256(self.path(RUINS.format(pack=pack))))
        parts += [YUNET.sha256, SFACE.sha256] if pack == "opencv" else []
        return hashlib.sha256(" ".join(parts).encode()).hexdigest()

    def fingerprint(self, pack: str, weights: str | None = None) -> str:
        """One digest of all that a decision depends on. `weights` spares working out `digest` again."""
        calibration = sha256(self.path(CALIBRATION.format(pack=pack)))
        return hashlib.sha256(f"{weights or self.digest(pack)} {calibration}".encode()).hexdigest()


def _published_of(pack: str) -> tuple[Published, ...]:
    return (YUNET, SFACE) if pack == "opencv" else ()


def _check(file: Published, path: Path) -> Path:
    if sha256(path) != file.sha256:
        raise ModelError(f"{path} is not the published file: its SHA-256 differs. Delete it and fetch it again.")
    return path
