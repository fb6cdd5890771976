"""Class maps and their confusion matrix. In a map, 0 is the background, class id + 1 an object, and -1 left out."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from jaxtyping import Float, Int

from wsis_jax.core.dataset import Sample, Segmentation
from wsis_jax.core.geometry import box_area, pixel_window
from wsis_jax.core.masks import Mask
from wsis_jax.evaluation.protocol import VoidRule

ClassMap = Int[np.ndarray, "h w"]
Confusion = Int[np.ndarray, "true predicted"]


class Runs(NamedTuple):
    """Stretches of pixels over which neither map changes. There are far fewer of them than pixels to count."""

    true: np.ndarray
    predicted: np.ndarray
    length: np.ndarray

    @classmethod
    def between(cls, true: ClassMap, predicted: ClassMap) -> "Runs":
        first, second = true.ravel(), predicted.ravel()
        changes = np.ones(first.size + 1, bool)
        np.logical_or(first[1:] != first[:-1], second[1:] != second[:-1], out=changes[1:-1])
        edges = changes.nonzero()[0]
        kept = first[edges[:-1]] >= 0
        starts = edges[:-1][kept]
        return cls(first[starts], second[starts], edges[1:][kept] - starts)

    def add_to(self, confusion: Confusion) -> None:
        np.add.at(confusion.reshape(-1), self.true.astype(int) * len(confusion) + self.predicted, self.length)


def predicted_map(sample: Sample, masks: Sequence[Mask | None], min_confidence: float) -> ClassMap:
    instances = sample.instances
    shown = ~instances.crowd
    if instances.confidence is not None:
        shown &= instances.confidence >= min_confidence
    return _paint(_blank(sample), masks, instances.class_id + 1, shown)


def true_map(sample: Sample, segmentation: Segmentation, void: VoidRule) -> ClassMap:
    if segmentation.semantic is not None:
        return segmentation.semantic if void == "ignored" else np.maximum(segmentation.semantic, 0)
    instances, canvas = sample.instances, _blank(sample)
    for box, mask in zip(instances.xyxy, segmentation.masks, strict=True):
        if mask is None and box_area(box):
            canvas[pixel_window(box, sample.width, sample.height).slices] = -1
    _paint(canvas, segmentation.masks, np.full(len(instances), -1), instances.crowd)
    _paint(canvas, segmentation.masks, instances.class_id + 1, ~instances.crowd)
    if segmentation.void is not None:
        canvas[segmentation.void] = -1 if void == "ignored" else 0
    return canvas


def class_ious(confusion: Confusion) -> Float[np.ndarray, " classes"]:
    """The terms of mIoU (Schmidt 2017, eq. 2.26), NaN for a class that is neither true nor predicted anywhere."""
    shared = np.diag(confusion)
    union = confusion.sum(axis=0) + confusion.sum(axis=1) - shared
    return shared / np.where(union, union, np.nan)


def _blank(sample: Sample) -> ClassMap:
    # The narrowest type that holds the classes: every pass over the map costs in step with its bytes.
    narrowest = np.min_scalar_type(-2 - int(sample.instances.class_id.max(initial=0)))
    return np.zeros((sample.height, sample.width), narrowest)


def _paint(canvas: ClassMap, masks: Sequence[Mask | None], values: np.ndarray, shown: np.ndarray) -> ClassMap:
    """Smaller masks lie in front, and of two equal ones the later."""
    layers = [(mask, value) for mask, value, show in zip(masks, values.tolist(), shown, strict=True) if mask and show]
    for mask, value in sorted(layers, key=lambda layer: -layer[0].area):
        np.copyto(canvas[mask.window.slices], value, where=mask.foreground)
    return canvas
