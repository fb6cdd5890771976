"""The first 20 of YOLO's 24 convolutions (Redmon et al. 2016, figure 3), from random weights."""

import jax
import numpy as np
from flax import nnx
from jax.typing import DTypeLike
from jaxtyping import Array, UInt8

from wsis_jax.models.convolution import Conv, Maps, max_pool
from wsis_jax.models.layers import imagenet_normalise

# Each convolution's size and channels. A 2 x 2 pooling lies between the stages.
_STAGES = (
    [(7, 64)],
    [(3, 192)],
    [(1, 128), (3, 256), (1, 256), (3, 512)],
    [*[(1, 256), (3, 512)] * 4, (1, 512), (3, 1024)],
    [(1, 512), (3, 1024)] * 2,
)


def leaky(x: Array) -> Array:
    return jax.nn.leaky_relu(x, 0.1)


class Darknet(nnx.Module):
    stride = 32

    def __init__(self, dtype: DTypeLike, rng: np.random.Generator) -> None:
        self.stages, self.channels = nnx.List[nnx.List](nnx.List() for _ in _STAGES), 3
        for stage, layers in zip(self.stages, _STAGES, strict=True):
            for size, channels in layers:
                stage.append(Conv.new(size, self.channels, channels, dtype, rng, stride=2 if size == 7 else 1))
                self.channels = channels

    def __call__(self, images: UInt8[Array, "b height width 3"]) -> Maps:
        x = imagenet_normalise(images)
        for number, stage in enumerate(self.stages):
            x = max_pool(x, 2) if number else x
            for conv in stage:
                x = leaky(conv(x))
        return x
