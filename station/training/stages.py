"""One stage of training, with its loss and its error measured before and after."""

from collections.abc import Callable, Mapping
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from station.support.progress import Progress, silent
from station.training.loop import Random, fit

BATCH = 32
NETWORK_RATE = 2e-5
_MEASURED_BATCHES = 2


@dataclass(frozen=True)
class Stage:
    """Each pair is before and after: the loss on the same few training batches, the error on held-out data."""

    name: str
    steps: int
    loss: tuple[float, float]
    error: tuple[float, float]


def parameter_groups(rates: Mapping[nn.Module, float], nets: nn.Module | None = None) -> list[dict[str, Any]]:
    """The optimiser's groups. The networks, if they learn at all, do so slowly."""
    rates = {**rates, nets: NETWORK_RATE} if nets else rates
    return [{"params": list(module.parameters()), "lr": rate} for module, rate in rates.items()]


@dataclass(frozen=True)
class Trainer:
    """`effort` multiplies every stage's steps. A `cautious` trainer undoes a stage that raises the error."""

    checkpoints: Path
    effort: float = 1
    progress: Progress = silent
    cautious: bool = False

    def scaled(self, steps: float) -> int:
        return max(2, round(steps * self.effort))

    def run(
        self,
        name: str,
        model: nn.Module,
        loss: Callable[[Random, float], Tensor],
        error: Callable[[], float],
        *,
        steps: int,
        groups: list[dict[str, Any]],
        decay: float = 0,
        validations: int = 4,
    ) -> Stage:
        @torch.no_grad()
        def measured_loss() -> float:
            model.eval()
            return float(np.mean([float(loss(np.random.default_rng([n, 1]), 0)) for n in range(_MEASURED_BATCHES)]))

        first_loss, start = measured_loss(), deepcopy(model.state_dict())
        with torch.no_grad():
            first_error = error()
        checkpoint = self.checkpoints / f"{name}.ckpt"
        options: dict[str, Any] = {"groups": groups, "validations": validations, "progress": self.progress}
        least = fit(model, loss, error, checkpoint, steps=steps, rate=groups[0]["lr"], decay=decay, **options)
        if self.cautious and least > first_error:
            model.load_state_dict(start)
            least = first_error
        return Stage(name, steps, (first_loss, measured_loss()), (first_error, least))
