"""The one pass over the pixels: every image's masks are read, compared and dropped."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from jaxtyping import Float

from wsis_jax.core.classmaps import predicted_map
from wsis_jax.core.dataset import Sample, Segmentation
from wsis_jax.core.geometry import box_area
from wsis_jax.core.progress import progress
from wsis_jax.core.threads import thread_map
from wsis_jax.evaluation.alignment import Alignment, ImagePair, single_objects
from wsis_jax.evaluation.overlaps import Overlaps, box_overlaps, concatenate, mask_overlaps
from wsis_jax.evaluation.protocol import Protocol
from wsis_jax.evaluation.semantic import Confusion, Runs, true_map


@dataclass(frozen=True, eq=False)
class Comparison:
    """Objects are numbered through all the images. The last two are None unless both sides have masks."""

    boxes: Overlaps
    masks: Overlaps | None = None
    confusion: Confusion | None = None  # in pixels, with the background first


def compare(alignment: Alignment, protocol: Protocol) -> Comparison:
    pairs = alignment.pairs
    if not _has_masks(alignment):
        return Comparison(concatenate([_compare_boxes(index, pair) for index, pair in enumerate(pairs)]))
    boxes, masks = [], []
    confusion = np.zeros((len(alignment.class_names) + 1,) * 2, np.int64)
    # With small images the work is many short calls, and threads would only wait for each other.
    large = protocol.miou_crf or np.mean([pair.true.width * pair.true.height for pair in pairs] or 0) > 1e6
    results = (thread_map if large else map)(partial(_compare_image, protocol=protocol), enumerate(pairs))
    for image_boxes, image_masks, runs in progress(results, "scoring", len(pairs)):
        boxes.append(image_boxes)
        masks.append(image_masks)
        runs.add_to(confusion)
    return Comparison(concatenate(boxes), concatenate(masks), confusion)


def _has_masks(alignment: Alignment) -> bool:
    """Finding nothing scores 0, but finding only boxes cannot be scored. Nor can a truth with only crowd masks."""
    found = [pair.found for pair in alignment.pairs if not pair.found.instances.crowd.all()]
    return any(_has_object_mask(pair.true) for pair in alignment.pairs) and (
        not found or any(map(_has_object_mask, found))
    )


def _has_object_mask(sample: Sample) -> bool:
    return sample.read_segmentation is not None and any(single_objects(sample.read_instances()).masks or ())


def _compare_boxes(index: int, pair: ImagePair, segmentation: Segmentation | None = None) -> Overlaps:
    found = single_objects(pair.found.instances)
    return box_overlaps(index, found, pair.true.instances, _true_areas(pair.true, segmentation))


def _compare_image(numbered: tuple[int, ImagePair], protocol: Protocol) -> tuple[Overlaps, Overlaps, Runs]:
    index, pair = numbered
    true, found = map(_segmentation, pair)
    boxes = _compare_boxes(index, pair, true)
    singles = [mask for mask, crowd in zip(found.masks, pair.found.instances.crowd, strict=True) if not crowd]
    masks = mask_overlaps(boxes, singles, true.masks, true.void if protocol.void == "ignored" else None)
    classes = predicted_map(pair.found, found.masks, protocol.miou_min_confidence)
    if protocol.miou_crf:
        from wsis_jax.baselines.crf import refine_map  # Numba is slow to load

        classes = refine_map(pair.true.read_image(), classes)
    return boxes, masks, Runs.between(true_map(pair.true, true, protocol.void), classes)


def _segmentation(sample: Sample) -> Segmentation:
    return sample.read_segmentation() if sample.read_segmentation else Segmentation((None,) * len(sample.instances))


def _true_areas(sample: Sample, segmentation: Segmentation | None) -> Float[np.ndarray, " m"]:
    """What COCO sorts objects into sizes by: the file's own "area", or else the mask's, or else the box's."""
    areas = box_area(sample.instances.xyxy).astype(float)
    for index, extra in enumerate(sample.object_extra or ({},) * len(areas)):
        stated = extra.get("area")
        if isinstance(stated, int | float) and stated > 0:
            areas[index] = stated
        elif segmentation and (mask := segmentation.masks[index]):
            areas[index] = mask.area
    return areas
