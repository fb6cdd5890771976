"""Boxes in JAX: overlap, anchors, and the code that regression heads speak."""

import math
from collections.abc import Sequence

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float

Boxes = Float[Array, "... 4"]
_MAX_GROWTH = math.log(1000 / 16)  # without a cap, one wild delta overflows


def sides(boxes: Boxes) -> Float[Array, "... 2"]:
    return boxes[..., 2:] - boxes[..., :2]


def centres(boxes: Boxes) -> Float[Array, "... 2"]:
    return 0.5 * (boxes[..., :2] + boxes[..., 2:])


def area(boxes: Boxes) -> Float[Array, "..."]:
    return (boxes[..., 2] - boxes[..., 0]) * (boxes[..., 3] - boxes[..., 1])


def intersection(first: Boxes, second: Boxes) -> Float[Array, "..."]:
    """The two broadcast against each other."""
    width, height = (
        jnp.minimum(first[..., axis + 2], second[..., axis + 2]) - jnp.maximum(first[..., axis], second[..., axis])
        for axis in (0, 1)
    )
    return jnp.maximum(width, 0) * jnp.maximum(height, 0)


def iou(first: Boxes, second: Boxes) -> Float[Array, "..."]:
    """The two broadcast against each other."""
    shared = intersection(first, second)
    return shared / jnp.maximum(area(first) + area(second) - shared, 1e-6)


def mostly_inside(boxes: Boxes, regions: Boxes) -> Bool[Array, "..."]:
    """The rule by which a box that lies in a crowd is neither an object nor background."""
    return intersection(boxes, regions) > 0.5 * area(boxes)


def coverage(boxes: Boxes, cells: int) -> Float[Array, "... cells cells"]:
    """The share of each cell of a grid over the unit square that lies in each box."""
    edges, scaled = np.arange(cells, dtype=np.float32), boxes[..., None] * cells
    shares = jnp.clip(jnp.minimum(scaled[..., 2:, :], edges + 1) - jnp.maximum(scaled[..., :2, :], edges), 0, 1)
    return shares[..., 1, :, None] * shares[..., 0, None, :]


def clip(boxes: Boxes, size: Float[Array, "... 2"]) -> Boxes:
    return jnp.clip(boxes, 0, jnp.concatenate([size, size], axis=-1))


def encode(boxes: Boxes, references: Boxes) -> Float[Array, "... 4"]:
    """The shift of the centre in units of the reference's sides, and the log of the sides' ratio."""
    size, unit = jnp.maximum(sides(boxes), 1), jnp.maximum(sides(references), 1)
    return jnp.concatenate([(centres(boxes) - centres(references)) / unit, jnp.log(size / unit)], axis=-1)


def decode(deltas: Float[Array, "... 4"], references: Boxes) -> Boxes:
    unit = jnp.maximum(sides(references), 1)
    middles = centres(references) + deltas[..., :2] * unit
    half = 0.5 * unit * jnp.exp(jnp.minimum(deltas[..., 2:], _MAX_GROWTH))
    return jnp.concatenate([middles - half, middles + half], axis=-1)


def anchors(
    rows: int, columns: int, stride: float, scales: Sequence[float], ratios: Sequence[float]
) -> Float[np.ndarray, "rows*columns*shapes 4"]:
    """At each cell's centre, a box of every scale (the root of its area) and ratio (its height over its width)."""
    half = 0.5 * np.array([(scale / ratio**0.5, scale * ratio**0.5) for scale in scales for ratio in ratios])
    middles = (np.stack(np.meshgrid(np.arange(columns), np.arange(rows)), axis=-1)[:, :, None] + 0.5) * stride
    return np.concatenate([middles - half, middles + half], axis=-1).reshape(-1, 4).astype(np.float32)


def clip_gradient(x: Array, limit: float) -> Array:
    """`x` itself, with each element of its gradient held within `limit`."""
    if not limit:
        return jax.lax.stop_gradient(x)
    return jax.custom_gradient(lambda x: (x, lambda gradient: jnp.clip(gradient, -limit, limit)))(x)
