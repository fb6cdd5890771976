"""Several processes on one training, through `jax.distributed`. With one process, none of this does anything."""

from collections.abc import Sequence
from typing import TypeVar

import jax
import numpy as np
from jax.experimental import multihost_utils

from wsis_jax.core.errors import InputError

T = TypeVar("T")
_PATIENCE = 30  # seconds that a process which has failed waits for the others before it leaves


def join(coordinator: str | None = None, process: tuple[int, int] | None = None) -> None:
    """Call it before JAX does anything. Under Slurm, Open MPI or on a TPU pod, it needs no arguments."""
    index, count = process or (None, None)
    try:
        jax.distributed.initialize(coordinator, count, index, shutdown_timeout_seconds=_PATIENCE)
    except ValueError as error:
        raise InputError(f"--distributed: {error} Give --coordinator HOST:PORT and --process I/N") from None


def is_first() -> bool:
    """The first process alone writes to the run folder."""
    return jax.process_index() == 0


def own_share(items: Sequence[T]) -> Sequence[T]:
    index, count = jax.process_index(), jax.process_count()
    return items[index * len(items) // count : (index + 1) * len(items) // count]


def agreed(choice: int) -> int:
    """The first process's choice. All must ask together, so it also waits for them."""
    return int(multihost_utils.process_allgather(np.int32(choice))[0]) if jax.process_count() > 1 else choice


def meet() -> None:
    agreed(True)
