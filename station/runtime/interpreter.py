"""A published ONNX graph in torch, which is its way to CUDA. It knows the layers as YuNet and SFace use them."""

from collections.abc import Callable
from typing import Any

import torch
from onnx import ModelProto, NodeProto, helper, numpy_helper
from torch import Tensor
from torch.nn import functional

from station.runtime import networks
from station.support.arrays import Array

_LAYERS: dict[str, Callable[..., Tensor]] = {
    "Add": torch.add,
    "Sub": torch.sub,
    "Mul": torch.mul,
    "Relu": torch.relu,
    "Sigmoid": torch.sigmoid,
    "Identity": lambda x: x,
    "Flatten": lambda x: x.flatten(1),
    "Reshape": lambda x, shape: x.reshape(len(x), *shape[1:]),
    "Transpose": lambda x, perm: x.permute(perm),
    "Gemm": lambda *given, **_: functional.linear(*given),
    "Conv": lambda x, weight, bias=None, *, strides, pads, group, **_: functional.conv2d(
        x, weight, bias, strides, pads[:2], 1, group
    ),
    "BatchNormalization": lambda x, gain, bias, mean, variance, epsilon, **_: functional.batch_norm(
        x, mean, variance, gain, bias, eps=epsilon
    ),
    "MaxPool": lambda x, kernel_shape, strides, **_: functional.max_pool2d(x, kernel_shape, strides),
    "Resize": lambda x, *_, **__: functional.interpolate(x, scale_factor=2),
}


def _attributes(node: NodeProto) -> dict[str, Any]:
    return {item.name: helper.get_attribute_value(item) for item in node.attribute}


def interpreted(graph: bytes) -> Callable[..., list[Array]]:
    model = ModelProto.FromString(graph)
    arrays = {item.name: numpy_helper.to_array(item) for item in model.graph.initializer}
    weights = {
        name: networks.tensor(one.copy()) if one.dtype.kind == "f" else one.tolist() for name, one in arrays.items()
    }
    steps = [(_LAYERS[node.op_type], list(node.input), _attributes(node), node.output[0]) for node in model.graph.node]
    last_use = {name: output for _, inputs, _, output in steps for name in inputs}
    source, outputs = model.graph.input[0].name, [slot.name for slot in model.graph.output]

    def run(images: Tensor) -> tuple[Tensor, ...]:
        values = weights | {source: images}
        for layer, inputs, options, output in steps:
            given = [values.pop(name) if last_use[name] == output else values[name] for name in inputs]
            values[output] = layer(*given, **options)
        return tuple(values[name] for name in outputs)

    return networks.on_arrays(run)
