"""ResNet (He et al. 2016) of any depth, pretrained on ImageNet's class labels."""

import itertools

import jax
import numpy as np
from flax import nnx
from jax.typing import DTypeLike
from jaxtyping import Array, UInt8

from wsis_jax.models.convolution import Conv, Maps
from wsis_jax.models.layers import Frozen, freeze, imagenet_normalise
from wsis_jax.models.pretrained import Pretrained, Tensors


class NormedConv(nnx.Module):
    """A convolution and its batch norm, which is fixed: batches are too small to estimate its statistics."""

    def __init__(self, tensors: Tensors, conv: str, norm: str, dtype: DTypeLike, stride: int = 1) -> None:
        self.conv = Conv.load(tensors, conv, dtype, stride)
        scale = tensors[f"{norm}.weight"] / np.sqrt(tensors[f"{norm}.running_var"] + 1e-5)
        self.scale = Frozen(jax.device_put(scale))
        self.shift = Frozen(jax.device_put(tensors[f"{norm}.bias"] - scale * tensors[f"{norm}.running_mean"]))
        self.conv.bias = Frozen(self.conv.bias[...])  # type: ignore[assignment]

    def __call__(self, x: Maps) -> Maps:
        return self.conv(x) * self.scale[...] + self.shift[...]


class Block(nnx.Module):
    """Two convolutions, or a bottleneck of three. The first 3 x 3 one has the stride."""

    def __init__(self, tensors: Tensors, name: str, dtype: DTypeLike, stride: int) -> None:
        strides = (1, stride, 1) if f"{name}.conv3.weight" in tensors else (stride, 1)
        self.layers = nnx.List(
            NormedConv(tensors, f"{name}.conv{i}", f"{name}.bn{i}", dtype, step) for i, step in enumerate(strides, 1)
        )
        conv, norm = f"{name}.downsample.0", f"{name}.downsample.1"
        self.shortcut = NormedConv(tensors, conv, norm, dtype, stride) if f"{conv}.weight" in tensors else None

    def __call__(self, x: Maps) -> Maps:
        y = x
        for number, layer in enumerate(self.layers):
            y = layer(jax.nn.relu(y) if number else y)
        return jax.nn.relu(y + (x if self.shortcut is None else self.shortcut(x)))


class ResNet(nnx.Module):
    """The stem and the first three stages. The first `frozen_layers` of those four do not train."""

    stride = 16

    def __init__(self, weights: Pretrained, dtype: DTypeLike, frozen_layers: int = 0) -> None:
        tensors = weights.tensors()
        self.stem = NormedConv(tensors, "conv1", "bn1", dtype, stride=2)
        self.stages = nnx.List(_stage(tensors, number, dtype) for number in (1, 2, 3))
        self.channels = len(self.stages[-1][-1].layers[-1].scale[...])
        for part in [self.stem, *self.stages][:frozen_layers]:
            freeze(part)

    def __call__(self, images: UInt8[Array, "b height width 3"]) -> Maps:
        x = nnx.max_pool(jax.nn.relu(self.stem(imagenet_normalise(images))), (3, 3), (2, 2), [(1, 1), (1, 1)])
        for block in itertools.chain(*self.stages):
            x = block(x)
        return x


def _stage(tensors: Tensors, number: int, dtype: DTypeLike) -> nnx.List:
    depth = next(i for i in itertools.count(1) if f"layer{number}.{i}.conv1.weight" not in tensors)
    return nnx.List(Block(tensors, f"layer{number}.{i}", dtype, 2 if number > 1 and not i else 1) for i in range(depth))
