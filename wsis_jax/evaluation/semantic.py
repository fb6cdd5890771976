"""The confusion matrix of class maps."""

from typing import NamedTuple

import numpy as np
from jaxtyping import Float, Int

from wsis_jax.core.classmaps import VOID, ClassMap, labelled_map
from wsis_jax.core.dataset import Sample, Segmentation
from wsis_jax.evaluation.protocol import VoidRule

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


def true_map(sample: Sample, segmentation: Segmentation, void: VoidRule) -> ClassMap:
    if segmentation.semantic is not None:
        return segmentation.semantic if void == "ignored" else np.maximum(segmentation.semantic, 0)
    canvas = labelled_map(sample, segmentation.masks)
    if segmentation.void is not None:
        canvas[segmentation.void] = VOID if void == "ignored" else 0
    return canvas


def class_ious(confusion: Confusion) -> Float[np.ndarray, " classes"]:
    """The terms of mIoU (Schmidt 2017, eq. 2.26), NaN for a class that is neither true nor predicted anywhere."""
    shared = np.diag(confusion)
    union = confusion.sum(axis=0) + confusion.sum(axis=1) - shared
    return shared / np.where(union, union, np.nan)
