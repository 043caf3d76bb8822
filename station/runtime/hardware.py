"""Whether the networks run on CUDA or on the CPU."""

import logging
import shutil
from functools import cache

from station.support.language import tr

log = logging.getLogger("station")


class Accelerator:
    """One serves the whole program, so that after a failure no network tries CUDA again."""

    def __init__(self, cuda: str | None = None) -> None:
        self.cuda, self.failure = cuda, ""

    def give_up(self, error: Exception) -> None:
        if self.cuda:
            cause = str(error).partition("\n")[0]
            self.cuda, self.failure = None, tr("The GPU failed, so the CPU takes over: {cause}", cause=cause)
            log.warning("%s", self.failure)

    def __str__(self) -> str:
        return f"CUDA: {self.cuda}" if self.cuda else self.failure or "CPU"


@cache
def device() -> Accelerator:
    # torch takes seconds to import, so it is asked only where NVIDIA's driver is installed.
    if not shutil.which("nvidia-smi"):
        return Accelerator()
    import torch

    found = Accelerator("starting" if torch.cuda.is_available() else None)
    # Thresholds were measured in full precision.
    torch.backends.cudnn.conv.fp32_precision = "ieee"  # type: ignore[attr-defined]
    try:
        found.cuda = found.cuda and torch.cuda.get_device_name()
    except RuntimeError as error:
        found.give_up(error)
    return found
