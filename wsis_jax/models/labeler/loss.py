"""How the labeler teaches itself: its target joins cues that err in different ways. See docs/labelling.md."""

import jax
import jax.numpy as jnp
import optax
from jaxtyping import Array, Float, Int
from ml_collections import ConfigDict

from wsis_jax.models.labeler.network import CropBoxes, Crops, Labeler, MaskHead, follow_colours
from wsis_jax.models.layers import dropout
from wsis_jax.models.task import Moment, Terms
from wsis_jax.ops.affinity import Plane, lookalike_mean
from wsis_jax.ops.boxes import area, coverage, intersection
from wsis_jax.ops.losses import projection_loss
from wsis_jax.ops.warp import resize

Kinds = Float[Array, "b n classes+1"]  # each box's class, one-hot with the background first; zeros for padding


def labeler_loss(
    head: Labeler,
    crops: Crops,
    boxes: CropBoxes,
    labels: Int[Array, "b n"],
    seeds: Plane,
    moment: Moment,
    config: ConfigDict,
) -> Terms:
    """`seeds` are rough masks, by default GrabCut's. `labels` are class ids plus 1, and 0 for padding."""
    kinds = jax.nn.one_hot(labels, head.classes.bias.shape[0]) * (labels > 0)[..., None]
    target = jax.lax.stop_gradient(_target(crops, boxes, kinds, seeds, moment, config))
    logits = head.mask(crops._replace(features=dropout(crops.features, moment.keys, config.dropout)), boxes)
    mask, box = jax.nn.sigmoid(logits), coverage(boxes[:, 0], logits.shape[1])
    return {
        "mask": optax.sigmoid_binary_cross_entropy(logits, target).mean(axis=(1, 2)),
        "projection": projection_loss(mask, box),
        "class": _class_loss(jax.nn.softmax(head.classes(crops.deepest)), boxes, kinds, _halve(target)),
    }


def _target(crops: Crops, boxes: CropBoxes, kinds: Kinds, seeds: Plane, moment: Moment, config: ConfigDict) -> Plane:
    teacher, cues, side = moment.teacher, config.cues, seeds.shape[1]
    assert isinstance(teacher, Labeler)
    start, stop = cues.warmup_steps
    warm = jnp.clip((moment.step - start) / (stop - start), 0, 1)
    trust = 1.0 if config.start_from else warm
    untrained = cues.seed * (seeds - 0.5) + cues.affinity * resize(crops.objectness(boxes[:, 0]), side)
    learned = cues.teacher * (jax.nn.sigmoid(teacher.mask(crops, boxes)) - 0.5)
    learned -= cues.occluder * _occluder(teacher.mask, crops, boxes)
    foreign = (jax.nn.softmax(teacher.classes(crops.deepest)) * (1 - kinds[:, :1, None]))[..., 1:].sum(axis=-1)
    evidence = (1 - cues.fade * trust) * untrained + trust * learned - warm * cues.other_class * resize(foreign, side)
    inside, logits = coverage(boxes[:, 0], side), evidence + cues.bias
    for _ in range(2):
        votes = lookalike_mean(crops.alike, _halve(2 * jax.nn.sigmoid(logits) * inside - 1), cues.temperature)
        logits = evidence + cues.bias + cues.lookalikes * resize(votes, side)
    logits = follow_colours(logits, _halve(crops.colours), boxes[:, 0], config.colour)
    return jax.nn.sigmoid(cues.sharpness * logits) * inside


def _occluder(teacher: MaskHead, crops: Crops, boxes: CropBoxes) -> Plane:
    """The mask of the smaller object that most lies within the box, and so probably in front."""
    shared = intersection(boxes[:, :1], boxes)
    within = shared / (area(boxes) + 1e-6) * (area(boxes) < area(boxes[:, :1]))
    rows, other = jnp.arange(len(boxes)), (shared * within).argmax(axis=1)
    swapped = boxes.at[rows, other].set(boxes[:, 0]).at[:, 0].set(boxes[rows, other].clip(0, 1))
    logits = teacher(crops, swapped)
    return jax.nn.sigmoid(logits) * coverage(swapped[:, 0], logits.shape[1]) * within[rows, other, None, None] ** 2


def _class_loss(chances: Float[Array, "b h w k"], boxes: CropBoxes, kinds: Kinds, target: Plane) -> Float[Array, " b"]:
    """A cell of the object has its class. Any other is background, or of a class whose box covers it."""
    allowed = jnp.einsum("bnhw,bnk->bhwk", coverage(boxes[:, 1:], target.shape[1]), kinds[:, 1:]) > 0.1
    own, rest = (chances * kinds[:, :1, None]).sum(axis=-1), chances[..., 0] + (chances * allowed).sum(axis=-1)
    return -(target * jnp.log(own + 1e-6) + (1 - target) * jnp.log(rest + 1e-6)).mean(axis=(1, 2))


def _halve(maps: Array) -> Array:
    batch, height, width, *rest = maps.shape
    return maps.reshape(batch, height // 2, 2, width // 2, 2, *rest).mean(axis=(2, 4))
