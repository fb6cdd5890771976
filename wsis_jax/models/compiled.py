"""Running a network whose weights no longer change."""

from collections.abc import Callable
from typing import Any

import jax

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
