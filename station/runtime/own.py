"""The station's own networks. Each is written once, in torch, and exported without its weights as an ONNX graph."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file

from station.errors import DamagedWeightsError
from station.runtime.network import Graph, Network
from station.support import assets
from station.support.arrays import Array

FOLDER = assets.RESOURCES / "graphs"


def read_weights(path: Path) -> dict[str, Array]:
    try:
        return load_file(path)
    except (OSError, SafetensorError) as error:
        raise DamagedWeightsError(path) from error


def own_network(name: str, weights: Path, architectures: Callable[[], Mapping[str, Any]]) -> Network:
    """`architectures` imports torch, so it is called only for CUDA."""
    return Network(partial(_session, name, weights), lambda: architectures()[name].loaded(weights))


def external_name(weight: str, shape: Sequence[int]) -> str:
    """What a graph calls the file of a weight. A weight of another shape is then not found."""
    return "-".join([weight, *map(str, shape)])


def _session(name: str, path: Path) -> Any:
    from onnxruntime.capi.onnxruntime_pybind11_state import Fail  # type: ignore[import-untyped]

    model = (FOLDER / f"{name}.onnx").read_bytes()
    named = {external_name(key, weight.shape): weight for key, weight in read_weights(path).items()}
    weights = {key: weight.astype(np.float32) for key, weight in named.items() if key.encode() in model}
    try:
        return Graph(model, weights).session()
    except Fail as error:
        raise DamagedWeightsError(path) from error
