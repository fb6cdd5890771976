"""Bilinear warping as two interpolation matrices, which makes it differentiable in the box (Dai et al. 2016, 4.1)."""

import jax.numpy as jnp
import numpy as np
from jax.typing import DTypeLike
from jaxtyping import Array, Float

from wsis_jax.ops.boxes import Boxes, sides
from wsis_jax.ops.matmul import matmul


def interpolation(start: Array, stop: Array, samples: int, cells: int) -> Float[Array, "... samples cells"]:
    """The weights that read `cells` at the centres of equal parts of [start, stop]. Past the ends they are zero."""
    places = start[..., None] + (stop - start)[..., None] * ((np.arange(samples, dtype=np.float32) + 0.5) / samples)
    weights = 1 - jnp.abs(jnp.clip(places - 0.5, 0, cells - 1)[..., None] - np.arange(cells, dtype=np.float32))
    return jnp.where((weights > 0) & ((places >= 0) & (places <= cells))[..., None], weights, 0)


def warp(
    maps: Float[Array, "b h w c"], boxes: Float[Array, "b r 4"], size: int, dtype: DTypeLike = jnp.float32
) -> Float[Array, "b r size size c"]:
    """The part of each map under each of its boxes, which are measured in cells."""
    (batch, height, width, channels), count = maps.shape, boxes.shape[1]
    down = interpolation(boxes[..., 1], boxes[..., 3], size, height)
    across = interpolation(boxes[..., 0], boxes[..., 2], size, width)
    rows = matmul(down.reshape(batch, -1, height), maps.reshape(batch, height, -1), dtype)
    return jnp.einsum("brxw,brywc->bryxc", across, rows.reshape(batch, count, size, width, channels))


def reframe(masks: Float[Array, "... h w"], sources: Boxes, targets: Boxes, size: int) -> Float[Array, "... size size"]:
    """Masks that fill their `sources`, as they lie in `targets`."""
    cells = masks.shape[-1], masks.shape[-2]
    scale = np.array(cells, np.float32) / jnp.maximum(sides(sources), 1e-3)
    low, high = (targets[..., :2] - sources[..., :2]) * scale, (targets[..., 2:] - sources[..., :2]) * scale
    across, down = (interpolation(low[..., axis], high[..., axis], size, cells[axis]) for axis in (0, 1))
    return down @ masks @ across.mT


def resize(maps: Float[Array, "... m m"], size: int) -> Float[Array, "... size size"]:
    weights = interpolation(jnp.zeros(()), jnp.full((), maps.shape[-1]), size, maps.shape[-1])
    return jnp.einsum("yi,...ij,xj->...yx", weights, maps, weights)
