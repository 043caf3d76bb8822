"""A published ONNX file, whose weights are blocks of 8-bit numbers, as a graph that either device runs fast."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import onnx
from onnx import ModelProto, NodeProto, helper, numpy_helper

from station.support.arrays import Array

Values = dict[str, Array]


def plain_graph(path: Path) -> ModelProto:
    """The same computation with weights in floats, one input of any batch and size, and fewer layers."""
    model = onnx.load(path)
    values, nodes = weights_of(model), list[NodeProto]()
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
            case "BatchNormalization" if nodes[-1].op_type == "Conv" and nodes[-1].output == node.input[:1]:
                _fold(node, nodes[-1], values)
            case "Dropout":
                nodes.append(helper.make_node("Identity", node.input[:1], node.output[:1]))
            case other if other != "Constant":
                nodes.append(node)
    return _rebuilt(model, nodes, values)


def for_the_cpu(plain: ModelProto) -> ModelProto:
    """ONNX Runtime's own PRelu takes longer than all of SFace's convolutions."""
    values, nodes = weights_of(plain), list[NodeProto]()
    for node in plain.graph.node:
        nodes += _as_convolutions(node, values) if node.op_type == "PRelu" else [node]
    return _rebuilt(plain, nodes, values)


def weights_of(model: ModelProto) -> Values:
    return {item.name: numpy_helper.to_array(item) for item in model.graph.initializer}


def _fold(norm: NodeProto, convolution: NodeProto, values: Values) -> None:
    gain, bias, mean, variance = (values[name] for name in norm.input[1:])
    scale, name = gain / np.sqrt(variance + helper.get_node_attr_value(norm, "epsilon")), norm.output[0]
    weight, *own_bias = (values[name] for name in convolution.input[1:])
    values[f"{name}/weight"] = weight * scale[:, None, None, None]
    values[f"{name}/bias"] = bias + (sum(own_bias) - mean) * scale
    convolution.input[1:], convolution.output[0] = [f"{name}/weight", f"{name}/bias"], name


def _as_convolutions(prelu: NodeProto, values: Values) -> Iterator[NodeProto]:
    """PReLU(x) is x + (1 − slope)·ReLU(−x)."""
    source, slopes, name = prelu.input[0], values[prelu.input[1]], prelu.output[0]
    values[f"{name}/minus"], values[f"{name}/gain"] = -np.ones_like(slopes)[..., None], 1 - slopes[..., None]
    options = {"group": len(slopes), "kernel_shape": (1, 1), "strides": (1, 1), "pads": (0, 0, 0, 0)}
    yield helper.make_node("Conv", [source, f"{name}/minus"], [f"{name}/negated"], **options)  # type: ignore[arg-type]
    yield helper.make_node("Relu", [f"{name}/negated"], [f"{name}/below"])
    yield helper.make_node("Conv", [f"{name}/below", f"{name}/gain"], [f"{name}/lift"], **options)  # type: ignore[arg-type]
    yield helper.make_node("Add", [f"{name}/lift", source], [name])


def _rebuilt(model: ModelProto, nodes: Sequence[NodeProto], values: Values) -> ModelProto:
    used = {name for node in nodes for name in node.input}
    inputs, outputs = (
        [helper.make_tensor_value_info(slot.name, onnx.TensorProto.FLOAT, shape) for slot in slots]
        for slots, shape in ((model.graph.input[:1], (None, 3, None, None)), (model.graph.output, None))
    )
    plain = ModelProto(ir_version=model.ir_version, opset_import=model.opset_import)
    plain.graph.CopyFrom(helper.make_graph(nodes, model.graph.name, inputs, outputs))
    for name in sorted(used & values.keys()):
        plain.graph.initializer.append(numpy_helper.from_array(values[name], name))
    return plain
