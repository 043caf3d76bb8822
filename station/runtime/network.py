"""A network as a function of arrays, on whichever device is in use."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from station.runtime.batching import Batched
from station.runtime.hardware import device
from station.support.arrays import Array


class Network:
    """Takes and gives arrays whose first axis is the batch. Any number of threads may call it at once.

    `graph` and `function` make the same computation, for ONNX Runtime and for torch. Only the one in use is made.
    """

    def __init__(self, graph: Callable[[], bytes], function: Callable[[], Callable[..., list[Array]]]) -> None:
        self._graph, self._device = graph, device()
        if self._device.cuda:
            try:
                self._on_cuda = Batched(function())
            except RuntimeError as error:
                self._device.give_up(error)
        if not self._device.cuda:
            _ = self._session

    def __call__(self, *inputs: Array) -> list[Array]:
        if self._device.cuda:
            try:
                return self._on_cuda(*inputs)
            except RuntimeError as error:
                self._device.give_up(error)
        feed = zip(self._session.get_inputs(), inputs, strict=True)
        return self._session.run(None, {slot.name: np.ascontiguousarray(array, np.float32) for slot, array in feed})

    @cached_property
    def _session(self) -> Any:
        import onnxruntime

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        # These networks are too small to split well. The cores take an image each instead.
        options.intra_op_num_threads, options.log_severity_level = 1, 3
        return onnxruntime.InferenceSession(self._graph(), options, ["CPUExecutionProvider"])
