"""The losses that optax lacks."""

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float, UInt8


def smooth_l1(errors: Float[Array, "... 4"], sigma: float = 1.0) -> Float[Array, "..."]:
    """Quadratic under 1 / sigma ** 2 and linear beyond, summed over a box's four numbers."""
    size, knee = jnp.abs(errors), sigma**-2
    return jnp.where(size < knee, 0.5 * size**2 / knee, size - 0.5 * knee).sum(axis=-1)


def weighted_mean(values: Float[Array, "b ..."], weights: Array) -> Float[Array, " b"]:
    """Each example's mean over the other axes, or 0 if nothing in it counts."""
    weights, axes = jnp.broadcast_to(weights, values.shape), tuple(range(1, values.ndim))
    return (values * weights).sum(axes) / jnp.maximum(weights.sum(axes), 1)


def mask_loss(logits: Float[Array, "b m m"], target: UInt8[Array, "b 2 m m"]) -> Float[Array, " b"]:
    """The mean cross-entropy. `target` is the share of each cell that is the object, and that is ignored, of 255."""
    counted = 1 - target[:, 1] / 255
    return (counted * jax.nn.softplus(logits) - target[:, 0] / 255 * logits).sum(axis=(1, 2)) / (
        counted.sum(axis=(1, 2)) + 1
    )


def dice(predicted: Float[Array, "b ..."], target: Float[Array, "b ..."]) -> Float[Array, " b"]:
    axes = tuple(range(1, predicted.ndim))
    return 1 - (2 * (predicted * target).sum(axes) + 1e-3) / ((predicted**2 + target**2).sum(axes) + 1e-3)


def projection_loss(mask: Float[Array, "b h w"], box: Float[Array, "b h w"]) -> Float[Array, " b"]:
    """A box is tight, so the mask's shadow on each axis is the box's (Tian et al. 2021)."""
    return dice(mask.max(axis=1), box.max(axis=1)) + dice(mask.max(axis=2), box.max(axis=2))
