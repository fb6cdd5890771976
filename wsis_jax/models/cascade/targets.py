"""What one image's anchors and RoIs should predict. All of it runs inside the compiled step."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Int, Key
from ml_collections import ConfigDict

from wsis_jax.models.truth import Truth
from wsis_jax.ops import boxes as box_ops
from wsis_jax.ops.select import sample
from wsis_jax.ops.warp import reframe


class Match(NamedTuple):
    """Each box's best object."""

    best: Int[Array, " n"]
    iou: Float[Array, " n"]
    in_crowd: Bool[Array, " n"]


class AnchorTargets(NamedTuple):
    indices: Int[Array, " s"]
    counted: Bool[Array, " s"]
    positive: Bool[Array, " s"]
    deltas: Float[Array, "s 4"]


class RoiTargets(NamedTuple):
    counted: Bool[Array, " r"]
    labels: Int[Array, " r"]
    deltas: Float[Array, "r 4"]
    masks: Float[Array, "r m m"]
    known: Float[Array, "r m m"]  # 0 where the mask is ignored, and all over an RoI that has no mask
    mask_area: Float[Array, " r"]  # of the whole mask, in the RoI's cells; 0 if there is none


def overlaps(boxes: Float[Array, "n 4"], truth: Truth) -> Float[Array, "g n"]:
    return jnp.where(truth.labels[:, None] > 0, box_ops.iou(truth.boxes[:, None], boxes), 0)


def match(boxes: Float[Array, "n 4"], truth: Truth) -> Match:
    table = overlaps(boxes, truth)
    covered = box_ops.mostly_inside(boxes, truth.boxes[:, None])
    best = table.max(axis=0)
    # XLA's argmax is many times slower on a CPU than two plain reductions.
    index = jnp.where(table >= best - 1e-6, jnp.arange(len(table))[:, None], 0).max(axis=0)
    return Match(index, best, (covered & (truth.labels[:, None] < 0)).any(axis=0))


def anchor_targets(
    key: Key[Array, ""], truth: Truth, size: Float[Array, "2"], anchors: Float[Array, "n 4"], config: ConfigDict
) -> AnchorTargets:
    """An anchor is positive if it overlaps an object well, or better than any other anchor does."""
    centres = box_ops.centres(anchors)
    low, high = (centres, centres) if config.border_anchors else (anchors[:, :2], anchors[:, 2:])
    inside = ((low >= 0) & (high <= size)).all(axis=1)
    table, found = overlaps(anchors, truth) * inside, match(anchors, truth)
    best = ((table > 0) & (table >= table.max(axis=1, keepdims=True) - 1e-5)).any(axis=0)
    positive = inside & (best | (found.iou >= config.positive_iou))
    negative = inside & ~positive & ~found.in_crowd & (found.iou < config.negative_iou)
    quota = round(config.samples * config.positive_share)
    indices, counted = sample(key, [(positive, quota), (negative, config.samples)], config.samples)
    deltas = box_ops.encode(truth.boxes[found.best[indices]], anchors[indices])
    return AnchorTargets(indices, counted, positive[indices] & counted, deltas)


def sample_rois(
    key: Key[Array, ""], truth: Truth, proposals: Float[Array, "n 4"], present: Bool[Array, " n"], config: ConfigDict
) -> tuple[Float[Array, "r 4"], Bool[Array, " r"]]:
    """From the proposals and the true boxes: some foreground, a few far from any object, and near misses."""
    pool, present = jnp.concatenate([proposals, truth.boxes]), jnp.concatenate([present, truth.labels > 0])
    found = match(jax.lax.stop_gradient(pool), truth)
    foreground = present & (found.iou >= config.foreground_iou)
    background = present & ~foreground & ~found.in_crowd
    far = background & (found.iou < config.near_iou)
    quota = round(config.samples * config.foreground_share)
    far_quota = round((config.samples - quota) * config.far_share)
    tiers = [(foreground, quota), (far, far_quota), (background & ~far, config.samples), (far, config.samples)]
    indices, counted = sample(key, tiers, config.samples)
    return pool[indices], counted


def roi_targets(
    truth: Truth,
    rois: Float[Array, "r 4"],
    frames: Float[Array, "r 4"],
    counted: Bool[Array, " r"],
    size: int,
    config: ConfigDict,
) -> RoiTargets:
    """An RoI's object is chosen by its box, and that object's mask is drawn over its frame, in `size` cells."""
    rois, frames = jax.lax.stop_gradient((rois, frames))
    found = match(rois, truth)
    foreground = counted & (found.iou >= config.rois.foreground_iou)
    deltas = box_ops.encode(truth.boxes[found.best], rois) / jnp.array(config.rois.delta_scales)
    stored, sources = truth.masks[found.best] / 255, truth.mask_boxes[found.best]
    masks, ignored = reframe(stored, sources[:, None], frames[:, None], size).swapaxes(0, 1)
    area = stored[:, 0].mean(axis=(1, 2)) * box_ops.area(sources) * size**2 / jnp.maximum(box_ops.area(frames), 1)
    known = (1 - ignored) * (foreground & (area > 0))[:, None, None]
    labels, counted = jnp.where(foreground, truth.labels[found.best], 0), counted & (foreground | ~found.in_crowd)
    return RoiTargets(counted, labels, deltas, masks, known, area)
