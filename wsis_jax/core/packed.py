"""Masks kept as run lengths, which is the only way that those of a whole dataset fit in memory."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from wsis_jax.core import rle
from wsis_jax.core.dataset import Sample, Segmentation
from wsis_jax.core.instances import Instances
from wsis_jax.core.masks import Mask


def pack_masks(sample: Sample, masks: Sequence[Mask | None] | None = None) -> list[str]:
    """A line for each of some masks of the image, by default its own."""
    masks = sample.read_masks() if masks is None else masks
    return [rle.pack(mask, sample.height, sample.width) for mask in masks]


def unpack_masks(sample: Sample, lines: Sequence[str]) -> Segmentation:
    return Segmentation(tuple(rle.unpack(line, sample.height, sample.width) for line in lines))


def with_objects(sample: Sample, found: Instances) -> Sample:
    """The image with other objects."""
    read = None if found.masks is None else partial(unpack_masks, sample, pack_masks(sample, found.masks))
    return replace(sample, instances=replace(found, masks=None), read_segmentation=read, object_extra=())
