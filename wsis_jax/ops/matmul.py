"""A matmul that reads a chosen type and sums in float32.

This form is the fast one everywhere: XLA's CPU backend only uses bfloat16 instructions for a dot with a float32
result, which Flax's own layers do not ask for.
"""

import functools

import jax
import jax.numpy as jnp
from jax.typing import DTypeLike
from jaxtyping import Array, Float


@functools.partial(jax.custom_vjp, nondiff_argnums=(2,))
def matmul(x: Float[Array, "... m k"], y: Float[Array, "... k n"], dtype: DTypeLike) -> Float[Array, "... m n"]:
    """`x @ y` for equal leading axes, with both passes in `dtype`."""
    return jnp.matmul(x.astype(dtype), y.astype(dtype), preferred_element_type=jnp.float32)


def _matmul_forward(x: Array, y: Array, dtype: DTypeLike) -> tuple[Array, tuple[Array, Array]]:
    return matmul(x, y, dtype), (x, y)


def _matmul_backward(dtype: DTypeLike, inputs: tuple[Array, Array], gradient: Array) -> tuple[Array, Array]:
    x, y = inputs
    return matmul(gradient, y.mT, dtype).astype(x.dtype), matmul(x.mT, gradient, dtype).astype(y.dtype)


matmul.defvjp(_matmul_forward, _matmul_backward)
