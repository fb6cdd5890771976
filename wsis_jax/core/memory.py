"""Keeping the allocator and the garbage collector out of the way."""

import atexit
import contextlib
import ctypes
import gc
import platform
from collections.abc import Iterator

_TRIM_THRESHOLD, _MMAP_MAX, _ARENA_MAX = -1, -4, -8


def keep_freed_memory() -> None:
    """XLA allocates its scratch space anew for each call, and a quarter of a CPU step goes on faulting it in again.

    It holds for the whole process and must come before any thread starts, so only the command calls it.
    """
    if platform.libc_ver()[0] == "glibc":
        for option, value in ((_TRIM_THRESHOLD, 2**30), (_MMAP_MAX, 0), (_ARENA_MAX, 1)):
            ctypes.CDLL(None).mallopt(option, value)


def collect_rarely() -> None:
    """Loading JAX makes a million objects that last, and searching them for cycles is a fifth of a short command."""
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)


@contextlib.contextmanager
def collector_paused() -> Iterator[None]:
    """For work that makes millions of small objects and no cycles. Looking for cycles would take half its time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
