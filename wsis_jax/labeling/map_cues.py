"""The three stages that clean a semantic network's own labels between rounds (Khoreva et al. 2017, supplement, 2)."""

from dataclasses import replace

import cv2
import numpy as np

from wsis_jax.core.classmaps import VOID, ClassMap
from wsis_jax.core.dataset import Sample
from wsis_jax.core.geometry import Window, pixel_window
from wsis_jax.models.deeplab.scores import ClassScores

_NEVER = -100.0  # a logit that no CRF overturns
_RESET_LEAD = 1.0  # a reset label is only a guess, so the CRF may still trim it


def boxes_enforced(scores: ClassScores, sample: Sample) -> ClassScores:
    """A class is possible only inside its own boxes."""
    allowed = np.zeros(scores.logits.shape, bool)
    allowed[0] = True
    for place, window in _boxes(scores, sample):
        allowed[place][window.slices] = True
    return replace(scores, logits=np.where(allowed, scores.logits, np.float32(_NEVER)))


def outliers_reset(scores: ClassScores, sample: Sample, first: ClassMap, least_fill: float) -> ClassScores:
    """Where a box's class has under `least_fill` of it, the box goes back to its labels of the first round."""
    winners, logits = scores.logits.argmax(axis=0), scores.logits.copy()
    first = cv2.resize(first, scores.size, interpolation=cv2.INTER_NEAREST_EXACT)
    for place, window in _boxes(scores, sample):
        if np.mean(winners[window.slices] == place) < least_fill:
            part, before = logits[(slice(None), *window.slices)], first[window.slices]
            leads = (before == scores.labels[:, None, None]) * _RESET_LEAD
            np.copyto(part, leads, where=(before != VOID) & (part > _NEVER))
    return replace(scores, logits=logits)


def _boxes(scores: ClassScores, sample: Sample) -> list[tuple[int, Window]]:
    """Each box's place among the labels, which must hold its class, and its pixels in the scores."""
    objects = sample.instances[sample.instances.usable]
    boxes = objects.xyxy * np.tile(np.divide(scores.size, (sample.width, sample.height)), 2)
    places = scores.labels.searchsorted(objects.class_id + 1).tolist()
    return [(place, pixel_window(box, *scores.size)) for place, box in zip(places, boxes, strict=True)]
