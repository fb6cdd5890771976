"""Running a network whose weights no longer change."""

import itertools
from collections.abc import Callable, Iterable, Iterator
from operator import itemgetter
from typing import Any

import jax
import numpy as np

from wsis_jax.models.layers import round_kernels


class Compiled:
    """`function(module, *inputs)` under jit, by default the module's own call."""

    def __init__(self, module: Any, function: Callable[..., Any] = lambda module, *inputs: module(*inputs)) -> None:
        round_kernels(module)
        # Walking the module on every call would take milliseconds.
        self.weights, structure = jax.tree.flatten(module)
        self.jitted = jax.jit(lambda weights, *inputs: function(jax.tree.unflatten(structure, weights), *inputs))

    def __call__(self, *inputs: Any) -> Any:
        return self.jitted(self.weights, *inputs)

    def each(self, examples: Iterable[tuple[Any, ...]], batch: int | None = None) -> Iterator[Any]:
        """The result for each example's inputs, in NumPy and without the batch axis.

        Neighbours of one shape share a batch, and a short batch is filled, so that a shape compiles once.
        """
        size = batch or batch_size()
        for _, alike in itertools.groupby(examples, lambda example: [leaf.shape for leaf in jax.tree.leaves(example)]):
            while chosen := list(itertools.islice(alike, size)):
                stacked = jax.tree.map(lambda *arrays: np.resize(arrays, (size, *arrays[0].shape)), *chosen)
                results = jax.device_get(self(*stacked))
                yield from (jax.tree.map(itemgetter(place), results) for place in range(len(chosen)))


def batch_size() -> int:
    """A CPU is fastest while the activations fit its cache."""
    return 1 if jax.default_backend() == "cpu" else 8
