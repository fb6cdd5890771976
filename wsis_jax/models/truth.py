"""An image's objects as arrays of fixed shapes, for a detector's loss."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from jaxtyping import Array, Float, Int, UInt8

from wsis_jax.core.dataset import Dataset, Sample
from wsis_jax.core.geometry import box_area
from wsis_jax.core.masks import IGNORE, Mask
from wsis_jax.core.resize import resize
from wsis_jax.core.views import View

_MOST_OBJECTS = 1024  # in one example; an image with more shows a random share each time
_LEAST_SHOWN = 0.25  # of a box. With less in view, it counts neither as an object nor as background


class Truth(NamedTuple):
    """An image's objects on its canvas, padded with empty boxes."""

    boxes: Float[Array, "g 4"]
    labels: Int[Array, " g"]  # the class id plus 1; 0 for padding, and -1 for a crowd
    mask_boxes: Float[Array, "g 4"]  # the rectangle that each mask fills; empty where there is no mask
    masks: UInt8[Array, "g 2 m m"]  # the share of each cell that is foreground, and that is ignored, out of 255

    @classmethod
    def of(cls, batch: Mapping[str, Any]) -> "Truth":
        return cls(*(batch[name] for name in cls._fields))


def most_objects(dataset: Dataset) -> int:
    return min(max(len(sample.instances) for sample in dataset), _MOST_OBJECTS)


def truth_in_view(sample: Sample, view: View, count: int, side: int, rng: np.random.Generator) -> dict[str, np.ndarray]:
    """The fields of a Truth of `count` places, whose masks have `side` cells. With a side of 0, no mask is read."""
    instances = sample.read_instances() if side else sample.instances
    whole = view.to_canvas(instances.xyxy)
    shown = whole.clip(0, view.size * 2)
    chosen = np.sort(rng.permutation(np.flatnonzero(box_area(shown)))[:count])
    unsure = instances.crowd | (box_area(shown) < _LEAST_SHOWN * box_area(whole))
    boxes, mask_boxes = np.zeros((2, count, 4), np.float32)
    labels, masks = np.zeros(count, np.int32), np.zeros((count, 2, side, side), np.uint8)
    boxes[: len(chosen)], labels[: len(chosen)] = shown[chosen], np.where(unsure, -1, instances.class_id + 1)[chosen]
    for place, mask in enumerate(instances[chosen].masks or ()):
        if mask and mask.pixels.size:
            mask_boxes[place], masks[place] = view.to_canvas(np.array(mask.window)), mask_shares(mask, side, view.flip)
    return dict(zip(Truth._fields, (boxes, labels, mask_boxes, masks), strict=True))


def mask_shares(mask: Mask, side: int, flip: bool) -> UInt8[np.ndarray, "2 side side"]:
    planes = np.zeros((2, side, side), np.uint8)
    for plane, value in zip(planes, (1, IGNORE), strict=True):
        if (pixels := mask.pixels == value).any():
            resize(pixels.view(np.uint8) * np.uint8(255), side, side, out=plane)
    return planes[..., ::-1] if flip else planes
