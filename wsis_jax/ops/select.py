"""Choosing a fixed number of things in one image, with a flag for the places that stay empty."""

from collections.abc import Sequence

import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Int, Key

from wsis_jax.ops.boxes import iou


def nms(
    boxes: Float[Array, "n 4"], scores: Float[Array, "n classes"], threshold: float, count: int
) -> tuple[Int[Array, " count"], Int[Array, " count"], Bool[Array, " count"]]:
    """The best survivors of greedy suppression within each class: their boxes' indices, classes and flags.

    A score of minus infinity marks a box that is not there.
    """
    classes = scores.shape[1]

    def keep_best(left: Array, _: None) -> tuple[Array, tuple[Array, Array, Array]]:
        index, class_id = jnp.divmod(left.argmax(), classes)
        covered = (iou(boxes, boxes[index]) > threshold) | (jnp.arange(len(boxes)) == index)
        suppressed = covered[:, None] & (jnp.arange(classes) == class_id)
        return jnp.where(suppressed, -jnp.inf, left), (index, class_id, left[index, class_id] > -jnp.inf)

    return jax.lax.scan(keep_best, scores, length=count)[1]


def sample(
    key: Key[Array, ""], tiers: Sequence[tuple[Bool[Array, " n"], int]], count: int
) -> tuple[Int[Array, " count"], Bool[Array, " count"]]:
    """Random indices: members of the first tier up to its quota, then of the next, until there are `count`."""
    luck = jax.random.uniform(key, tiers[0][0].shape, maxval=0.99)
    priority = jnp.full_like(luck, -1)
    for rank, (members, quota) in enumerate(reversed(tiers)):
        if quota < min(count, len(luck)):
            members &= luck > jax.lax.top_k(jnp.where(members, luck, -1), quota + 1)[0].min()
        priority = jnp.where(members, rank + luck, priority)
    best, indices = jax.lax.top_k(priority, min(count, len(luck)))
    return indices, best >= 0
