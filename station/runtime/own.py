"""The station's own networks. Each is written once, in torch, and exported without its weights as an ONNX graph."""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file

from station.errors import DamagedWeightsError
from station.runtime.network import Network
from station.support import assets
from station.support.arrays import Array

FOLDER = assets.RESOURCES / "graphs"
# A graph names each weight as a part of this.
HOLDER = "network"


def read_weights(path: Path) -> dict[str, Array]:
    try:
        return load_file(path)
    except (OSError, SafetensorError) as error:
        raise DamagedWeightsError(path) from error


def own_network(name: str, weights: Path, architectures: Callable[[], Mapping[str, Any]]) -> Network:
    """`architectures` imports torch, so it is called only for CUDA."""
    return Network(partial(_with_weights, name, weights), lambda: architectures()[name].loaded(weights))


def _with_weights(name: str, path: Path) -> bytes:
    """The exported graph lists its weights as inputs, after the real ones."""
    import onnx

    model, weights = onnx.load(FOLDER / f"{name}.onnx"), read_weights(path)
    real = sum(not slot.name.startswith(f"{HOLDER}.") for slot in model.graph.input)
    for slot in model.graph.input[real:]:
        shape = tuple(side.dim_value for side in slot.type.tensor_type.shape.dim)
        weight = weights.get(slot.name.removeprefix(f"{HOLDER}."))
        if weight is None or weight.shape != shape:
            raise DamagedWeightsError(path)
        model.graph.initializer.append(onnx.numpy_helper.from_array(weight.astype(np.float32), slot.name))
    del model.graph.input[real:]
    return model.SerializeToString()
