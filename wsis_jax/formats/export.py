"""What the writers share."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from wsis_jax.core.dataset import Dataset, Sample
from wsis_jax.core.instances import Instances
from wsis_jax.core.progress import progress
from wsis_jax.formats.shapes import inside_image


def with_masks(dataset: Dataset) -> Iterator[tuple[Sample, Instances]]:
    """Each image's objects with their masks, which only one image at a time holds in memory."""
    for sample in progress(dataset, "writing", len(dataset)):
        instances = sample.read_instances()
        masks = tuple(mask and inside_image(mask, sample.width, sample.height) for mask in instances.masks or ())
        yield sample, replace(instances, masks=masks)


def object_extras(sample: Sample) -> Sequence[Mapping[str, Any]]:
    return sample.object_extra or ({},) * len(sample.instances)
