"""Running a network whose weights no longer change."""

import itertools
from collections.abc import Callable, Iterable, Iterator
from operator import itemgetter
from typing import Any

import jax
import numpy as np

from wsis_jax.models.layers import round_kernels

_ACCELERATOR_BATCH = 16


class Compiled:
    """`function(module, *inputs)` under jit, by default the module's own call."""

    def __init__(self, module: Any, function: Callable[..., Any] = lambda module, *inputs: module(*inputs)) -> None:
        round_kernels(module)
        # Walking the module on every call would take milliseconds.
        self.weights, structure = jax.tree.flatten(module)
        self.jitted = jax.jit(lambda weights, *inputs: function(jax.tree.unflatten(structure, weights), *inputs))

    def __call__(self, *inputs: Any) -> Any:
        return self.jitted(self.weights, *inputs)

    def each(self, examples: Iterable[tuple[Any, ...]]) -> Iterator[Any]:
        """The result for each example's inputs, in NumPy and without the batch axis. Short batches are filled, so
        that one shape compiles. A CPU is fastest one at a time."""
        size, waiting = 1 if jax.default_backend() == "cpu" else _ACCELERATOR_BATCH, iter(examples)
        while batch := list(itertools.islice(waiting, size)):
            stacked = jax.tree.map(lambda *arrays: np.resize(arrays, (size, *arrays[0].shape)), *batch)
            results = jax.device_get(self(*stacked))
            yield from (jax.tree.map(itemgetter(place), results) for place in range(len(batch)))
