"""Several processes on one training, through `jax.distributed`. With one process, none of this does anything."""

from collections.abc import Sequence
from typing import TypeVar

import jax
import numpy as np
from jax.experimental import multihost_utils

from wsis_jax.core.errors import InputError

T = TypeVar("T")
_PATIENCE = 24 * 3600  # seconds; the first process scores the run while the others wait to leave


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


def agreed(choice: bool) -> bool:
    """The first process's choice. All must ask together, so it also waits for them."""
    return bool(multihost_utils.process_allgather(np.bool_(choice))[0]) if jax.process_count() > 1 else choice


def meet() -> None:
    agreed(True)
