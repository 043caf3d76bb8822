"""Fetching published files from the model hub, with progress and with the cause of a failure."""

import queue
import threading
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from station.errors import ModelError
from station.support.language import tr
from station.support.progress import Progress

_STEPS = 100
_LONGEST_TIMEOUT_SECONDS = 86_400


@dataclass(frozen=True)
class Published:
    repository: str
    revision: str
    name: str
    sha256: str
    size: int


class UnreachableError(ModelError):
    def __init__(self, file: Published, cause: str) -> None:
        super().__init__(
            f"Cannot fetch {file.name} from huggingface.co/{file.repository}: {cause}. Try again, load the pack from "
            "a folder, or use the builtin pack (`station models use opencv --from DIR`, `station models use builtin`)."
        )
        self.cause = cause


def cached(file: Published) -> Path | None:
    """From the hub client's cache, whether it was fetched by its revision or as the latest."""
    from huggingface_hub import try_to_load_from_cache

    found = (try_to_load_from_cache(file.repository, file.name, revision=one) for one in (file.revision, None))
    return next((Path(path) for path in found if isinstance(path, str)), None)


def download(file: Published, progress: Progress, patience: float | None) -> Path:
    """`patience` limits the seconds until the hub first answers. A slow line may then take its time."""
    news = queue.Queue[int | Path | Exception]()
    # A daemon thread, so that a network that never answers cannot keep the program from ending.
    threading.Thread(target=_download, args=(file, news), name="fetch-pack", daemon=True).start()
    try:
        latest = news.get(timeout=patience)
    except queue.Empty:
        raise UnreachableError(file, f"no answer within {patience:g} seconds") from None
    for step in progress(range(_STEPS), tr("Fetching the face pack")):
        while isinstance(latest, int) and latest * _STEPS <= step * file.size:
            latest = news.get()
    while isinstance(latest, int):
        latest = news.get()
    if isinstance(latest, Exception):
        raise UnreachableError(file, _cause(latest)) from latest
    return latest


def _download(file: Published, news: queue.Queue[int | Path | Exception]) -> None:
    """Sends the bytes so far, from the hub's first answer on, and at last the file or the error."""
    from huggingface_hub import constants, hf_hub_download
    from huggingface_hub.utils.tqdm import tqdm

    # Some set this to years for a slow mirror, which overflows the timer of the client's HTTP library.
    constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, _LONGEST_TIMEOUT_SECONDS)

    class Reporter(tqdm):
        def __init__(self, **options: Any) -> None:
            super().__init__(**options | {"disable": True})  # type: ignore[no-untyped-call]
            self._done = options.get("initial", 0)
            news.put(0)

        def update(self, n: float | None = 1) -> None:
            self._done += n or 0
            news.put(int(self._done))

    try:
        news.put(Path(hf_hub_download(file.repository, file.name, revision=file.revision, tqdm_class=Reporter)))
    except Exception as error:  # The hub's client raises its HTTP library's errors as well as its own.
        news.put(error)


def _cause(error: BaseException) -> str:
    """The client wraps the first error in general advice."""
    if status := getattr(getattr(error, "response", None), "status_code", None):
        return f"the hub answered with status {status}"
    if error.__cause__:
        return _cause(error.__cause__)
    words = getattr(error, "strerror", None) or str(error).strip() or type(error).__name__
    return words.splitlines()[0].rstrip(".")
