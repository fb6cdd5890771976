"""A last mask head, which redraws the mask that the cascade settles on.

Convolutions on the box's cells correct it, and a filter made from the object's own features reads its outline from a
map four times finer than the backbone's. Its frame is wider than the box, so a box that is short cuts nothing off.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from flax import nnx
from jax.typing import DTypeLike
from jaxtyping import Array, Float
from ml_collections import ConfigDict

from wsis_jax.models.convolution import Maps, Tower
from wsis_jax.models.layers import Dense, unpatch
from wsis_jax.ops.boxes import sides
from wsis_jax.ops.warp import reframe, resize, warp

_CELLS, _DETAIL = 14, 4
_PRIOR = 5.0  # the logits that lie between the cascade's surest background and its surest foreground


class Outlines(NamedTuple):
    frames: Float[Array, "b r 4"]
    logits: Float[Array, "b r s s"]  # over the frames
    quality: Float[Array, "b r"]  # the logit of each mask's IoU


class OutlineHead(nnx.Module):
    def __init__(
        self, channels: int, stride: int, config: ConfigDict, dtype: DTypeLike, rng: np.random.Generator
    ) -> None:
        width, self.stride, self.dtype, self.size, self.margin = config.width, stride, dtype, config.size, config.margin
        self.coarse = Dense.new(channels, width, dtype, rng, std=channels**-0.5)
        self.fine = Dense.new(channels, _DETAIL**2 * config.fine_width, dtype, rng, std=0.01)
        self.places = nnx.Param(jax.device_put(0.1 * rng.standard_normal((_CELLS, _CELLS, width), np.float32)))
        self.cues = Dense.new(2, width, dtype, rng, std=0.7)
        self.tower = Tower(width, config.dilations, dtype, rng)
        self.cells = Dense.new(width, 1, dtype, rng, std=0.01)
        self.filter = Dense.new(width, config.fine_width, dtype, rng, std=width**-0.5)
        self.quality = Dense.new(width, 1, dtype, rng, std=0.01)

    def __call__(self, maps: Maps, boxes: Float[Array, "b r 4"], masks: Float[Array, "b r m m"]) -> Outlines:
        """`masks` are probabilities over the boxes."""
        frames = boxes + jnp.tile(sides(boxes), 2) * self.margin * np.array([-1, -1, 1, 1], np.float32)
        inside, prior = (reframe(masks, boxes, frames, size) for size in (_CELLS, self.size))
        x = warp(self.coarse(maps), frames / self.stride, _CELLS, self.dtype)
        contrast = _mean_under(x, inside) - _mean_under(x, 1 - inside)
        likeness = ((x - x.mean(axis=(2, 3), keepdims=True)) * contrast[:, :, None, None]).sum(axis=-1)
        likeness /= (contrast**2).sum(axis=-1)[..., None, None] + 1
        x += self.cues(jnp.stack([2 * inside - 1, likeness], axis=-1)) + self.places[...]
        x = self.tower(jax.lax.collapse(x, 0, 2)).reshape(x.shape)
        summary, fine = _mean_under(x, inside), unpatch(self.fine(maps), _DETAIL)
        whole = jnp.einsum("bhwc,brc->brhw", fine, self.filter(summary))
        canvas = jnp.array([0, 0, maps.shape[2], maps.shape[1]], np.float32) * self.stride
        change = resize(self.cells(x)[..., 0], self.size) + reframe(whole, canvas, frames, self.size)
        return Outlines(frames, _PRIOR * (prior - 0.5) + change, self.quality(x.mean(axis=(2, 3)) + summary)[..., 0])


def _mean_under(rois: Float[Array, "b r s s c"], masks: Float[Array, "b r s s"]) -> Float[Array, "b r c"]:
    return (rois * masks[..., None]).sum(axis=(2, 3)) / (masks.sum(axis=(2, 3))[..., None] + 1e-3)
