"""Convolution and pooling over maps with the channels last."""

import functools
import itertools
from collections.abc import Sequence

import jax
import jax.numpy as jnp
import numpy as np
from flax import nnx
from jax.typing import DTypeLike
from jaxtyping import Array, Float, Key
from ml_collections import ConfigDict

from wsis_jax.models.layers import Dense, Frozen, LayerNorm, dropout
from wsis_jax.ops.matmul import matmul

Maps = Float[Array, "b h w c"]


class Conv(nnx.Module):
    """A square kernel of odd size, padded by half of it on every side, as in PyTorch."""

    def __init__(
        self,
        kernel: Float[np.ndarray, "k k i o"],
        bias: np.ndarray,
        dtype: DTypeLike,
        stride: int = 1,
        dilation: int = 1,
    ) -> None:
        self.kernel, self.bias = nnx.Param(jax.device_put(kernel)), nnx.Param(jax.device_put(bias))
        self.dtype, self.stride, self.dilation = dtype, stride, dilation

    @classmethod
    def new(
        cls,
        size: int,
        inputs: int,
        outputs: int,
        dtype: DTypeLike,
        rng: np.random.Generator,
        stride: int = 1,
        std: float = 0,
        dilation: int = 1,
    ) -> "Conv":
        """Gaussian weights, with He's deviation unless given."""
        kernel = rng.standard_normal((size, size, inputs, outputs), np.float32) * (std or (2 / inputs) ** 0.5 / size)
        return cls(kernel, np.zeros(outputs, np.float32), dtype, stride, dilation)

    @classmethod
    def load(cls, tensors: dict[str, np.ndarray], name: str, dtype: DTypeLike, stride: int = 1) -> "Conv":
        """From a PyTorch `Conv2d`; one without a bias gets zeros."""
        kernel = tensors[f"{name}.weight"]
        bias = tensors.get(f"{name}.bias", np.zeros(len(kernel), np.float32))
        return cls(kernel.transpose(2, 3, 1, 0), bias, dtype, stride)

    def __call__(self, x: Maps) -> Maps:
        # XLA's CPU backend is several times slower at a convolution's gradient than at a matmul's.
        on_cpu = self._convolve if isinstance(self.kernel, Frozen) else self._as_matmul
        return jax.lax.platform_dependent(x, self.kernel[...], cpu=on_cpu, default=self._in_dtype) + self.bias[...]

    def _in_dtype(self, x: Maps, kernel: Array) -> Maps:
        return self._convolve(x.astype(self.dtype), kernel.astype(self.dtype)).astype(jnp.float32)

    def _convolve(self, x: Maps, kernel: Array) -> Maps:
        padding, axes = [(len(kernel) // 2 * self.dilation,) * 2] * 2, ("NHWC", "HWIO", "NHWC")
        return jax.lax.conv_general_dilated(x, kernel, (self.stride,) * 2, padding, None, (self.dilation,) * 2, axes)

    def _as_matmul(self, x: Maps, kernel: Array) -> Maps:
        reach, (height, width) = len(kernel) // 2 * self.dilation, x.shape[1:3]
        padded = jnp.pad(x, [(0, 0), (reach, reach), (reach, reach), (0, 0)])
        offsets = itertools.product(range(0, 2 * reach + 1, self.dilation), repeat=2)
        shifted = [padded[:, y : y + height : self.stride, x : x + width : self.stride] for y, x in offsets]
        patches = jnp.concatenate(shifted, axis=-1)
        rows = matmul(patches.reshape(-1, patches.shape[-1]), kernel.reshape(patches.shape[-1], -1), self.dtype)
        return rows.reshape(*patches.shape[:3], -1)


class Tower(nnx.Module):
    """Residual 3 x 3 convolutions of one width. Its output is normalised."""

    def __init__(self, width: int, dilations: Sequence[int], dtype: DTypeLike, rng: np.random.Generator) -> None:
        self.convs = nnx.List(
            Conv.new(3, width, width, dtype, rng, std=0.2 / width**0.5, dilation=d) for d in dilations
        )
        self.norms = nnx.List(LayerNorm.new(width) for _ in range(len(dilations) + 1))

    def __call__(self, x: Maps) -> Maps:
        for norm, conv in zip(self.norms, self.convs, strict=False):
            x += conv(jax.nn.relu(norm(x)))
        return self.norms[-1](x)


class Adapter(nnx.Module):
    """What a frozen backbone needs before a classifier: fewer channels, a summary of the whole view, and a Tower."""

    def __init__(self, channels: int, config: ConfigDict, dtype: DTypeLike, rng: np.random.Generator) -> None:
        self.embed, self.rate = Dense.new(channels, config.width, dtype, rng, std=0.5 * channels**-0.5), config.dropout
        self.cue = nnx.Param(jax.device_put(rng.standard_normal(config.width, np.float32)))
        self.gate = Dense.new(config.width, 2 * config.width, dtype, rng, std=0.01)
        self.tower = Tower(config.width, config.dilations, dtype, rng)

    def __call__(self, x: Maps, keys: Key[Array, " b"] | None, region: Maps | None = None) -> Maps:
        """`region` is one channel, which says what to look at. The summary is then of that part."""
        x, region = self.embed(dropout(x, keys, self.rate)), jnp.ones_like(x[..., :1]) if region is None else region
        summary = (x * region).sum(axis=(1, 2), keepdims=True) / (region.sum(axis=(1, 2), keepdims=True) + 1e-3)
        scale, shift = jnp.split(self.gate(summary), 2, axis=-1)
        return self.tower(x * (1 + scale) + shift + (region - 1) * self.cue[...])


def upsample(x: Maps, factor: int) -> Maps:
    return jax.image.resize(x, (len(x), x.shape[1] * factor, x.shape[2] * factor, x.shape[3]), "linear")


def max_pool(x: Float[Array, "... h w c"], factor: int) -> Float[Array, "... rows columns c"]:
    """The maximum of each `factor` by `factor` block. Both sides must be multiples of `factor`."""
    height, width, channels = x.shape[-3:]
    blocks = x.reshape(*x.shape[:-3], height // factor, factor, width // factor, factor, channels)
    # Pairwise maxima fuse with their neighbours, and their gradient needs no count of ties.
    corners = [blocks[..., y, :, x, :] for y, x in itertools.product(range(factor), repeat=2)]
    return functools.reduce(lambda best, other: jnp.where(other > best, other, best), corners)
