"""The one training loop: schedule, validation, checkpoints and resumption."""

import logging
import math
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from station.runtime import networks
from station.support.arrays import Array
from station.support.progress import Progress, silent

log = logging.getLogger("station.training")
Random = np.random.Generator
CHECKPOINT_SECONDS = 60


@dataclass(frozen=True)
class RecipeFolders:
    """Where a recipe finds the lists, keeps caches and checkpoints, and writes weights.

    `without` names an iris sensor that the Iris-CNN and the hashing layers must not see.
    """

    data: Path
    work: Path
    models: Path
    without: str = ""

    def cached(self, name: str, make: Callable[[], dict[str, Array]]) -> dict[str, Array]:
        """Arrays that are slow to make. They derive from people's images, so they stay in the work folder."""
        path = self.work / f"{name}.npz"
        if not path.exists():
            self.work.mkdir(parents=True, exist_ok=True)
            partial = path.with_suffix(".partial.npz")
            np.savez(partial, allow_pickle=False, **make())
            partial.replace(path)
        with np.load(path) as arrays:
            return dict(arrays)


def low_precision() -> torch.autocast:
    """bfloat16 for a forward pass, where the hardware has it. It nearly doubles the rate of training."""
    kind = networks.device().type
    native = torch.cuda.is_bf16_supported(False) if kind == "cuda" else torch.cpu.get_capabilities().get("avx512_bf16")
    return torch.autocast(kind, torch.bfloat16, enabled=bool(native))


def fit(
    model: nn.Module,
    loss: Callable[[Random, float], Tensor],
    error: Callable[[], float],
    checkpoint: Path,
    *,
    steps: int,
    rate: float,
    decay: float = 0.02,
    groups: Iterable[dict[str, Any]] | None = None,
    validations: int = 10,
    progress: Progress = silent,
) -> float:
    """Train with AdamW and leave `model` at the weights with the lowest validation `error`, which is returned.

    `loss` gets a generator seeded by the step, so a resumed run draws the same batches, and the share of steps done.
    """
    optimiser = torch.optim.AdamW(groups or model.parameters(), lr=rate, weight_decay=decay, fused=True)
    rates = [group["lr"] for group in optimiser.param_groups]
    state = _State.resumed(checkpoint, model, optimiser)
    losses: list[float] = []
    saved = time.monotonic()
    for _ in progress(range(state.step, steps), checkpoint.stem):
        done = state.step / steps
        for group, peak in zip(optimiser.param_groups, rates, strict=True):
            group["lr"] = peak * min(1, (state.step + 1) / (0.04 * steps)) * (1 + math.cos(math.pi * done)) / 2
        torch.manual_seed(state.step)
        model.train()
        value = loss(np.random.default_rng(state.step), done)
        optimiser.zero_grad()
        value.backward()
        nn.utils.clip_grad_norm_(model.parameters(), 5)
        optimiser.step()
        losses.append(value.item())
        state.step += 1
        if state.step % max(1, steps // validations) == 0 or state.step == steps:
            with torch.no_grad():
                model.eval()
                current = error()
            log.info("%s %d/%d: loss %.4f, error %.5f", checkpoint.stem, state.step, steps, np.mean(losses), current)
            losses.clear()
            if current <= state.best_error:
                state.best_error = current
                state.best = {name: weight.clone() for name, weight in model.state_dict().items()}
        if time.monotonic() - saved > CHECKPOINT_SECONDS or state.step == steps:
            state.save(checkpoint, model, optimiser)
            saved = time.monotonic()
    model.load_state_dict(state.best)
    model.eval()
    return state.best_error


@dataclass
class _State:
    step: int
    best_error: float
    best: dict[str, Tensor]

    def save(self, path: Path, model: nn.Module, optimiser: torch.optim.Optimizer) -> None:
        state = {"step": torch.tensor(self.step), "error": torch.tensor(self.best_error, dtype=torch.float64)}
        state |= {f"model/{name}": value for name, value in model.state_dict().items()}
        state |= {f"best/{name}": value for name, value in self.best.items()}
        for index, moments in optimiser.state_dict()["state"].items():
            state |= {f"moment{index}/{name}": value for name, value in moments.items()}
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = path.with_suffix(".partial")
        save_file({name: value.cpu().contiguous() for name, value in state.items()}, partial)
        partial.replace(path)

    @classmethod
    def resumed(cls, path: Path, model: nn.Module, optimiser: torch.optim.Optimizer) -> _State:
        if not path.exists():
            return cls(0, math.inf, {})
        state = load_file(path, device=str(networks.device()))

        def part(prefix: str) -> dict[str, Tensor]:
            return {name.partition("/")[2]: value for name, value in state.items() if name.startswith(prefix + "/")}

        model.load_state_dict(part("model"))
        parameters = [parameter for group in optimiser.param_groups for parameter in group["params"]]
        for index, parameter in enumerate(parameters):
            for name, value in part(f"moment{index}").items():
                # The fused optimiser needs each moment in its parameter's memory order, which the file does not keep.
                optimiser.state[parameter][name] = value if name == "step" else torch.empty_like(parameter).copy_(value)
        log.info("%s resumes at step %d", path.stem, state["step"])
        return cls(int(state["step"]), float(state["error"]), part("best"))
