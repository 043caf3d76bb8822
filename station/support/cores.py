"""Work on several cores. Threads suffice, since the networks and image libraries let go of the interpreter."""

import os
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Sized
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ContextDecorator
from functools import cached_property
from typing import Any

# More threads would only queue for the interpreter.
COUNT = min(8, len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1)


class shared_property[Result](cached_property[Result]):
    """A cached property that is made once, however many threads ask for it at the same time."""

    def __init__(self, make: Callable[[Any], Result]) -> None:
        super().__init__(make)
        self._making = threading.RLock()

    def __get__(self, instance: Any, owner: type | None = None) -> Any:
        with self._making:
            return super().__get__(instance, owner)


class _OneBlasThread(ContextDecorator):
    """numpy's threads spin after a product, on the cores that other work needs. The last to leave frees them."""

    def __init__(self) -> None:
        self._lock, self._inside = threading.Lock(), 0

    @cached_property
    def _libraries(self) -> Any:
        from threadpoolctl import ThreadpoolController

        return ThreadpoolController().select(user_api="blas")

    def __enter__(self) -> None:
        with self._lock:
            if not self._inside:
                self._limit = self._libraries.limit(limits=1)
            self._inside += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._inside -= 1
            if not self._inside:
                self._limit.restore_original_limits()


one_blas_thread = _OneBlasThread()


def parallel_map[Item, Result](
    work: Callable[[Item], Result], items: Iterable[Item], ahead: int = 2 * COUNT
) -> Generator[Result]:
    """As `map`. It works only a few items `ahead`, so memory stays small and stopping is quick."""
    if COUNT == 1 or (isinstance(items, Sized) and len(items) < 2):
        yield from map(work, items)
        return
    pool, running = ThreadPoolExecutor(COUNT, "cores"), deque[Future[Result]]()
    try:
        for item in items:
            running.append(pool.submit(work, item))
            if len(running) > ahead:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
