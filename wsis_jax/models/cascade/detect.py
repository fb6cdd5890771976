"""The cascade at test time: candidates from stages 3 and 5, suppression, voting, and any outline head."""

from functools import partial

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float
from ml_collections import ConfigDict

from wsis_jax.models.cascade.flow import anchors_of, propose, regress
from wsis_jax.models.cascade.network import Cascade, Outputs
from wsis_jax.models.convolution import Maps
from wsis_jax.models.detector import Detections
from wsis_jax.ops.boxes import iou
from wsis_jax.ops.select import nms
from wsis_jax.ops.warp import reframe


def detect(
    head: Cascade, features: Maps, sizes: Float[Array, "b 2"], config: ConfigDict, test: ConfigDict
) -> Detections:
    levels = head.neck(features)
    anchors = anchors_of(levels, head.stride, config)
    rois, present = propose(*head.proposals(levels), sizes, anchors, test.proposals, config)
    candidates = []
    for _ in range(2, config.stages, 2):
        outputs = head.stages(levels, rois)
        scores, moved = (
            _scores(outputs, test.box_score_weight) * present[..., None],
            regress(outputs, rois, sizes, config),
        )
        candidates.append((moved if test.moved_boxes else rois, scores, jax.nn.sigmoid(outputs.mask_logits), rois))
        rois = moved
    found = jax.vmap(partial(vote, test=test))(
        *(jnp.concatenate(part, axis=1) for part in zip(*candidates, strict=True))
    )
    if head.outline is None or not test.outline:
        return found
    assert found.frames is not None and found.masks is not None
    frames, logits, quality = head.outline(levels.wide, found.frames, found.masks)
    scores = found.scores * jax.nn.sigmoid(quality) ** test.quality_weight
    return found._replace(scores=scores, masks=jax.nn.sigmoid(logits), frames=frames)


def _scores(outputs: Outputs, box_weight: float) -> Float[Array, "b r classes"]:
    by_mask, by_box = jax.nn.log_softmax(outputs.instance_logits), jax.nn.log_softmax(outputs.box_logits)
    return jnp.exp((1 - box_weight) * by_mask + box_weight * by_box)[..., 1:]


def vote(
    boxes: Float[Array, "n 4"],
    scores: Float[Array, "n classes"],
    masks: Float[Array, "n m m"],
    frames: Float[Array, "n 4"],
    test: ConfigDict,
) -> Detections:
    """Each survivor's box, frame and mask become the score-weighted mean of the candidates that overlap it."""
    kept, class_id, present = nms(boxes, scores, test.nms_iou, test.detections)
    near = iou(boxes[kept, None], boxes) >= test.voting_iou
    weights, voters = jax.lax.top_k(near * scores.T[class_id], min(test.voters, len(boxes)))
    weights /= jnp.maximum(weights.sum(axis=1, keepdims=True), 1e-30)
    box, frame = ((weights[..., None] * each[voters]).sum(axis=1) for each in (boxes, frames))
    mask = (weights[..., None, None] * reframe(masks[voters], frames[voters], frame[:, None], test.mask_size)).sum(
        axis=1
    )
    return Detections(box, class_id, scores[kept, class_id] * present, mask, frame)
