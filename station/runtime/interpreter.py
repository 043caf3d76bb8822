"""A published ONNX graph in torch, which is its way to CUDA. It refuses whatever YuNet and SFace do not use."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import torch
from onnx import ModelProto, NodeProto, helper
from torch import Tensor
from torch.nn import functional

from station.runtime import networks
from station.runtime.plain_graph import plain_graph, weights_of


@dataclass(frozen=True)
class _Operator:
    """`run` takes the attributes in `passed`, which a node must have. Those in `idle` change nothing in inference.

    Any other must have its `usual` value, which is ONNX's default, or its `needed` one, and then cannot be left out.
    """

    run: Callable[..., Tensor]
    passed: tuple[str, ...] = ()
    idle: tuple[str, ...] = ()
    usual: Mapping[str, object] = field(default_factory=dict)
    needed: Mapping[str, object] = field(default_factory=dict)


def _convolved(
    x: Tensor, weight: Tensor, bias: Tensor | None = None, *, strides: list[int], pads: list[int], group: int
) -> Tensor:
    if pads[:2] != pads[2:]:
        raise NotImplementedError(f"Conv with pads = {pads} is not implemented")
    return functional.conv2d(x, weight, bias, strides, pads[:2], groups=group)


def _reshaped(x: Tensor, shape: list[int]) -> Tensor:
    return x.reshape([side or x.shape[axis] for axis, side in enumerate(shape)])


def _resized(x: Tensor, _region: object, scales: list[float]) -> Tensor:
    if scales[:2] != [1, 1] or any(scale % 1 for scale in scales):
        raise NotImplementedError(f"Resize with scales = {scales} is not implemented")
    return functional.interpolate(x, scale_factor=scales[2:])


_OPERATORS = {
    "Add": _Operator(torch.add),
    "Sub": _Operator(torch.sub),
    "Mul": _Operator(torch.mul),
    "Relu": _Operator(torch.relu),
    "PRelu": _Operator(lambda x, slopes: functional.prelu(x, slopes.view(x.shape[1], 1, 1).flatten())),
    "Sigmoid": _Operator(torch.sigmoid),
    "Identity": _Operator(lambda x: x),
    "Flatten": _Operator(lambda x: x.flatten(1), usual={"axis": 1}),
    "Reshape": _Operator(_reshaped),
    "Transpose": _Operator(lambda x, perm: x.permute(perm), ("perm",)),
    "Gemm": _Operator(functional.linear, usual={"alpha": 1, "beta": 1, "transA": 0}, needed={"transB": 1}),
    "Conv": _Operator(_convolved, ("strides", "pads", "group"), ("kernel_shape",), {"dilations": [1, 1]}),
    "BatchNormalization": _Operator(
        lambda x, gain, bias, mean, variance, epsilon: functional.batch_norm(
            x, mean, variance, gain, bias, eps=epsilon
        ),
        ("epsilon",),
        ("momentum",),
    ),
    "MaxPool": _Operator(
        lambda x, kernel_shape, strides: functional.max_pool2d(x, kernel_shape, strides),
        ("kernel_shape", "strides"),
        usual={"ceil_mode": 0, "pads": [0, 0, 0, 0]},
    ),
    "Resize": _Operator(
        _resized,
        idle=("cubic_coeff_a",),
        usual={"mode": b"nearest"},
        needed={"coordinate_transformation_mode": b"asymmetric", "nearest_mode": b"floor"},
    ),
}
# Their constant inputs are sizes, which torch takes as plain numbers.
_TAKING_SIZES = ("Reshape", "Resize")


def interpreted(model: ModelProto) -> Callable[..., list[Tensor]]:
    """Raises NotImplementedError for an operator, attribute or size that would not be computed as ONNX defines it."""
    steps = [(_layer(node), list(node.input), node.output[0]) for node in model.graph.node]
    sizes = {name for node in model.graph.node if node.op_type in _TAKING_SIZES for name in node.input[1:]}
    weights: dict[str, Any] = {
        name: one.tolist() if name in sizes else networks.tensor(one.copy()) for name, one in weights_of(model).items()
    }
    last_use = {name: output for _, inputs, output in steps for name in inputs}
    source, outputs = model.graph.input[0].name, [slot.name for slot in model.graph.output]

    def run(images: Tensor) -> tuple[Tensor, ...]:
        values = weights | {source: images.contiguous()}
        for layer, inputs, output in steps:
            values[output] = layer(*(values[name] for name in inputs))
            for spent in {name for name in inputs if last_use[name] == output}.difference(outputs):
                del values[spent]
        return tuple(values[name] for name in outputs)

    return networks.on_device(run)


def _layer(node: NodeProto) -> Callable[..., Tensor]:
    if node.domain or node.op_type not in _OPERATORS or len(node.output) > 1:
        raise NotImplementedError(f"The operator {node.op_type} is not implemented")
    operator = _OPERATORS[node.op_type]
    given = {item.name: helper.get_attribute_value(item) for item in node.attribute}
    allowed = {**operator.usual, **operator.needed}
    for name in given.keys() | {*operator.passed, *operator.needed}:
        if name not in given:
            raise NotImplementedError(f"{node.op_type} without {name} is not implemented")
        if name not in operator.passed + operator.idle and allowed.get(name) != given[name]:
            raise NotImplementedError(f"{node.op_type} with {name} = {given[name]} is not implemented")
    return partial(operator.run, **{name: given[name] for name in operator.passed})


def interpreted_file(path: Path) -> Callable[..., list[Tensor]]:
    return interpreted(plain_graph(path))
