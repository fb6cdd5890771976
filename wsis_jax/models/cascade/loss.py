"""The cascade's losses: two for stage 1, and four for each later pair of stages (Schmidt 2017, 4.2)."""

from functools import partial

import jax
import jax.numpy as jnp
import optax
from jaxtyping import Array, Float, Int, Key
from ml_collections import ConfigDict

from wsis_jax.models.cascade.flow import anchors_of, deltas_of, propose, regress
from wsis_jax.models.cascade.network import Cascade, Outputs
from wsis_jax.models.cascade.outline import Outlines
from wsis_jax.models.cascade.targets import (
    AnchorTargets,
    RoiTargets,
    anchor_targets,
    roi_targets,
    sample_rois,
)
from wsis_jax.models.convolution import Maps
from wsis_jax.models.layers import dropout
from wsis_jax.models.task import Terms
from wsis_jax.models.truth import Truth
from wsis_jax.ops.losses import smooth_l1, weighted_mean


def cascade_loss(
    head: Cascade, features: Maps, truth: Truth, sizes: Float[Array, "b 2"], keys: Key[Array, " b"], config: ConfigDict
) -> Terms:
    dropout_keys, anchor_keys, roi_keys = jax.vmap(partial(jax.random.split, num=3), out_axes=1)(keys)
    levels = head.neck(dropout(features, dropout_keys, config.feature_dropout))
    anchors, (logits, deltas) = anchors_of(levels, head.stride, config), head.proposals(levels)
    wanted = jax.vmap(partial(anchor_targets, anchors=anchors, config=config.rpn))(anchor_keys, truth, sizes)
    terms = _rpn_terms(logits, deltas, wanted, config.rpn)
    proposals = propose(logits, deltas, sizes, anchors, config.rpn.proposals, config)
    rois, counted = jax.vmap(partial(sample_rois, config=config.rois))(roi_keys, truth, *proposals)
    for stage in range(2, config.stages, 2):
        outputs, targets = head.stages(levels, rois), partial(roi_targets, size=config.mask.size, config=config)
        terms |= _roi_terms(stage, outputs, jax.vmap(targets)(truth, rois, rois, counted), config)
        given, rois = rois, regress(outputs, rois, sizes, config)
    if head.outline is not None:
        # `sample_rois` puts the foreground first.
        last = given, jax.nn.sigmoid(outputs.mask_logits), counted
        rois, masks, counted = (jax.lax.stop_gradient(each[:, : config.outline.samples]) for each in last)
        terms |= _outline_terms(head.outline(levels.wide, rois, masks), rois, counted, truth, config)
    return terms


def _outline_terms(outlines: Outlines, rois: Array, counted: Array, truth: Truth, config: ConfigDict) -> Terms:
    own, (frames, logits, quality) = config.outline, outlines
    targets = jax.vmap(partial(roi_targets, size=own.size, config=config))(truth, rois, frames, counted)
    pixels, has_mask = optax.sigmoid_binary_cross_entropy(logits, targets.masks), targets.known.max(axis=(2, 3)) > 0
    shared, union = _overlap(logits, targets)
    return {
        "outline": own.weight * weighted_mean(pixels, targets.known),
        "quality": weighted_mean(optax.sigmoid_binary_cross_entropy(quality, shared / (union + 1e-6)), has_mask),
    }


def _rpn_terms(logits: Array, deltas: Array, targets: AnchorTargets, config: ConfigDict) -> Terms:
    logits = jnp.take_along_axis(logits, targets.indices, axis=1)
    errors = jnp.take_along_axis(deltas, targets.indices[..., None], axis=1) - targets.deltas
    return {
        "stage1_class": weighted_mean(optax.sigmoid_binary_cross_entropy(logits, targets.positive), targets.counted),
        "stage1_box": config.box_weight
        * weighted_mean(smooth_l1(errors, config.sigma) * targets.positive, targets.counted),
    }


def _roi_terms(stage: int, outputs: Outputs, targets: RoiTargets, config: ConfigDict) -> Terms:
    def classification(logits: Array, labels: Array) -> Array:
        return weighted_mean(optax.softmax_cross_entropy_with_integer_labels(logits, labels), targets.counted)

    pixels = optax.sigmoid_binary_cross_entropy(outputs.mask_logits, targets.masks)
    errors = smooth_l1(deltas_of(outputs, jnp.maximum(targets.labels - 1, 0)) - targets.deltas) * (targets.labels > 0)
    labels = instance_labels(outputs.mask_logits, targets, config.mask.instance_iou)
    return {
        f"stage{stage}_mask": config.mask.weight * weighted_mean(pixels, targets.known),
        f"stage{stage + 1}_box_class": classification(outputs.box_logits, targets.labels),
        f"stage{stage + 1}_mask_class": classification(outputs.instance_logits, labels),
        f"stage{stage + 1}_box": weighted_mean(errors, targets.counted),
    }


def instance_labels(mask_logits: Float[Array, "... m m"], targets: RoiTargets, threshold: float) -> Int[Array, "..."]:
    """An RoI keeps its class only if its predicted mask overlaps its object's whole mask well enough."""
    shared, union = _overlap(mask_logits, targets)
    return jnp.where(shared >= threshold * union, targets.labels, 0)


def _overlap(mask_logits: Float[Array, "... m m"], targets: RoiTargets) -> tuple[Array, Array]:
    predicted = (mask_logits > 0) * targets.known
    shared = (predicted * targets.masks).sum(axis=(-2, -1))
    return shared, predicted.sum(axis=(-2, -1)) + targets.mask_area - shared
