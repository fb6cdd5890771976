"""How boxes pass from one stage to the next, the same in training and in prediction."""

from functools import partial

import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Int
from ml_collections import ConfigDict

from wsis_jax.models.cascade.network import Levels, Outputs
from wsis_jax.ops import boxes as box_ops
from wsis_jax.ops.select import nms


def anchors_of(levels: Levels, stride: int, config: ConfigDict) -> Float[Array, "n 4"]:
    (rows, columns), scales, ratios = levels.maps.shape[1:3], config.rpn.anchor_scales, config.rpn.anchor_ratios
    return jnp.asarray(box_ops.anchors(rows, columns, stride, scales, ratios))


def propose(
    logits: Float[Array, "b n"],
    deltas: Float[Array, "b n 4"],
    sizes: Float[Array, "b 2"],
    anchors: Float[Array, "n 4"],
    counts: tuple[int, int],
    config: ConfigDict,
) -> tuple[Float[Array, "b p 4"], Bool[Array, "b p"]]:
    """Stage 1's best boxes. `counts` says how many enter suppression, and how many leave it."""
    return jax.vmap(partial(_propose, anchors=anchors, counts=counts, config=config))(logits, deltas, sizes)


def _propose(
    logits: Array, deltas: Array, size: Array, anchors: Array, counts: tuple[int, int], config: ConfigDict
) -> tuple[Array, Array]:
    on_image = (anchors[:, :2] + anchors[:, 2:] <= 2 * size + config.rpn.min_side).all(axis=1)
    scores, best = jax.lax.top_k(
        jnp.where(on_image, jax.lax.stop_gradient(logits), -jnp.inf), min(counts[0], len(logits))
    )
    boxes = box_ops.clip(box_ops.decode(box_ops.clip_gradient(deltas[best], config.box_gradient), anchors[best]), size)
    scores = jnp.where((box_ops.sides(boxes) >= config.rpn.min_side).all(axis=1), scores, -jnp.inf)
    kept, _, present = nms(jax.lax.stop_gradient(boxes), scores[:, None], config.rpn.nms_iou, counts[1])
    return boxes[kept], present


def deltas_of(outputs: Outputs, class_id: Int[Array, "b r"]) -> Float[Array, "b r 4"]:
    return jnp.take_along_axis(outputs.deltas, class_id[..., None, None], axis=2)[:, :, 0]


def regress(
    outputs: Outputs, rois: Float[Array, "b r 4"], sizes: Float[Array, "b 2"], config: ConfigDict
) -> Float[Array, "b r 4"]:
    """The boxes for stage 4: each RoI moved as its likeliest class says."""
    deltas = box_ops.clip_gradient(
        deltas_of(outputs, outputs.instance_logits[..., 1:].argmax(axis=-1)), config.box_gradient
    )
    return box_ops.clip(box_ops.decode(deltas * jnp.array(config.rois.delta_scales), rois), sizes[:, None])
