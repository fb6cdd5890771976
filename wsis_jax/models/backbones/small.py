"""A backbone that trains from nothing in minutes, for simple pictures. It needs no download."""

import jax
import numpy as np
from flax import nnx
from jax.typing import DTypeLike
from jaxtyping import Array, UInt8

from wsis_jax.models.convolution import Conv, Maps
from wsis_jax.models.layers import Dense, LayerNorm, imagenet_normalise, patches


class SmallNet(nnx.Module):
    """A linear embedding of 8 x 8 patches, then residual 3 x 3 convolutions."""

    stride, channels = 8, 48

    def __init__(self, dtype: DTypeLike, rng: np.random.Generator, depth: int = 3) -> None:
        self.embed = Dense.new(3 * self.stride**2, self.channels, dtype, rng)
        self.convs = nnx.List(Conv.new(3, self.channels, self.channels, dtype, rng) for _ in range(depth))
        self.norms = nnx.List(LayerNorm.new(self.channels) for _ in range(depth + 1))

    def __call__(self, images: UInt8[Array, "b height width 3"]) -> Maps:
        x = jax.nn.relu(self.embed(patches(imagenet_normalise(images), self.stride)))
        for norm, conv in zip(self.norms, self.convs, strict=False):
            x += jax.nn.relu(conv(norm(x)))
        return self.norms[-1](x)
