"""What SAM's encoder and decoder both use."""

import jax
from jaxtyping import Array


def gelu(x: Array) -> Array:
    """The exact GELU. `jax.nn.gelu` goes through erfc, which is much slower than erf on a CPU."""
    return 0.5 * x * (1 + jax.lax.erf(x * 0.5**0.5))
