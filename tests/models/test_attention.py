import jax
import jax.numpy as jnp
import numpy as np
import pytest

from wsis_jax.models.layers import attention

# Small enough for one piece; several heads to a piece; one head to a piece; several pieces to a head.
SHAPES = [(2, 3, 5, 7), (6, 4, 320, 330), (1, 3, 937, 937), (1, 1, 1500, 2100)]


def inputs(batch, heads, queries, keys):
    rng = np.random.default_rng(0)
    return [rng.standard_normal((batch, heads, length, 8), np.float32) for length in (queries, keys, keys)]


def ours(*parts):
    return attention(*parts, jnp.float32)


def reference(*parts):
    return jax.nn.dot_product_attention(*(part.swapaxes(1, 2) for part in parts)).swapaxes(1, 2)


def with_gradients(attend):
    def run(*parts):
        result, backward = jax.vjp(attend, *parts)
        return result, *backward(jnp.sin(parts[0]))

    return jax.jit(run)


@pytest.mark.parametrize("shape", SHAPES)
def test_values_and_gradients_are_those_of_jax(shape):
    with jax.default_matmul_precision("highest"):
        found, expected = (with_gradients(attend)(*inputs(*shape)) for attend in (ours, reference))
    for mine, theirs in zip(found, expected, strict=True):
        np.testing.assert_allclose(mine, theirs, atol=2e-5)


@pytest.mark.parametrize(("platform", "loops"), [("cpu", True), ("cuda", False), ("tpu", False)])
def test_only_the_cpu_works_in_pieces(platform, loops):
    lowered = with_gradients(ours).trace(*inputs(*SHAPES[-1])).lower(lowering_platforms=(platform,))
    assert ("stablehlo.while" in lowered.as_text()) == loops
