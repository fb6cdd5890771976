"""VGG-16 (Simonyan and Zisserman 2015), pretrained on ImageNet's class labels."""

import jax
import jax.numpy as jnp
import numpy as np
from flax import nnx
from jax.typing import DTypeLike
from jaxtyping import Array, UInt8

from wsis_jax.models.convolution import Conv, Maps, max_pool
from wsis_jax.models.layers import Dense, freeze, imagenet_normalise
from wsis_jax.models.pretrained import Pretrained

_STAGES = ((0, 2), (5, 7), (10, 12, 14), (17, 19, 21), (24, 26, 28))  # the convolutions' numbers in timm's weights


class Vgg16(nnx.Module):
    """The 13 convolutions, without the last pooling. The first `frozen_layers` of them do not train.

    `dilated` is DeepLab's form, with twice the cells along a side. With `box`, the pixels have a fourth channel.
    """

    channels = 512

    def __init__(
        self, weights: Pretrained, dtype: DTypeLike, frozen_layers: int = 0, dilated: bool = False, box: bool = False
    ) -> None:
        tensors = weights.tensors()
        if box:  # with zeros, so that it starts as the pretrained network
            tensors["features.0.weight"] = np.pad(tensors["features.0.weight"], [(0, 0), (0, 1), (0, 0), (0, 0)])
        self.weights, self.dtype, self.dilated, self.stride = weights, dtype, dilated, 8 if dilated else 16
        self.stages = nnx.List(nnx.List(Conv.load(tensors, f"features.{i}", dtype) for i in stage) for stage in _STAGES)
        for conv in self.stages[-1]:
            conv.dilation = 2 if dilated else 1
        for conv in [conv for stage in self.stages for conv in stage][:frozen_layers]:
            freeze(conv)

    def __call__(self, images: UInt8[Array, "b height width channels"]) -> Maps:
        x = jnp.concatenate([imagenet_normalise(images[..., :3]), images[..., 3:] / 255], axis=-1)
        for number, stage in enumerate(self.stages):
            if number:
                x = pool_in_place(x) if self.dilated and stage is self.stages[-1] else max_pool(x, 2)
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


def pool_in_place(x: Maps) -> Maps:
    """A 3 x 3 maximum that keeps every cell."""
    return nnx.max_pool(x, (3, 3), padding="SAME")
