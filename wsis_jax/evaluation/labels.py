"""Figures for masks that were made from the true boxes, one each, as `wsis label` makes them."""

import numpy as np
from jaxtyping import Float

from wsis_jax.evaluation.alignment import Alignment, ImagePair, single_objects
from wsis_jax.evaluation.overlaps import Overlaps

_BOX_TOLERANCE = 1.01  # pixels: formats round corners differently


def follows_boxes(alignment: Alignment) -> bool:
    """Whether every image's predictions repeat its true boxes and classes, in order."""
    return all(map(_follows, alignment.pairs))


def own_ious(masks: Overlaps) -> Float[np.ndarray, " n"]:
    """Each mask's IoU with the object whose box it was made from, NaN where that object has no mask."""
    found, true, iou = masks.pairs
    own = np.flatnonzero(~masks.truth.crowd)
    ious = np.bincount(found, iou * (true == own[found]), len(own))
    return np.where(masks.truth.ignored[own], np.nan, ious)


def spearman(first: Float[np.ndarray, " n"], second: Float[np.ndarray, " n"]) -> float:
    """The rank correlation, with equal values sharing their mean rank. It is NaN if either side is constant."""
    ours, theirs = _centred_ranks(first), _centred_ranks(second)
    spread = np.sqrt(np.sum(ours**2) * np.sum(theirs**2))
    return float(np.sum(ours * theirs) / spread) if spread else np.nan


def _follows(pair: ImagePair) -> bool:
    true, found = (single_objects(sample.instances) for sample in pair)
    return np.array_equal(true.class_id, found.class_id) and bool((abs(true.xyxy - found.xyxy) <= _BOX_TOLERANCE).all())


def _centred_ranks(values: Float[np.ndarray, " n"]) -> Float[np.ndarray, " n"]:
    _, group, counts = np.unique(values, return_inverse=True, return_counts=True)
    return (np.cumsum(counts) - counts / 2)[group] - len(values) / 2
