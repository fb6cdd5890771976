"""What a box says of its mask, for the rounds of Schmidt 2017 (6.2) and Khoreva et al. 2017."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from wsis_jax.core.cache import content_key
from wsis_jax.core.dataset import Dataset, Sample, Segmentation
from wsis_jax.core.geometry import Window, box_area
from wsis_jax.core.images import Rgb
from wsis_jax.labeling.labeller import Labeller, Prompts, SoftMask

_LEAST_SPAN = 0.85


class WithBoxCues:
    """`enforce` drops what lies outside the box. `touch` grows a mask until it nearly reaches all four sides."""

    def __init__(self, labeller: Labeller, enforce: bool, touch: bool) -> None:
        self.labeller, self.enforce, self.touch = labeller, enforce, touch
        self.name, self.pretrained_on_masks = labeller.name, labeller.pretrained_on_masks
        self.key = content_key("cues", 1, labeller.key, enforce, touch)

    def prepare(self, image: Rgb, prompts: Prompts) -> tuple[Any, list[Window]]:
        return self.labeller.prepare(image, prompts), prompts.windows(image)

    def segment(self, prepared: tuple[Any, list[Window]], index: int) -> SoftMask:
        mask, box = self.labeller.segment(prepared[0], index), prepared[1][index]
        mask = mask.within(box if self.enforce else Window.around([box, mask.window]))
        if self.touch:
            inside = mask.probability[box.relative_to(mask.window).slices]
            inside[:] = np.minimum(spanning(inside - 0.5) + 0.5, 1)
        return mask


def spanning(leads: np.ndarray) -> np.ndarray:
    """A box is tight, so values are raised until most of its rows and columns have one over 0."""
    weakest = min(float(np.quantile(leads.max(axis=axis), 1 - _LEAST_SPAN)) for axis in (0, 1))
    return leads + max(0.01 - weakest, 0)


def reset_undersized(dataset: Dataset, first: Dataset, least_fill: float) -> Dataset:
    """A mask with under `least_fill` of its box's area goes back to what it was in `first`."""

    def read(sample: Sample, original: Sample) -> Segmentation:
        masks, least = sample.read_masks(), least_fill * box_area(sample.instances.xyxy)
        small = [bool(mask and mask.area < area) for mask, area in zip(masks, least, strict=True)]
        before = original.read_masks() if any(small) else masks
        return Segmentation(tuple(old if reset else new for new, old, reset in zip(masks, before, small, strict=True)))

    pairs = zip(dataset, first, strict=True)
    return replace(dataset, samples=tuple(replace(a, read_segmentation=partial(read, a, b)) for a, b in pairs))
