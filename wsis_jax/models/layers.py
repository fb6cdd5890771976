"""Layers whose matmuls read `dtype`. Weights and activations stay float32.

Weights enter through `jax.device_put`, because `jnp.asarray` compiles a program for each new shape.
"""

import functools
import math
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from flax import nnx
from jax.typing import DTypeLike
from jaxtyping import Array, Float, UInt8

from wsis_jax.ops.matmul import matmul

IMAGENET_MEAN, IMAGENET_STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
_CACHED_LOGITS = 2**20


class Dense(nnx.Module):
    def __init__(self, kernel: Float[Array | np.ndarray, "i o"], bias: Array | np.ndarray, dtype: DTypeLike) -> None:
        self.kernel, self.bias, self.dtype = nnx.Param(jax.device_put(kernel)), nnx.Param(jax.device_put(bias)), dtype

    @classmethod
    def new(
        cls, inputs: int, outputs: int, dtype: DTypeLike, rng: np.random.Generator, std: float | None = None
    ) -> "Dense":
        """Gaussian weights, with He's deviation unless given. NumPy draws them, which compiles nothing."""
        kernel = rng.standard_normal((inputs, outputs), np.float32) * ((2 / inputs) ** 0.5 if std is None else std)
        return cls(kernel, np.zeros(outputs, np.float32), dtype)

    @classmethod
    def load(cls, tensors: dict[str, np.ndarray], name: str, dtype: DTypeLike) -> "Dense":
        """From a PyTorch `Linear`."""
        return cls(tensors[f"{name}.weight"].T, tensors[f"{name}.bias"], dtype)

    def __call__(self, x: Float[Array, "... i"]) -> Float[Array, "... o"]:
        rows = matmul(x.reshape(-1, x.shape[-1]), self.kernel[...], self.dtype) + self.bias[...]
        return rows.reshape(*x.shape[:-1], -1)


class LayerNorm(nnx.Module):
    def __init__(self, scale: np.ndarray, bias: np.ndarray, epsilon: float = 1e-6) -> None:
        self.scale, self.bias, self.epsilon = nnx.Param(jax.device_put(scale)), nnx.Param(jax.device_put(bias)), epsilon

    @classmethod
    def new(cls, channels: int) -> "LayerNorm":
        return cls(np.ones(channels, np.float32), np.zeros(channels, np.float32))

    @classmethod
    def load(cls, tensors: dict[str, np.ndarray], name: str, epsilon: float = 1e-6) -> "LayerNorm":
        return cls(tensors[f"{name}.weight"], tensors[f"{name}.bias"], epsilon)

    def __call__(self, x: Float[Array, "... c"]) -> Float[Array, "... c"]:
        normed = jax.nn.standardize(x, epsilon=self.epsilon, algorithm="stable")  # type: ignore[call-arg]
        return normed * self.scale[...] + self.bias[...]


def attention(
    query: Float[Array, "b heads q d"],
    key: Float[Array, "b heads k d"],
    value: Float[Array, "b heads k d"],
    dtype: DTypeLike,
) -> Float[Array, "b heads q d"]:
    """Scaled dot-product attention."""
    whole, in_pieces = (functools.partial(attend, dtype=dtype) for attend in (_attend, _attend_in_pieces))
    if math.prod(query.shape[:-1]) * key.shape[-2] <= 2 * _CACHED_LOGITS:
        return whole(query, key, value)
    return jax.lax.platform_dependent(query, key, value, cpu=in_pieces, default=whole)


def _attend(query: Array, key: Array, value: Array, dtype: DTypeLike) -> Array:
    logits = matmul(query * query.shape[-1] ** -0.5, key.mT, dtype)
    weights = jnp.exp(logits - jax.lax.stop_gradient(logits.max(axis=-1, keepdims=True)))
    # Normalising after the sum divides q * d numbers in place of q * k.
    return matmul(weights, value, dtype) / weights.sum(axis=-1, keepdims=True)


def _attend_in_pieces(query: Array, key: Array, value: Array, dtype: DTypeLike) -> Array:
    """A few heads, or a block of one head's queries, at a time, so that the logits stay in the CPU's cache."""
    heads = tuple(part.reshape(-1, *part.shape[-2:]) for part in (query, key, value))
    logits = query.shape[-2] * key.shape[-2]
    blocks = _divisor_near(query.shape[-2], logits / _CACHED_LOGITS)
    together = _divisor_near(len(heads[0]), _CACHED_LOGITS / logits)

    def one_head(head: tuple[Array, ...]) -> Array:
        if blocks == 1:
            return _attend(head[0], head[1], head[2], dtype)
        queries = head[0].reshape(blocks, -1, query.shape[-1])
        return jax.lax.map(lambda block: _attend(block, head[1], head[2], dtype), queries)

    return jax.lax.map(one_head, heads, batch_size=together if together > 1 else None).reshape(*query.shape[:-1], -1)


def _divisor_near(number: int, target: float) -> int:
    """Equal pieces compile once, where a remainder would compile again."""
    return min((d for d in range(1, number + 1) if number % d == 0), key=lambda d: abs(math.log(d / target)))


def gelu(x: Array) -> Array:
    """The exact GELU. `jax.nn.gelu` goes through erfc, which is much slower than erf on a CPU."""
    return 0.5 * x * (1 + jax.lax.erf(x * 0.5**0.5))


def dropout(x: Float[Array, "b ... c"], keys: Array | None, rate: float) -> Float[Array, "b ... c"]:
    """Drop whole channels of each example, by that example's key. Prediction gives no keys."""
    if keys is None or not rate:
        return x
    kept = jax.vmap(lambda key: jax.random.bernoulli(key, 1 - rate, x.shape[-1:]))(keys)
    return x * jnp.expand_dims(kept / (1 - rate), range(1, x.ndim - 1))


def fold_in(keys: Array | None, number: int) -> Array | None:
    """Other keys for the same examples, for a second use of randomness."""
    return None if keys is None else jax.vmap(jax.random.fold_in, (0, None))(keys, number)


def imagenet_normalise(images: UInt8[Array, "... 3"]) -> Float[Array, "... 3"]:
    return (images / 255 - np.array(IMAGENET_MEAN, np.float32)) / np.array(IMAGENET_STD, np.float32)


def round_kernels(model: Any) -> None:
    """Store each Dense kernel in the type that its matmul reads. For models that will not train: it saves a cast."""
    for _, module in nnx.iter_modules(model):
        if isinstance(module, Dense) and module.kernel.dtype != module.dtype:
            module.kernel = nnx.Param(jax.device_put(np.asarray(module.kernel[...]).astype(module.dtype)))


def patches(images: Float[Array, "b height width c"], side: int) -> Float[Array, "b h w side*side*c"]:
    """Each `side` by `side` block of pixels as one vector."""
    batch, rows, columns = len(images), images.shape[1] // side, images.shape[2] // side
    return images.reshape(batch, rows, side, columns, -1).swapaxes(2, 3).reshape(batch, rows, columns, -1)


def unpatch(cells: Float[Array, "b h w side*side*c"], side: int) -> Float[Array, "b height width c"]:
    """The inverse of `patches`."""
    batch, rows, columns, _ = cells.shape
    return cells.reshape(batch, rows, columns, side, -1).swapaxes(2, 3).reshape(batch, rows * side, columns * side, -1)


class Frozen(nnx.Variable):
    """A weight that neither trains nor goes into checkpoints."""


def freeze(model: Any) -> None:
    for _, module in nnx.iter_modules(model):
        for name, value in list(vars(module).items()):
            if isinstance(value, nnx.Param):
                setattr(module, name, Frozen(value[...]))
