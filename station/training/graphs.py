"""Exports the ONNX graphs through which the CPU runs the torch modules. Run this after changing a module's code."""

import io
import warnings

import onnx
import torch
from torch import nn

from station.mdhnd import architectures as mdhnd
from station.pipeline import architectures as pipeline
from station.runtime.networks import Architecture
from station.runtime.own import FOLDER, external_name

GRAPHS = pipeline.ARCHITECTURES | mdhnd.ARCHITECTURES
# The exporter names each weight as a part of this.
_HOLDER = "network"


def exported(graph: Architecture) -> onnx.ModelProto:
    network = graph.module()
    # The exporter would merge weights that are equal.
    for weight in network.state_dict().values():
        if weight.is_floating_point():
            weight.uniform_(0.5, 1)
    module = nn.ModuleDict({_HOLDER: network}).eval()
    module.forward = graph.function(network)
    examples = tuple(torch.rand(2, *map(abs, shape)) for shape in graph.inputs)
    varying = {
        f"input{number}": {axis: f"side{axis}" for axis, side in enumerate((-1, *shape)) if side < 0}
        for number, shape in enumerate(graph.inputs)
    }
    # The tracing exporter, since the newer one folds the weights into the graph.
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            module,
            examples,
            buffer := io.BytesIO(),  # type: ignore[arg-type]
            dynamo=False,
            export_params=False,
            do_constant_folding=False,
            input_names=list(varying),
            dynamic_axes=varying,
        )
    model = onnx.load_from_string(buffer.getvalue())
    for output in model.graph.output:
        output.type.tensor_type.ClearField("shape")
    # The weights are listed as inputs, after the real ones.
    for slot in model.graph.input[len(examples) :]:
        shape = [side.dim_value for side in slot.type.tensor_type.shape.dim]
        weight = model.graph.initializer.add(name=slot.name, data_type=onnx.TensorProto.FLOAT, dims=shape)
        weight.data_location = onnx.TensorProto.EXTERNAL
        weight.external_data.add(key="location", value=external_name(slot.name.removeprefix(f"{_HOLDER}."), shape))
    del model.graph.input[len(examples) :]
    return model


if __name__ == "__main__":
    for name, graph in GRAPHS.items():
        (FOLDER / f"{name}.onnx").write_bytes(exported(graph).SerializeToString())
