"""The opencv pack: YuNet through OpenCV, and SFace's weights in a torch module, which runs on CUDA too."""

import threading
from pathlib import Path

import cv2
import numpy as np
import onnx
import torch
from onnx import numpy_helper
from torch import Tensor, nn
from torch.nn import functional

from station.arrays import Array, Image
from station.geometry import fitted
from station.networks import ConvNorm, for_inference

LEAST_SCORE = 0.75


class YuNet:
    def __init__(self, path: Path) -> None:
        cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_ERROR)
        weights, nothing = np.fromfile(path, np.uint8), np.empty(0, np.uint8)
        self._net = cv2.FaceDetectorYN.create("onnx", weights, nothing, (320, 320), LEAST_SCORE)
        self._in_use = threading.Lock()

    def __call__(self, frame: Image) -> Array:
        """The landmarks of every face in an RGB frame, N×5×2."""
        # The second size is for a face that fills the frame, the third for a distant one.
        for size in (256, 128, 640):
            view, scale = fitted(frame, size, 32)
            with self._in_use:
                self._net.setInputSize((view.shape[1], view.shape[0]))
                _, faces = self._net.detect(cv2.cvtColor(view, cv2.COLOR_RGB2BGR))
            if faces is not None:
                return np.asarray(faces[:, 4:14].reshape(-1, 5, 2) / scale)
        return np.empty((0, 5, 2))


class SFace(nn.Module):
    """The published graph is a plain chain, so each node becomes one layer."""

    def __init__(self, path: Path) -> None:
        super().__init__()
        graph = onnx.load(path).graph
        values = {item.name: torch.tensor(numpy_helper.to_array(item)) for item in graph.initializer}
        layers: list[nn.Module] = []
        for node in graph.node:
            given = [values[name] for name in node.input if name in values]
            options = {item.name: onnx.helper.get_attribute_value(item) for item in node.attribute}
            match node.op_type:
                case "DequantizeLinear":
                    blocks = given[0].float().unflatten(-1, (-1, options["block_size"]))
                    values[node.output[0]] = blocks.sub_(given[2][..., None]).mul_(given[1][..., None]).flatten(-2)
                case "Reshape":
                    values[node.output[0]] = given[0].reshape(given[1].tolist())
                case "Conv":
                    layers.append(_convolution(given[0], options["group"], options["strides"][0]))
                case "BatchNormalization":
                    flat = isinstance(layers[-1], nn.Linear)
                    norm = (nn.BatchNorm1d if flat else nn.BatchNorm2d)(len(given[0]), options["epsilon"])
                    norm.weight.data, norm.bias.data, norm.running_mean, norm.running_var = given
                    if isinstance(layers[-1], ConvNorm):
                        layers[-1].norm = norm
                    else:
                        layers.append(norm)
                case "PRelu":
                    layers.append(activation := nn.PReLU(len(given[0])))
                    activation.weight.data = given[0].flatten()
                case "Gemm":
                    layers += [nn.Flatten(), linear := nn.Linear(given[0].shape[1], len(given[0]), device="meta")]
                    linear.weight, linear.bias = map(nn.Parameter, given)
        self.layers = for_inference(nn.Sequential(*layers))
        for weight in self.parameters():
            # Dead channels hold denormal numbers, on which some processors are many times slower.
            weight.masked_fill_(weight.abs() < 1e-15, 0)

    def embed(self, faces: Tensor) -> Tensor:
        """N×112×112×3 RGB in 0–255 to N unit vectors."""
        return functional.normalize(self.layers((faces.permute(0, 3, 1, 2) - 127.5) / 128))


def _convolution(weight: Tensor, groups: int, stride: int) -> ConvNorm:
    layer = ConvNorm(weight.shape[1] * groups, len(weight), weight.shape[2], relu=False, stride=stride, groups=groups)
    layer.conv.weight.data = weight
    return layer
