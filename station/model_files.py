"""Finding, fetching and fingerprinting weight files. Nothing here imports torch."""

import hashlib
import threading
from concurrent.futures import Future
from dataclasses import dataclass
from pathlib import Path

from station import assets
from station.errors import InputError, ModelError

PACKS = ("opencv", "builtin")
SHARED = ("iris-segmenter.safetensors", "iris-cnn.safetensors", "hashing.safetensors", "decoder.safetensors")
BUILTIN = ("face-detector.safetensors", "face-cnn.safetensors")
CALIBRATION = "calibration-{pack}.json"
# How long a new gallery waits for the opencv pack before it takes the builtin one.
PATIENCE_SECONDS = 6


@dataclass(frozen=True)
class Published:
    repository: str
    name: str
    sha256: str


YUNET = Published(
    "opencv/face_detection_yunet",
    "face_detection_yunet_2023mar_int8bq.onnx",
    "49f000ec501fef24739071fc7e68267d32209045b6822c0c72dce1da25726f10",
)
SFACE = Published(
    "opencv/face_recognition_sface",
    "face_recognition_sface_2021dec_int8bq.onnx",
    "fb143eea07838aa532d1c95df5f69899974ea0140e1fba05e94204be13ed74ee",
)


def sha256(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise ModelError(f"Cannot read {path}: {error.strerror}. Restore the file or reinstall.") from error


class ModelFiles:
    """The shipped files, each replaced by the file of the same name in `folder` if there is one."""

    def __init__(self, folder: Path | str | None = None) -> None:
        self.folder = Path(folder) if folder else assets.MODELS
        if not self.folder.is_dir():
            raise InputError(f"The models folder {folder} does not exist. Check --models or STATION_MODELS.")

    def path(self, name: str) -> Path:
        return self.folder / name if (self.folder / name).exists() else assets.MODELS / name

    def published(self, file: Published, download: bool = True) -> Path:
        """The file from the folder, the hub's cache or the hub, checked against its digest."""
        path = self.folder / file.name
        if not path.exists():
            path = _from_hub(file, download)
        if sha256(path) != file.sha256:
            raise ModelError(f"{path} is not the published file: its SHA-256 differs. Delete it and fetch it again.")
        return path

    def fetch(self, pack: str, download: bool = True) -> None:
        """Make sure of the files that a pack needs beyond the shipped ones."""
        for file in (YUNET, SFACE) if pack == "opencv" else ():
            self.published(file, download)

    def at_hand(self, pack: str) -> bool:
        """Whether a pack can be used without the network."""
        try:
            self.fetch(pack, download=False)
        except ModelError:
            return False
        return True

    def default_pack(self) -> str:
        """`opencv` if it can be had within a few seconds, else `builtin`. A wrong file is an error, not an absence."""
        outcome: Future[str] = Future()

        def fetch() -> None:
            try:
                self.fetch("opencv")
                outcome.set_result("opencv")
            except _Unreachable:
                outcome.set_result("builtin")
            except ModelError as error:
                outcome.set_exception(error)

        # A daemon thread, so that a network that never answers cannot keep the program from ending.
        threading.Thread(target=fetch, name="fetch-pack", daemon=True).start()
        try:
            return outcome.result(PATIENCE_SECONDS)
        except TimeoutError:
            return "builtin"

    def digest(self, pack: str) -> str:
        """One digest of all the weights that a pack's templates depend on."""
        parts = [sha256(self.path(name)) for name in (SHARED + BUILTIN if pack == "builtin" else SHARED)]
        parts += [YUNET.sha256, SFACE.sha256] if pack == "opencv" else []
        return hashlib.sha256(" ".join(parts).encode()).hexdigest()


class _Unreachable(ModelError):
    pass


def _from_hub(file: Published, download: bool) -> Path:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    if isinstance(cached := try_to_load_from_cache(file.repository, file.name), str):
        return Path(cached)
    try:
        return Path(hf_hub_download(file.repository, file.name, local_files_only=not download))
    except Exception as error:  # The hub's client raises its HTTP library's errors as well as its own.
        raise _Unreachable(
            f"Cannot fetch {file.name} from huggingface.co/{file.repository}. Connect to the network, put the file "
            "in the --models folder, or run: station models use builtin"
        ) from error
