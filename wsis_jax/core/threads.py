"""Running NumPy, OpenCV and Numba work on all cores. Threads only: process pools do not mix with JAX."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

T = TypeVar("T")
R = TypeVar("R")


def core_count() -> int:
    """The cores that this process may use, which on a cluster is fewer than the machine has."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def thread_map(function: Callable[[T], R], items: Iterable[T], ahead: int | None = None) -> Iterator[R]:
    """`map` on all cores, in order. `items` is drawn on the calling thread, at most `ahead` before the results."""
    ahead = ahead or 4 * core_count()
    pending: deque[Future[R]] = deque()
    pool = ThreadPoolExecutor(core_count())
    try:
        for item in items:
            pending.append(pool.submit(function, item))
            if len(pending) >= ahead:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


class Background:
    """For work that several of `thread_map`'s tasks will wait for. It has threads of its own, and no queue."""

    def __init__(self, threads: int) -> None:
        self._pool, self._free = ThreadPoolExecutor(threads), threading.Semaphore(threads)

    def start(self, function: Callable[..., R], *arguments: Any) -> Future[R]:
        """Wait for a free thread, so that an interrupt finds little work under way."""
        self._free.acquire()
        future = self._pool.submit(function, *arguments)
        future.add_done_callback(lambda _: self._free.release())
        return future
