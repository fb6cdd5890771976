"""Spreading evidence between cells that look alike."""

import itertools
from collections.abc import Sequence

import jax
import jax.numpy as jnp
import numpy as np
from jax.typing import DTypeLike
from jaxtyping import Array, Float

from wsis_jax.ops.matmul import matmul

Plane = Float[Array, "b h w"]
Similarity = Float[Array, "b h*w h*w"]


def similarity(features: Float[Array, "b h w c"], dtype: DTypeLike) -> Similarity:
    """The cosine between every two cells, once what all the cells share is taken out."""
    cells = jax.lax.collapse(features, 1, 3)
    cells -= cells.mean(axis=1, keepdims=True)
    cells *= jax.lax.rsqrt((cells**2).sum(axis=-1, keepdims=True) + 1e-6)
    return matmul(cells, cells.mT, dtype)


def inside_share(alike: Similarity, inside: Plane, temperature: float = 0.2, rounds: int = 3) -> Plane:
    """How much of what resembles each cell is the object, and not outside its box. The object starts as the box."""
    weights = _weights(alike, temperature)
    outside, share = _gather(weights, 1 - inside) + 1e-3, jnp.ones_like(inside)
    for _ in range(rounds):
        support = _gather(weights, share * inside)
        share = support / (support + outside)
    return share


def lookalike_mean(alike: Similarity, values: Plane, temperature: float) -> Plane:
    """Each cell's mean of `values` over the other cells, by how much they resemble it."""
    weights = _weights(alike, temperature)
    return _gather(weights, values) / _gather(weights, jnp.ones_like(values))


def colour_field(
    logits: Plane, colours: Float[Array, "b h w 3"], reaches: Sequence[int], weight: float, sigma: float, steps: int
) -> Plane:
    """Mean-field inference: of its eight neighbours at each reach, a pixel follows those that share its colour."""
    gaps = [sum((other - plane) ** 2 for plane, other in pairs) for pairs in _colour_pairs(colours, reaches)]
    links = jnp.exp(jnp.stack(gaps) / (-2 * sigma**2))
    links *= weight / (links.sum(axis=0) + 1)

    def step(_: int, current: Plane) -> Plane:
        votes = neighbours(jnp.tanh(current / 2), reaches)
        return logits + sum(link * vote for link, vote in zip(links, votes, strict=True))

    return jax.lax.fori_loop(0, steps, step, logits)


def _colour_pairs(colours: Array, reaches: Sequence[int]) -> list[list[tuple[Plane, Plane]]]:
    planes = jnp.unstack(colours, axis=-1)
    shifted = zip(*(neighbours(plane, reaches) for plane in planes), strict=True)
    return [list(zip(planes, others, strict=True)) for others in shifted]


def neighbours(maps: Float[Array, "b h w ..."], reaches: Sequence[int]) -> list[Array]:
    """The maps as seen from the eight cells around each, in reading order, at each reach."""
    far, (height, width) = max(reaches), maps.shape[1:3]
    padded = jnp.pad(maps, [(0, 0), (far, far), (far, far), *[(0, 0)] * (maps.ndim - 3)], mode="edge")
    moves = [(y, x) for reach in reaches for y, x in itertools.product((-reach, 0, reach), repeat=2) if y or x]
    return [padded[:, far + y : far + y + height, far + x : far + x + width] for y, x in moves]


def _weights(alike: Similarity, temperature: float) -> Similarity:
    return jnp.exp((alike - 1) / temperature) * (1 - np.eye(alike.shape[1], dtype=np.float32))


def _gather(weights: Similarity, values: Plane) -> Plane:
    return (weights @ values.reshape(len(values), -1, 1)).reshape(values.shape)
