"""Estimating a mask's IoU without its truth. Nothing here is fitted, so no true mask reaches it."""

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float

from wsis_jax.models.labeler.network import CropBoxes, Crops, MaskHead
from wsis_jax.ops.affinity import Plane
from wsis_jax.ops.boxes import coverage


def estimate_iou(head: MaskHead, crops: Crops, boxes: CropBoxes, logits: Plane) -> Float[Array, " b"]:
    """The mean of how sure the mask is, and of how well the masks from two halves of the features agree."""
    channel = np.arange(crops.features.shape[-1])
    halves = np.stack([channel % 2, 1 - channel % 2, 2 * channel < len(channel), 2 * channel >= len(channel)])
    masks = jax.vmap(lambda kept: head(crops._replace(features=2 * kept * crops.features), boxes) > 0)(halves)
    agreement = _iou(masks[::2], masks[1::2], boxes).mean(axis=0)
    return (agreement + _iou(logits > 0, jax.nn.sigmoid(logits / 2), boxes)) / 2


def _iou(mask: Array, chances: Array, boxes: CropBoxes) -> Array:
    inside = coverage(boxes[:, 0], mask.shape[-1])
    shared, union = (
        (inside * mask * chances).sum(axis=(-2, -1)),
        (inside * jnp.maximum(mask, chances)).sum(axis=(-2, -1)),
    )
    return shared / (union + 1e-6)
