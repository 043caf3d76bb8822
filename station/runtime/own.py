"""The station's own networks. Each is written once, in torch, and exported without its weights as an ONNX graph."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import numpy as np
import onnx
from onnx import numpy_helper
from safetensors import SafetensorError
from safetensors.numpy import load_file

from station.domain.traits import Trait
from station.errors import DamagedWeightsError
from station.runtime.network import Network
from station.support import assets
from station.support.arrays import Array

FOLDER = assets.RESOURCES / "graphs"
# A graph names each weight as a part of this.
HOLDER = "network"


@dataclass(frozen=True)
class Graph:
    """A method of a torch module. `inputs` are shapes past the batch axis; a negative side may vary."""

    module: str
    method: str
    inputs: tuple[tuple[int, ...], ...]
    leading: tuple[object, ...] = ()

    def new_module(self) -> Any:
        return resolve_name(f"station.{self.module}")()

    def function(self, module: object) -> Callable[..., Any]:
        return partial(getattr(module, self.method), *self.leading)


GRAPHS = {
    "iris-segmenter": Graph("pipeline.iris.segmenter_net:SegmenterNet", "chances", ((1, -128, -160),)),
    "iris-cnn": Graph("pipeline.iris.iris_cnn:IrisCNN", "embed", ((3, 32, 256),)),
    "face-proposer": Graph("pipeline.face.detector_net:DetectorNet", "propose", ((-72, -96, 3),)),
    "face-refiner": Graph("pipeline.face.detector_net:DetectorNet", "refine", ((64, 64, 3),)),
    "face-inspector": Graph("pipeline.face.inspector_net:InspectorNet", "chances", ((112, 112, 3),)),
    "face-cnn": Graph("pipeline.face.face_cnn:FaceCNN", "embed", ((112, 112, 3),)),
    **{
        f"hashing-{trait}": Graph(
            "mdhnd.hashing:HashingLayers", "forward", ((128 if trait is Trait.FACE else 1024,),), (trait,)
        )
        for trait in Trait
    },
    "decoder": Graph("mdhnd.decoder:AdaptiveDecoder", "propagate", ((511,), (135, 511))),
}


def read_weights(path: Path) -> dict[str, Array]:
    try:
        return load_file(path)
    except (OSError, SafetensorError) as error:
        raise DamagedWeightsError(path) from error


def own_network(name: str, weights: Path) -> Network:
    def function() -> Callable[..., Any]:
        from station.runtime import networks

        return GRAPHS[name].function(networks.load(GRAPHS[name].new_module(), weights))

    return Network(partial(_with_weights, name, weights), function)


def _with_weights(name: str, path: Path) -> onnx.ModelProto:
    """The exported graph lists its weights as inputs, after the real ones."""
    model, weights, real = onnx.load(FOLDER / f"{name}.onnx"), read_weights(path), len(GRAPHS[name].inputs)
    for slot in model.graph.input[real:]:
        shape = tuple(side.dim_value for side in slot.type.tensor_type.shape.dim)
        weight = weights.get(slot.name.removeprefix(f"{HOLDER}."))
        if weight is None or weight.shape != shape:
            raise DamagedWeightsError(path)
        model.graph.initializer.append(numpy_helper.from_array(weight.astype(np.float32), slot.name))
    del model.graph.input[real:]
    return model
