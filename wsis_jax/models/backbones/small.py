"""A backbone that trains from nothing in minutes, for simple pictures. It needs no download."""

import jax
import numpy as np
from flax import nnx
from jax.typing import DTypeLike
from jaxtyping import Array, UInt8

from wsis_jax.models.convolution import Maps, Tower
from wsis_jax.models.layers import Dense, imagenet_normalise, patches


class SmallNet(nnx.Module):
    """A linear embedding of 8 x 8 patches, then residual 3 x 3 convolutions."""

    stride, channels = 8, 48

    def __init__(self, dtype: DTypeLike, rng: np.random.Generator, depth: int = 3) -> None:
        self.embed = Dense.new(3 * self.stride**2, self.channels, dtype, rng)
        self.tower = Tower(self.channels, (1,) * depth, dtype, rng)

    def __call__(self, images: UInt8[Array, "b height width 3"]) -> Maps:
        return self.tower(jax.nn.relu(self.embed(patches(imagenet_normalise(images), self.stride))))
