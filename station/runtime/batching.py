"""Work on many images, of which the code is written for one.

On the CPU each core takes an image. With a GPU each core takes many, and brings them along in step: the work on an
image is a greenlet, which pauses where it calls a network. When all have paused, the calls go through as one batch.
"""

from collections import defaultdict, deque
from collections.abc import Callable, Generator, Iterable, Sequence
from concurrent.futures import Future
from contextlib import closing
from functools import partial
from itertools import batched
from typing import Any

import numpy as np
from greenlet import getcurrent, greenlet

from station.runtime import hardware
from station.support.arrays import Array, slices
from station.support.cores import parallel_map

Run = Callable[..., list[Array]]

IN_STEP = 64
# On the CPU. This is more images than a person has, so that the cores read the next person while one is enrolled.
_AHEAD = 32
# A core starts on no further image while those in hand take more bytes than this.
_MOST_HELD = 128 * 2**20
# The input values of one batch, which bound the device's memory.
MOST_VALUES = 2**24
# So many times as much as suits a core's cache is still little for a GPU.
_ON_CUDA = 8


def at_once(on_a_core: int) -> int:
    """The size of a batch on the device in use."""
    return on_a_core * (_ON_CUDA if hardware.device().cuda else 1)


def batch_map[Item, Result](work: Callable[[Item], Result], items: Iterable[Item]) -> Generator[Result]:
    """As `map`, for work that calls networks and holds no lock meanwhile. It reads only a little ahead."""
    if isinstance(getcurrent(), _Task):
        # These are parts of one item, and join the batches of the other items.
        yield from map(work, items)
    elif hardware.device().cuda:
        with closing(parallel_map(partial(_in_step, work), batched(items, IN_STEP, strict=False))) as lots:
            yield from (outcome.result() for lot in lots for outcome in lot)
    else:
        yield from parallel_map(work, items, _AHEAD)


def joined(run: Run, inputs: Sequence[Array]) -> list[Array]:
    """`run(*inputs)`. Within `batch_map` on a GPU, it is part of a batch."""
    task = getcurrent()
    return task.pause(run, inputs) if isinstance(task, _Task) else run(*inputs)


def held(image: Array) -> Array:
    """Counts a decoded image against the memory of the batch, until the work on its item is done."""
    if isinstance(task := getcurrent(), _Task):
        task.held += image.nbytes
    return image


class _Task(greenlet):
    """While it is paused, `inputs` are those of its call, and `kind` is equal for calls that can share a batch."""

    inputs: tuple[Array, ...]
    kind: tuple[Any, ...]

    def __init__(self, work: Callable[[], Any]) -> None:
        super().__init__()
        self._work, self.outcome, self.held = work, Future[Any](), 0

    def run(self) -> None:
        try:
            self.outcome.set_result(self._work())
        except Exception as error:
            self.outcome.set_exception(error)
        self.held, self.inputs = 0, ()

    def pause(self, run: Run, inputs: Sequence[Array]) -> list[Array]:
        assert self.parent is not None
        self.kind, self.inputs = (run, *(array.shape for array in inputs)), tuple(inputs)
        return self.parent.switch()


def _in_step[Item, Result](work: Callable[[Item], Result], items: Sequence[Item]) -> list[Future[Result]]:
    tasks = [_Task(partial(work, item)) for item in items]
    fresh, paused = deque(tasks), defaultdict[tuple[Any, ...], list[_Task]](list)
    stages: dict[Run, int] = {}

    def note(task: _Task) -> None:
        if not task.dead:
            stages.setdefault(task.kind[0], len(stages))
            paused[task.kind].append(task)

    while fresh or paused:
        if fresh and sum(task.held for task in tasks) < _MOST_HELD:
            (task := fresh.popleft()).switch()
            note(task)
            continue
        # The earliest network goes first, and of its calls the fewest, so that stragglers catch up with the rest.
        kind = min(paused, key=lambda kind: (stages[kind[0]], len(paused[kind])))
        alike = paused.pop(kind)
        for part in slices(len(alike), max(1, MOST_VALUES // sum(array.size for array in alike[0].inputs))):
            _serve(kind[0], alike[part])
        for task in alike:
            note(task)
    return [task.outcome for task in tasks]


def _serve(run: Run, tasks: Sequence[_Task]) -> None:
    """Runs the tasks' calls as one, and lets each task go on to its next."""
    try:
        outputs = run(*map(np.concatenate, zip(*(task.inputs for task in tasks), strict=True)))
    except Exception as error:
        for task in tasks:
            task.throw(type(error), error)
        return
    for task, *own in zip(tasks, *(np.split(output, len(tasks)) for output in outputs), strict=True):
        task.switch(own)
