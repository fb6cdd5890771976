"""Masks kept in memory as run lengths, which is the only way that those of a whole dataset fit."""

from dataclasses import replace

from wsis_jax.core import rle
from wsis_jax.core.dataset import Sample, Segmentation
from wsis_jax.core.instances import Instances


def with_objects(sample: Sample, found: Instances) -> Sample:
    """The image with other objects. If they have masks, each has one."""
    packed = [rle.encode(mask, sample.height, sample.width) for mask in found.masks or () if mask]
    read = None if found.masks is None else lambda: Segmentation(tuple(map(rle.decode, packed)))
    return replace(sample, instances=replace(found, masks=None), read_segmentation=read, object_extra=())
