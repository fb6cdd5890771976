"""The class maps that are scored, and the figures of their confusion matrix."""

import numpy as np
from jaxtyping import Float, Int

from wsis_jax.core.classmaps import VOID, ClassMap, Layers, labelled_layers
from wsis_jax.core.dataset import Sample, Segmentation
from wsis_jax.core.masks import Mask
from wsis_jax.evaluation.protocol import VoidRule

Confusion = Int[np.ndarray, "true predicted"]


def true_layers(sample: Sample, segmentation: Segmentation, void: VoidRule) -> Layers:
    if segmentation.semantic is not None:
        return [layer for layer in map_layers(segmentation.semantic) if layer[1] != VOID or void == "ignored"]
    layers = labelled_layers(sample, segmentation.masks)
    if segmentation.void is not None:
        layers.append((Mask.tight(segmentation.void), VOID if void == "ignored" else 0))
    return layers


def map_layers(classes: ClassMap) -> Layers:
    flat = classes.ravel()
    values = np.unique(np.append(flat[1:][flat[1:] != flat[:-1]], flat[0]))
    return [(Mask.tight(classes == value), value) for value in values.tolist() if value]


def class_ious(confusion: Confusion) -> Float[np.ndarray, " classes"]:
    """The terms of mIoU (Schmidt 2017, eq. 2.26), NaN for a class that is neither true nor predicted anywhere."""
    shared = np.diag(confusion)
    union = confusion.sum(axis=0) + confusion.sum(axis=1) - shared
    return shared / np.where(union, union, np.nan)
