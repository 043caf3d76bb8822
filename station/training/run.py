"""One run of `station train`: its people, and the parts that it has finished."""

import json
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from safetensors.torch import load_file
from torch import nn

from station.papers.mdhnd.network import TraitNetworks
from station.runtime import networks
from station.runtime.model_files import ModelFiles
from station.support import assets
from station.training.cohort import Cohort
from station.training.stages import Trainer

JOURNAL = "training.json"
Notes = dict[str, Any]


@dataclass(frozen=True)
class Run:
    """Training starts from `base` and writes to `models`. `cohorts` are for step 1, steps 2 and 3, and validation."""

    base: ModelFiles
    models: Path
    cohorts: tuple[Cohort, Cohort, Cohort]
    trainer: Trainer
    networks: bool
    announce: Callable[[str, Notes], None]

    @property
    def journal(self) -> dict[str, Notes]:
        path = self.models / JOURNAL
        return json.loads(path.read_bytes()) if path.exists() else {}

    def part(self, name: str, make: Callable[[], Notes]) -> Notes:
        """Make a part, unless this run has it already."""
        if name not in (journal := self.journal):
            journal[name] = make()
            partial = self.models / f"{JOURNAL}.partial"
            partial.write_text(json.dumps(journal, indent=1) + "\n", encoding="utf-8")
            partial.replace(self.models / JOURNAL)
            shutil.rmtree(self.trainer.checkpoints, ignore_errors=True)
            self.announce(name, journal[name])
        return journal[name]

    def save(self, network: nn.Module, name: str) -> None:
        networks.save(network, self.models / f"{name}.safetensors")

    def restored[Network: nn.Module](self, network: Network, name: str) -> Network:
        return _learnable(network, self.models / f"{name}.safetensors")

    def from_base[Network: nn.Module](self, network: Network, name: str) -> Network:
        return _learnable(network, self.base.path(f"{name}.safetensors"))

    def base_networks(self) -> TraitNetworks:
        nets = TraitNetworks()
        nets.face, nets.iris = self.from_base(nets.face, "face-cnn"), self.from_base(nets.iris, "iris-cnn")
        return nets.eval()

    def inherit(self) -> None:
        """Copy the files that training starts from, unless they are the shipped ones, so the result stands alone."""
        for path in () if self.base.folder == assets.MODELS else self.base.folder.iterdir():
            if path.suffix in (".safetensors", ".onnx") or path.name.startswith("calibration-"):
                shutil.copyfile(path, self.models / path.name)


def _learnable[Network: nn.Module](network: Network, path: Path) -> Network:
    network.load_state_dict(load_file(path))
    return networks.placed(network).eval()
