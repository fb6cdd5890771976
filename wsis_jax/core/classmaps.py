"""Objects painted into one map, where 0 is the background, class id + 1 an object, and VOID left out."""

from collections.abc import Sequence
from itertools import chain

import numpy as np
from jaxtyping import Int

from wsis_jax.core.dataset import Sample
from wsis_jax.core.geometry import box_area, pixel_window
from wsis_jax.core.masks import Mask

ClassMap = Int[np.ndarray, "h w"]
Layers = list[tuple[Mask, int]]  # masks with their values, from back to front
VOID = -1


def predicted_layers(sample: Sample, masks: Sequence[Mask | None], min_confidence: float) -> Layers:
    """Every pixel has a class. Smaller masks lie in front, and of two equal ones the later."""
    instances = sample.instances
    shown = ~instances.crowd
    if instances.confidence is not None:
        shown &= instances.confidence >= min_confidence
    return sorted(_layers(sample, masks, shown), key=lambda layer: -layer[0].area)


def labelled_layers(sample: Sample, masks: Sequence[Mask | None]) -> Layers:
    """Crowds and the boxes that have no mask are VOID. Smaller masks lie in front, with their ignore regions."""
    instances, layers = sample.instances, Layers()
    for index, (mask, crowd) in enumerate(zip(masks, instances.crowd.tolist(), strict=True)):
        if mask is None and box_area(box := instances.xyxy[index]):
            window = pixel_window(box, sample.width, sample.height)
            layers.append((Mask(np.ones((window.height, window.width), np.uint8), window.x0, window.y0), VOID))
        elif mask and crowd:
            layers.append((mask, VOID))
    objects = [
        [(mask, value), (region, VOID)] if (region := mask.ignored()) else [(mask, value)]
        for mask, value in _layers(sample, masks, ~instances.crowd)
    ]
    return [*layers, *chain(*sorted(objects, key=lambda parts: -sum(mask.area for mask, _ in parts)))]


def predicted_map(sample: Sample, masks: Sequence[Mask | None], min_confidence: float) -> ClassMap:
    return painted(sample, predicted_layers(sample, masks, min_confidence))


def labelled_map(sample: Sample, masks: Sequence[Mask | None]) -> ClassMap:
    return painted(sample, labelled_layers(sample, masks))


def painted(sample: Sample, layers: Layers) -> ClassMap:
    # The narrowest type that holds the values: every pass over the map costs in step with its bytes.
    narrowest = np.min_scalar_type(-1 - max([0, *(value for _, value in layers)]))
    canvas = np.zeros((sample.height, sample.width), narrowest)
    for mask, value in layers:
        under = canvas[mask.window.slices]
        under += (value - under) * mask.foreground  # several times faster than a masked copy; it may wrap, and is exact
    return canvas


def _layers(sample: Sample, masks: Sequence[Mask | None], shown: np.ndarray) -> Layers:
    rows = zip(masks, sample.instances.class_id.tolist(), shown.tolist(), strict=True)
    return [(mask, class_id + 1) for mask, class_id, show in rows if mask and show]
