"""Objects painted into one map, where 0 is the background, class id + 1 an object, and VOID left out."""

from collections.abc import Sequence

import numpy as np
from jaxtyping import Int

from wsis_jax.core.dataset import Sample
from wsis_jax.core.geometry import box_area, pixel_window
from wsis_jax.core.masks import IGNORE, Mask

ClassMap = Int[np.ndarray, "h w"]
VOID = -1


def predicted_map(sample: Sample, masks: Sequence[Mask | None], min_confidence: float) -> ClassMap:
    """Every pixel has a class. Smaller masks lie in front, and of two equal ones the later."""
    instances, canvas = sample.instances, _blank(sample)
    shown = ~instances.crowd
    if instances.confidence is not None:
        shown &= instances.confidence >= min_confidence
    for mask, value in sorted(_layers(sample, masks, shown), key=lambda layer: -layer[0].area):
        np.copyto(canvas[mask.window.slices], value, where=mask.foreground)
    return canvas


def labelled_map(sample: Sample, masks: Sequence[Mask | None]) -> ClassMap:
    """Crowds and the boxes that have no mask are VOID. Smaller masks lie in front, with their ignore regions."""
    instances, canvas = sample.instances, _blank(sample)
    for box, mask, crowd in zip(instances.xyxy, masks, instances.crowd, strict=True):
        if mask is None and box_area(box):
            canvas[pixel_window(box, sample.width, sample.height).slices] = VOID
        elif mask and crowd:
            np.copyto(canvas[mask.window.slices], VOID, where=mask.foreground)
    layers = _layers(sample, masks, ~instances.crowd)
    for mask, value in sorted(layers, key=lambda layer: -np.count_nonzero(layer[0].pixels)):
        np.copyto(canvas[mask.window.slices], value, where=mask.foreground)
        if mask.pixels.max(initial=0) == IGNORE:
            np.copyto(canvas[mask.window.slices], VOID, where=mask.pixels == IGNORE)
    return canvas


def _blank(sample: Sample) -> ClassMap:
    # The narrowest type that holds the classes: every pass over the map costs in step with its bytes.
    narrowest = np.min_scalar_type(-2 - int(sample.instances.class_id.max(initial=0)))
    return np.zeros((sample.height, sample.width), narrowest)


def _layers(sample: Sample, masks: Sequence[Mask | None], shown: np.ndarray) -> list[tuple[Mask, int]]:
    values = (sample.instances.class_id + 1).tolist()
    return [(mask, value) for mask, value, show in zip(masks, values, shown, strict=True) if mask and show]
