"""Whether the networks run on CUDA or on the CPU, and why a GPU goes unused."""

import logging
import os
import runpy
import shutil
import warnings
from collections.abc import Callable
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from station.errors import StationError
from station.support.language import tr

log = logging.getLogger("station")
_BUILDS = "pytorch.org/get-started/locally"


class Accelerator:
    """One serves the whole program, so that after a failure no network tries CUDA again.

    `cuda` names the GPU in use. `failure` says why one that seems to be there is not, and what to do about it.
    """

    def __init__(self, cuda: str | None = None, failure: str = "") -> None:
        self.cuda, self.failure = cuda, failure

    def attempt[Result](self, work: Callable[[], Result]) -> Result:
        """If the GPU fails during `work`, it is given up, and the work is done again on the CPU."""
        if self.cuda:
            try:
                return work()
            except StationError:
                raise
            except Exception as error:  # torch and the driver raise errors of many kinds.
                self._give_up(error)
        return work()

    def _give_up(self, error: Exception) -> None:
        if self.cuda:
            self.cuda = None
            self.failure = tr("The GPU failed, so the CPU takes over: {cause}", cause=_first_line(error))
            if "no kernel image" in self.failure:
                self.failure += tr(". Install a build of torch that knows this card, from {page}.", page=_BUILDS)
            log.warning("%s", self.failure)

    def __str__(self) -> str:
        return f"CUDA: {self.cuda}" if self.cuda else self.failure or "CPU"


@cache
def device() -> Accelerator:
    if not shutil.which("nvidia-smi") or os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1"):
        return Accelerator()
    try:
        return _through_torch()
    except Exception as error:  # A broken torch fails in any way, and the CPU needs none of it.
        return _unused(
            tr("torch does not start ({cause}). Install it again, from {page}.", cause=_first_line(error), page=_BUILDS)
        )


def _through_torch() -> Accelerator:
    if not (release := _cuda_release()):
        return _unused(
            tr(
                "this torch is built for the CPU only, as PyPI's is on Windows. "
                "Install the CUDA build of the same release, from {page}.",
                page=_BUILDS,
            )
        )
    import torch

    # torch gives its reason only as a warning.
    with warnings.catch_warnings(record=True, action="always") as said:
        available = torch.cuda.is_available()
    if available:
        # Thresholds were measured in full precision.
        torch.backends.cudnn.conv.fp32_precision = "ieee"  # type: ignore[attr-defined]
        return Accelerator(torch.cuda.get_device_name())
    if any("too old" in str(warning.message) for warning in said or ()):
        return _unused(
            tr(
                "NVIDIA's driver is too old for CUDA {release}. "
                "Update the driver, or install a torch for an older CUDA, from {page}.",
                release=release,
                page=_BUILDS,
            )
        )
    return _unused(tr("torch finds no device. Check that nvidia-smi lists one, and else install the driver again."))


def _cuda_release() -> str | None:
    """That for which torch was built. It is read from torch's files, since importing torch takes seconds."""
    found = find_spec("torch")
    if not (found and found.origin):
        raise ModuleNotFoundError("it is not installed")
    return runpy.run_path(str(Path(found.origin).with_name("version.py")))["cuda"]


def _unused(why: str) -> Accelerator:
    return Accelerator(None, tr("CPU. The GPU is unused, because {why}", why=why))


def _first_line(error: Exception) -> str:
    return str(error).partition("\n")[0] or type(error).__name__
