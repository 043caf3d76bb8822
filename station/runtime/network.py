"""A network as a function of arrays, on whichever device is in use."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from station.runtime import hardware
from station.runtime.batching import joined
from station.runtime.resident import Resident, fetched
from station.support.arrays import Array
from station.support.cores import shared_property


@dataclass(frozen=True)
class Graph:
    """An ONNX model, and the weights that it names as external files."""

    model: bytes
    weights: Mapping[str, Array] = field(default_factory=dict)

    def session(self) -> Any:
        import onnxruntime

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        # These networks are too small to split well. The cores take an image each instead.
        options.intra_op_num_threads, options.log_severity_level = 1, 4
        if contents := [weight.reshape(-1).view(np.uint8) for weight in self.weights.values()]:
            sizes = [len(one) for one in contents]
            options.add_external_initializers_from_files_in_memory(list(self.weights), contents, sizes)
        return onnxruntime.InferenceSession(self.model, options, ["CPUExecutionProvider"])


class Network:
    """Takes and gives arrays whose first axis is the batch. Any number of threads may call it at once.

    `session` and `function` make the same computation, for ONNX Runtime and for torch. Only the one in use is made.
    """

    def __init__(self, session: Callable[[], Any], function: Callable[[], Callable[..., list[Resident]]]) -> None:
        self._make_session, self._device = session, hardware.device()

        def load() -> None:
            if self._device.cuda:
                self._on_cuda = function()
            else:
                _ = self._session

        self._device.attempt(load)

    def __call__(self, *inputs: Array) -> list[Array]:
        return joined(self._fetching, inputs)

    def resident(self, *inputs: Resident) -> list[Resident]:
        """The outputs stay on the device. Call this, and use them, within `Accelerator.attempt`."""
        if self._device.cuda:
            return self._on_cuda(*inputs)
        arrays = (np.ascontiguousarray(fetched(one), np.float32) for one in inputs)
        return self._session.run(None, dict(zip(self._input_names, arrays, strict=True)))

    def _fetching(self, *inputs: Array) -> list[Array]:
        return self._device.attempt(lambda: [fetched(output) for output in self.resident(*inputs)])

    @shared_property
    def _session(self) -> Any:
        return self._make_session()

    @shared_property
    def _input_names(self) -> list[str]:
        return [slot.name for slot in self._session.get_inputs()]
