"""YOLO's heads, and what the numbers of their grid mean."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from flax import nnx
from jax.typing import DTypeLike
from jaxtyping import Array, Float, Key
from ml_collections import ConfigDict

from wsis_jax.models.backbones.darknet import leaky
from wsis_jax.models.convolution import Conv, Maps, Tower
from wsis_jax.models.layers import Dense, dropout, patches


class Grid(NamedTuple):
    codes: Float[Array, "b h w boxes 4"]  # the centre from its cell's middle, in cells; the roots of the sides' shares
    confidence: Float[Array, "b h w boxes"]  # Schmidt 2017, eq. 4.1
    classes: Float[Array, "b h w classes"]  # given that an object's centre is in the cell

    @classmethod
    def of(cls, values: Maps, boxes: int) -> "Grid":
        predictors = values[..., : 5 * boxes].reshape(*values.shape[:3], boxes, 5)
        return cls(predictors[..., :4], predictors[..., 4], values[..., 5 * boxes :])

    def boxes(self) -> Float[Array, "b h w boxes 4"]:
        """In shares of the canvas's sides."""
        rows, columns = self.codes.shape[1:3]
        middles = np.stack(np.meshgrid(np.arange(0.5, columns), np.arange(0.5, rows)), axis=-1)[:, :, None]
        centres, half = (middles + self.codes[..., :2]) / np.array((columns, rows)), self.codes[..., 2:] ** 2 / 2
        return jnp.concatenate([centres - half, centres + half], axis=-1)


def _first_bias(config: ConfigDict, classes: int) -> np.ndarray:
    """A cell's predictors start at different sizes, so that each takes charge of its own kind of object."""
    roots = np.linspace(0.3, 0.7, config.boxes)
    return np.concatenate([*([0, 0, root, root, 0] for root in roots), np.zeros(classes)]).astype(np.float32)


class ConnectedHead(nnx.Module):
    """The published one: the last 4 convolutions, and two fully connected layers."""

    def __init__(
        self, shape: tuple[int, int, int], config: ConfigDict, classes: int, dtype: DTypeLike, rng: np.random.Generator
    ) -> None:
        """`shape` is that of the backbone's output."""
        width, cells, bias = config.width, shape[0] * shape[1] // 4, _first_bias(config, classes)
        layers = ((shape[2], 1), (width, 2), (width, 1), (width, 1))
        self.convs = nnx.List(Conv.new(3, inputs, width, dtype, rng, stride) for inputs, stride in layers)
        self.hidden, self.rate = Dense.new(cells * width, config.hidden, dtype, rng), config.dropout
        self.out = Dense.new(config.hidden, cells * len(bias), dtype, rng, std=1e-4)
        self.out.bias[...] = jnp.tile(bias, cells)

    def __call__(self, x: Maps, keys: Key[Array, " b"] | None = None) -> Maps:
        for conv in self.convs:
            x = leaky(conv(x))
        return self.out(dropout(leaky(self.hidden(jax.lax.collapse(x, 1))), keys, self.rate)).reshape(*x.shape[:3], -1)


class SlidingHead(nnx.Module):
    """Dilated convolutions see as far as a fully connected layer, and share what each place learns from few images."""

    def __init__(
        self, shape: tuple[int, int, int], config: ConfigDict, classes: int, dtype: DTypeLike, rng: np.random.Generator
    ) -> None:
        width, bias, self.rate = config.width, _first_bias(config, classes), config.dropout
        self.narrow, self.join = Dense.new(shape[2], width, dtype, rng), Dense.new(4 * width, width, dtype, rng)
        self.tower = Tower(width, config.dilations, dtype, rng)
        self.out = Dense.new(width, len(bias), dtype, rng, std=1e-3)
        self.out.bias[...] = jax.device_put(bias)

    def __call__(self, x: Maps, keys: Key[Array, " b"] | None = None) -> Maps:
        return self.out(self.tower(self.join(patches(leaky(self.narrow(dropout(x, keys, self.rate))), 2))))
