"""One measurement in a process of its own, so that its peak memory is its own. It prints the seconds.

python -m scripts.timing.worker ROOT INPUT MODULE:FUNCTION ARGUMENT warm|cold
"""

import contextlib
import importlib
import os
import pkgutil
import sys
import time
from pathlib import Path

_ENOUGH = 0.6  # seconds of repeats


def measure(root: Path, name: str, function: str, argument: str, warm: bool) -> float:
    """Warm: the least of a few repeats, after one on the smallest input has loaded and compiled.

    Cold: the time that the benchmark's own imports took, which is not the peer's.
    """
    if function in ("ours:pipeline", "ours:step"):  # only training runs these, and its command does this
        pkgutil.resolve_name("wsis_jax.core.memory:keep_freed_memory")()
    importlib.import_module("numpy")
    start = time.perf_counter()
    from scripts.timing.inputs import Input

    prepare, times = pkgutil.resolve_name(f"scripts.timing.{function}"), list[float]()
    imports = time.perf_counter() - start
    prepare(Input(root, "1" if warm else name), argument)()
    # A first pass of ours may meet another canvas and compile it, and a pipeline's first pass grows its buffers.
    least = 1 + (function.endswith(":pipeline") or (function in ("ours:predict", "ours:label") and name == "10"))
    while warm and (len(times) < least or (sum(times) < _ENOUGH and len(times) < 5)):
        work = prepare(Input(root, name), argument)
        start, _ = time.perf_counter(), work()
        times.append(time.perf_counter() - start)
    return min(times) if warm else imports


if __name__ == "__main__":
    root, name, function, argument, mode = sys.argv[1:]
    with contextlib.redirect_stdout(sys.stderr):
        seconds = measure(Path(root), name, function, argument, mode == "warm")
    print(seconds, flush=True)
    os._exit(0)  # some peers take seconds to unload
