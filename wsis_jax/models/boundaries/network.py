"""Side outputs of several depths, each supervised, and their fusion. Colours say where an edge is, and the
backbone whether it parts two things."""

import jax
import jax.numpy as jnp
import numpy as np
from flax import nnx
from jax.typing import DTypeLike
from jaxtyping import Array, Float, UInt8
from ml_collections import ConfigDict

from wsis_jax.models.backbones.colours import opponents
from wsis_jax.models.convolution import Conv, Maps, Tower
from wsis_jax.models.layers import Dense, imagenet_normalise, patches, unpatch
from wsis_jax.ops.affinity import neighbours

STRIDE = 2  # of the output
_REACHES = (1, 2)
SIDES = ("colours", "features", "joint", "fused")


class Boundaries(nnx.Module):
    def __init__(
        self, channels: int, layers: int, stride: int, config: ConfigDict, dtype: DTypeLike, rng: np.random.Generator
    ) -> None:
        """The backbone gives `channels` in all, from `layers` of its depths."""
        width, fine, self.layers, self.factor = config.width, config.fine_width, layers, stride // STRIDE
        self.embed = Dense.new(channels, width, dtype, rng, std=0.3 * channels**-0.5)
        self.contrast = Dense.new(8 * layers, width, dtype, rng)
        self.tower = Tower(width, (1, 1), dtype, rng)
        self.spread = Dense.new(width, self.factor**2 * fine, dtype, rng, std=0.01)
        self.first = Conv.new(3, 3 * STRIDE**2 + 2 * len(_REACHES), fine, dtype, rng)
        self.second = Conv.new(3, fine, fine, dtype, rng, dilation=2)
        self.third = Conv.new(3, fine, fine, dtype, rng)
        self.sides = nnx.List(
            Dense(np.full((fine, 1), 0.02, np.float32), np.array([-2], np.float32), dtype) for _ in range(3)
        )
        self.fusion = nnx.Param(jnp.array([0.1, 0.2, 0.7]))

    def __call__(self, features: Maps, pixels: UInt8[Array, "b height width 3"]) -> Float[Array, "b h w 4"]:
        """The logits of SIDES."""
        deep = self.tower(self.embed(features) + self.contrast(_contrasts(features, self.layers)))
        deep = unpatch(self.spread(deep), self.factor)
        shallow = jax.nn.relu(self.first(_colour_inputs(pixels)))
        joint = jax.nn.relu(self.third(jax.nn.relu(self.second(shallow) + deep))) + deep
        sides = jnp.concatenate([side(x) for side, x in zip(self.sides, (shallow, deep, joint), strict=True)], axis=-1)
        return jnp.concatenate([sides, (sides * self.fusion[...]).sum(axis=-1, keepdims=True)], axis=-1)


def _contrasts(features: Maps, layers: int) -> Maps:
    """How unlike its eight neighbours each cell is at each depth, which holds for objects of any kind."""
    cells = features.reshape(*features.shape[:3], layers, -1)
    cells *= jax.lax.rsqrt((cells**2).sum(axis=-1, keepdims=True) + 1e-6)
    return 4 * jnp.concatenate([0.8 - (cells * other).sum(axis=-1) for other in neighbours(cells, (1,))], axis=-1)


def _colour_inputs(pixels: UInt8[Array, "b height width 3"]) -> Maps:
    """The pixels, and the steepness of their luma and of their chroma at each reach."""
    blocks = patches(imagenet_normalise(pixels), STRIDE)
    colours, slopes = opponents(blocks.reshape(*blocks.shape[:3], -1, 3).mean(axis=3)), []
    for reach in _REACHES:
        _, above, _, left, right, _, below, _ = neighbours(colours, (reach,))
        squared = (right - left) ** 2 + (below - above) ** 2
        slopes += [squared[..., 0], squared[..., 1] + squared[..., 2]]
    return jnp.concatenate([blocks / 2, jnp.log1p(8 * jnp.sqrt(jnp.stack(slopes, axis=-1))) - 0.7], axis=-1)
