"""What all the torch networks share: a layer, the device, and weight files."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file
from safetensors.torch import save as serialise
from torch import Tensor, nn
from torch.nn.utils.fusion import fuse_conv_bn_eval

from station.errors import DamagedWeightsError
from station.runtime import hardware
from station.runtime.resident import fetched
from station.support.arrays import Array


def device() -> torch.device:
    return torch.device("cuda" if hardware.device().cuda else "cpu")


def tensor(array: Array) -> Tensor:
    return torch.as_tensor(array, dtype=torch.float32, device=device())


def on_device(function: Callable[..., Tensor | tuple[Tensor, ...]]) -> Callable[..., list[Tensor]]:
    """For a network whose weights stay as they are. It takes arrays or tensors, and its outputs stay on the device."""
    return torch.inference_mode()(lambda *inputs: list(_outputs(function, *map(_sent, inputs))))


def on_arrays(function: Callable[..., Tensor | tuple[Tensor, ...]]) -> Callable[..., list[Array]]:
    """For a network in training."""
    return torch.inference_mode()(lambda *inputs: [fetched(one) for one in _outputs(function, *map(_sent, inputs))])


def _outputs(function: Callable[..., Tensor | tuple[Tensor, ...]], *inputs: Tensor) -> tuple[Tensor, ...]:
    outputs = function(*(one.float() for one in inputs))
    return outputs if isinstance(outputs, tuple) else (outputs,)


def _sent(values: Array | Tensor) -> Tensor:
    """In their own type, so that pixels cross to the device as bytes."""
    if not isinstance(values, Tensor) and (min(values.strides) < 0 or not values.flags.writeable):
        values = values.copy()
    return torch.as_tensor(values, device=device())


def standardised(images: Tensor, region: tuple[slice, slice] = (slice(None), slice(None))) -> Tensor:
    """Zero mean and unit spread over a region of each image, which removes exposure and gain."""
    part = images[:, :, region[0], region[1]].flatten(1)
    spread, mean = (value.view(-1, 1, 1, 1) for value in torch.std_mean(part, dim=1))
    return ((images - mean) / (spread + 4)).contiguous(memory_format=torch.channels_last)


class ConvNorm(nn.Module):
    """Convolution, batch normalisation and an optional ReLU."""

    def __init__(self, inputs: int, outputs: int, size: int = 3, relu: bool = True, **options: Any) -> None:
        super().__init__()
        options.setdefault("padding", size // 2 * options.get("dilation", 1))
        self.conv = nn.Conv2d(inputs, outputs, size, bias=False, **options)
        self.norm: nn.Module = nn.BatchNorm2d(outputs)
        self.relu = relu

    def forward(self, features: Tensor) -> Tensor:
        features = self.norm(self.conv(features))
        return features.relu_() if self.relu else features

    def fold(self) -> None:
        """Merge the normalisation into the convolution, for inference only."""
        if isinstance(self.norm, nn.BatchNorm2d):
            self.conv, self.norm = fuse_conv_bn_eval(self.conv, self.norm), nn.Identity()


def for_inference[Network: nn.Module](network: Network) -> Network:
    network.eval()
    for layer in list(network.modules()):
        if isinstance(layer, ConvNorm):
            layer.fold()
    return placed(network.requires_grad_(False))


def placed[Network: nn.Module](network: Network) -> Network:
    """Move a network to the device, in the memory order that convolves fastest."""
    return network.to(device(), memory_format=torch.channels_last)  # type: ignore[call-overload]


def load[Network: nn.Module](network: Network, path: Path) -> Network:
    """Fill `network` from a weight file and ready it for inference. There is no fallback to untrained weights."""
    try:
        network.load_state_dict(load_file(path))
    except (OSError, SafetensorError, RuntimeError) as error:
        raise DamagedWeightsError(path) from error
    return for_inference(network)


@dataclass(frozen=True)
class Architecture:
    """A method of a torch module. `inputs` are shapes past the batch axis; a negative side may vary."""

    module: Callable[[], nn.Module]
    method: str
    inputs: tuple[tuple[int, ...], ...]
    leading: tuple[object, ...] = ()

    def function(self, module: nn.Module) -> Callable[..., Any]:
        return partial(getattr(module, self.method), *self.leading)

    def loaded(self, weights: Path) -> Callable[..., list[Tensor]]:
        return on_device(self.function(load(self.module(), weights)))


def save(network: nn.Module, path: Path) -> None:
    """Write weights in half precision; variances keep full precision because some exceed its range."""
    state = {
        name: (value.half() if value.is_floating_point() and "running_var" not in name else value).cpu().contiguous()
        for name, value in network.state_dict().items()
    }
    path.write_bytes(serialise(state))
