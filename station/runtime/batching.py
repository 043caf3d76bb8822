"""Calls from many threads, joined into batches for a GPU."""

import threading
from collections.abc import Callable
from concurrent.futures import Future

import numpy as np

from station.support.arrays import Array

_Call = tuple[tuple[Array, ...], Future[list[Array]]]


class Batched:
    """Calls that arrive while the device is busy go through it together, if their shapes agree. None waits for more."""

    def __init__(self, run: Callable[..., list[Array]]) -> None:
        self._run, self._busy = run, threading.Lock()
        self._waiting: list[_Call] = []

    def __call__(self, *inputs: Array) -> list[Array]:
        outcome: Future[list[Array]] = Future()
        self._waiting.append((inputs, outcome))
        with self._busy:
            alike: dict[object, list[_Call]] = {}
            for _ in range(0 if outcome.done() else len(self._waiting)):
                call = self._waiting.pop(0)
                alike.setdefault(tuple(array.shape for array in call[0]), []).append(call)
            for calls in alike.values():
                self._serve(calls)
        return outcome.result()

    def _serve(self, calls: list[_Call]) -> None:
        try:
            outputs = self._run(*map(np.concatenate, zip(*(inputs for inputs, _ in calls), strict=True)))
        except BaseException as error:
            for _, outcome in calls:
                outcome.set_exception(error)
        else:
            parts = [np.split(output, len(calls)) for output in outputs]
            for (_, outcome), *own in zip(calls, *parts, strict=True):
                outcome.set_result(own)
