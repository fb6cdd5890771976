"""A last mask head, for the boxes that the cascade settles on.

Convolutions on the box's cells find the object, and a filter that they predict reads its outline from a map four
times finer than the backbone's. Its frame is wider than the box, so a box that is a little short cuts nothing off.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from flax import nnx
from jax.typing import DTypeLike
from jaxtyping import Array, Float, Int
from ml_collections import ConfigDict

from wsis_jax.models.convolution import Maps, Tower
from wsis_jax.models.layers import Dense, unpatch
from wsis_jax.ops.boxes import sides
from wsis_jax.ops.warp import reframe, resize, warp

_CELLS, _DETAIL = 14, 4
_CENTRAL = np.outer(*[np.hanning(_CELLS) / np.hanning(_CELLS).sum()] * 2).astype(np.float32)


class Outlines(NamedTuple):
    frames: Float[Array, "b r 4"]
    logits: Float[Array, "b r s s"]  # over the frames
    quality: Float[Array, "b r"]  # the logit of each mask's IoU


class OutlineHead(nnx.Module):
    def __init__(
        self, channels: int, stride: int, classes: int, config: ConfigDict, dtype: DTypeLike, rng: np.random.Generator
    ) -> None:
        width, self.stride, self.dtype, self.size, self.margin = config.width, stride, dtype, config.size, config.margin
        self.coarse = Dense.new(channels, width, dtype, rng, std=channels**-0.5)
        self.fine = Dense.new(channels, _DETAIL**2 * config.fine_width, dtype, rng, std=0.01)
        self.places = nnx.Param(jnp.asarray(0.1 * rng.standard_normal((_CELLS, _CELLS, width), np.float32)))
        self.kinds = nnx.Param(jnp.zeros((width, classes)))
        self.gate = Dense.new(width, width, dtype, rng, std=width**-0.5)
        self.tower = Tower(width, config.dilations, dtype, rng)
        self.cells = Dense.new(width, 1, dtype, rng, std=0.01)
        self.filter = Dense.new(width, config.fine_width, dtype, rng, std=width**-0.5)
        self.quality = Dense.new(width, 1, dtype, rng, std=0.01)

    def __call__(self, maps: Maps, boxes: Float[Array, "b r 4"], class_id: Int[Array, "b r"]) -> Outlines:
        frames = boxes + jnp.tile(sides(boxes), 2) * self.margin * np.array([-1, -1, 1, 1], np.float32)
        x = warp(self.coarse(maps), frames / self.stride, _CELLS, self.dtype)
        # What lies in the middle of the box, and its class, say which of the things in it is meant.
        x += (
            x
            * self.gate(_summary(x) + jax.nn.one_hot(class_id, self.kinds.shape[1]) @ self.kinds[...].T)[
                :, :, None, None
            ]
            + self.places[...]
        )
        x = self.tower(jax.lax.collapse(x, 0, 2)).reshape(x.shape)
        summary, fine = _summary(x), unpatch(self.fine(maps), _DETAIL)
        whole = jnp.einsum("bhwc,brc->brhw", fine, self.filter(summary))
        canvas = jnp.array([0, 0, maps.shape[2], maps.shape[1]], np.float32) * self.stride
        logits = resize(self.cells(x)[..., 0], self.size) + reframe(whole, canvas, frames, self.size)
        return Outlines(frames, logits, self.quality(x.mean(axis=(2, 3)) + summary)[..., 0])


def _summary(x: Float[Array, "b r s s c"]) -> Float[Array, "b r c"]:
    return jnp.einsum("yx,bryxc->brc", _CENTRAL, x)
