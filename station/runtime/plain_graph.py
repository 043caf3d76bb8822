"""A published ONNX file, whose weights are blocks of 8-bit numbers, as a graph that either device runs fast."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import onnx
from onnx import NodeProto, helper, numpy_helper

from station.support.arrays import Array


def plain_graph(path: Path) -> onnx.ModelProto:
    """The same computation with weights in floats, one input of any batch and size, and layers that run fast."""
    model = onnx.load(path)
    values = {item.name: numpy_helper.to_array(item) for item in model.graph.initializer}
    nodes: list[NodeProto] = []
    for node in model.graph.node:
        given = [values[name] for name in node.input if name in values]
        match node.op_type:
            case "DequantizeLinear":
                blocks = given[0].astype(np.float32).reshape(*given[1].shape, -1)
                blocks -= given[2][..., None]
                blocks *= given[1][..., None]
                # Dead channels hold denormal numbers, on which some processors are many times slower.
                blocks[np.abs(given[1]) < 1e-15] = 0
                values[node.output[0]] = blocks.reshape(given[0].shape)
            case "Reshape" if len(given) == 2:
                values[node.output[0]] = given[0].reshape(given[1])
            case "Reshape":
                values[node.input[1]] = np.array([0, *given[0][1:]])
                nodes.append(node)
            case "PRelu":
                nodes += _as_convolutions(node, given[0], values)
            case "Dropout":
                nodes.append(helper.make_node("Identity", node.input[:1], node.output[:1]))
            case other if other != "Constant":
                nodes.append(node)
    used = {name for node in nodes for name in node.input}
    inputs, outputs = (
        [helper.make_tensor_value_info(slot.name, onnx.TensorProto.FLOAT, shape) for slot in slots]
        for slots, shape in ((model.graph.input[:1], (None, 3, None, None)), (model.graph.output, None))
    )
    plain = onnx.ModelProto(ir_version=model.ir_version, opset_import=model.opset_import)
    plain.graph.CopyFrom(helper.make_graph(nodes, path.stem, inputs, outputs))
    for name in sorted(used & values.keys()):
        plain.graph.initializer.append(numpy_helper.from_array(values[name], name))
    return plain


def _as_convolutions(prelu: NodeProto, slopes: Array, values: dict[str, Array]) -> Iterator[NodeProto]:
    """PReLU(x) is x + (1 − slope)·ReLU(−x). ONNX Runtime's own PRelu takes longer than all of SFace's convolutions."""
    source, name = prelu.input[0], prelu.output[0]
    values[f"{name}/minus"], values[f"{name}/gain"] = -np.ones_like(slopes)[..., None], 1 - slopes[..., None]
    options = {"group": len(slopes), "kernel_shape": (1, 1), "strides": (1, 1), "pads": (0, 0, 0, 0)}
    yield helper.make_node("Conv", [source, f"{name}/minus"], [f"{name}/negated"], **options)  # type: ignore[arg-type]
    yield helper.make_node("Relu", [f"{name}/negated"], [f"{name}/below"])
    yield helper.make_node("Conv", [f"{name}/below", f"{name}/gain"], [f"{name}/lift"], **options)  # type: ignore[arg-type]
    yield helper.make_node("Add", [f"{name}/lift", source], [name])
