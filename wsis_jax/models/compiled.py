"""Running a network whose weights no longer change."""

import functools
import itertools
import threading
from collections.abc import Callable, Iterable, Iterator
from operator import itemgetter
from typing import Any

import jax
import numpy as np

from wsis_jax.core.threads import thread_map
from wsis_jax.models.layers import round_kernels

Inputs = tuple[Any, ...]
IN_FLIGHT = 2  # calls at once. One leaves cores idle between its matmuls, which a second fills


class Compiled:
    """`function(module, *inputs)` under jit, by default the module's own call."""

    def __init__(self, module: Any, function: Callable[..., Any] = lambda module, *inputs: module(*inputs)) -> None:
        round_kernels(module)
        # Walking the module on every call would take milliseconds.
        self.weights, structure = jax.tree.flatten(module)
        self.jitted = jax.jit(lambda weights, *inputs: function(jax.tree.unflatten(structure, weights), *inputs))
        self._starting = threading.Lock()

    def __call__(self, *inputs: Any) -> Any:
        with self._starting:  # or two threads would both compile a new shape. A call returns before its work is done
            return self.jitted(self.weights, *inputs)

    def each(self, examples: Iterable[Inputs], batch: int | None = None) -> Iterator[Any]:
        """The result for each example's inputs, in NumPy and without the batch axis.

        Neighbours of one shape share a batch, and a short batch is filled, so that a shape compiles once.
        """
        size = batch or batch_size()
        calls = thread_map(functools.partial(self._run, size), _batches(examples, size), ahead=IN_FLIGHT + 1)
        return itertools.chain.from_iterable(calls)

    def _run(self, size: int, examples: list[Inputs]) -> list[Any]:
        stacked = jax.tree.map(lambda *arrays: np.resize(arrays, (size, *arrays[0].shape)), *examples)
        results = jax.device_get(self(*stacked))
        return [jax.tree.map(itemgetter(place), results) for place in range(len(examples))]


def _batches(examples: Iterable[Inputs], size: int) -> Iterator[list[Inputs]]:
    for _, alike in itertools.groupby(examples, lambda example: [leaf.shape for leaf in jax.tree.leaves(example)]):
        while chosen := list(itertools.islice(alike, size)):
            yield chosen


def batch_size() -> int:
    """A CPU is fastest while the activations fit its cache."""
    return 1 if jax.default_backend() == "cpu" else 8
