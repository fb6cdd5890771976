"""VGG-16 (Simonyan and Zisserman 2015), pretrained on ImageNet's class labels."""

import jax
import numpy as np
from flax import nnx
from jax.typing import DTypeLike
from jaxtyping import Array, Float, UInt8

from wsis_jax.models.convolution import Conv, max_pool
from wsis_jax.models.layers import Dense, freeze, imagenet_normalise
from wsis_jax.models.pretrained import Pretrained

_STAGES = ((0, 2), (5, 7), (10, 12, 14), (17, 19, 21), (24, 26, 28))  # the convolutions' numbers in timm's weights


class Vgg16(nnx.Module):
    """The 13 convolutions, without the last pooling. The first `frozen_layers` of them do not train."""

    stride, channels = 16, 512

    def __init__(self, weights: Pretrained, dtype: DTypeLike, frozen_layers: int = 0) -> None:
        tensors = weights.tensors()
        self.weights, self.dtype = weights, dtype
        self.stages = nnx.List(nnx.List(Conv.load(tensors, f"features.{i}", dtype) for i in stage) for stage in _STAGES)
        for conv in [conv for stage in self.stages for conv in stage][:frozen_layers]:
            freeze(conv)

    def __call__(self, images: UInt8[Array, "b height width 3"]) -> Float[Array, "b h w c"]:
        x = imagenet_normalise(images)
        for number, stage in enumerate(self.stages):
            x = max_pool(x, 2) if number else x
            for conv in stage:
                x = jax.nn.relu(conv(x))
        return x

    def top_layers(self) -> tuple[Dense, Dense]:
        """New copies of fc6, which reads a flattened 7 x 7 x 512 map, and of fc7."""
        tensors = self.weights.tensors()
        return self._flattened(tensors, "pre_logits.fc1"), self._flattened(tensors, "pre_logits.fc2")

    def _flattened(self, tensors: dict[str, np.ndarray], name: str) -> Dense:
        kernel = tensors[f"{name}.weight"]
        return Dense(kernel.transpose(2, 3, 1, 0).reshape(-1, len(kernel)), tensors[f"{name}.bias"], self.dtype)
