"""The one pass over the masks: those of a few images at a time are read, compared and dropped."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain, compress

import numpy as np

from wsis_jax.core.classmaps import Layers, painted, predicted_layers
from wsis_jax.core.dataset import Sample, Segmentation
from wsis_jax.core.geometry import box_area
from wsis_jax.core.masks import Mask
from wsis_jax.core.progress import progress
from wsis_jax.core.threads import core_count, thread_map
from wsis_jax.evaluation.alignment import Alignment, ImagePair, single_objects
from wsis_jax.evaluation.overlaps import Objects, Overlaps, Pairs, box_overlaps, concatenate, mask_overlaps, touching
from wsis_jax.evaluation.protocol import Protocol
from wsis_jax.evaluation.semantic import Confusion, map_layers, true_layers

_BATCH = 32  # images


@dataclass(frozen=True, eq=False)
class Comparison:
    """Objects are numbered through all the images. The last two are None unless both sides have masks."""

    boxes: Overlaps
    masks: Overlaps | None = None
    confusion: Confusion | None = None  # in pixels, with the background first


def compare(alignment: Alignment, protocol: Protocol) -> Comparison:
    pairs, size = alignment.pairs, len(alignment.class_names) + 1
    if not _has_masks(alignment):
        return Comparison(_compare_boxes(pairs, 0)[0])
    boxes, masks, confusion = [], [], np.zeros((size, size), np.int64)
    batches = thread_map(partial(_compare_batch, pairs, protocol, size), range(0, len(pairs), _BATCH), core_count() + 1)
    with progress(None, "scoring", len(pairs)) as bar:
        for batch_boxes, batch_masks, counts in batches:
            boxes.append(batch_boxes)
            masks.append(batch_masks)
            confusion += counts
            bar.update(min(_BATCH, len(pairs) - bar.n))
    return Comparison(concatenate(boxes), concatenate(masks), confusion)


def _has_masks(alignment: Alignment) -> bool:
    """Finding nothing scores 0, but finding only boxes cannot be scored. Nor can a truth with only crowd masks."""
    true, found = zip(*alignment.pairs, strict=True)
    return any(map(_has_object_mask, true)) and (
        any(map(_has_object_mask, found)) or all(sample.instances.crowd.all() for sample in found)
    )


def _has_object_mask(sample: Sample) -> bool:
    return sample.read_segmentation is not None and any(single_objects(sample.read_instances()).masks or ())


def _compare_boxes(
    pairs: Sequence[ImagePair], first: int, mask_areas: np.ndarray | None = None
) -> tuple[Overlaps, Objects, Objects]:
    """COCO sorts objects into sizes by the file's own "area", or else the mask's, or else the box's."""
    true, found = (Objects.of([sample.instances for sample in side], first) for side in zip(*pairs, strict=True))
    score = np.concatenate([pair.found.instances.score for pair in pairs])[~found.crowd]
    found = Objects(*(column[~found.crowd] for column in found))
    extras = chain.from_iterable(pair.true.object_extra or ({},) * len(pair.true.instances) for pair in pairs)
    stated = np.array([area if isinstance(area := extra.get("area"), (int, float)) else 0 for extra in extras], float)
    own = box_area(true.xyxy) if mask_areas is None else np.where(mask_areas < 0, box_area(true.xyxy), mask_areas)
    return box_overlaps(found, true, score, np.where(stated > 0, stated, own)), found, true


def _compare_batch(
    pairs: Sequence[ImagePair], protocol: Protocol, size: int, first: int
) -> tuple[Overlaps, Overlaps, Confusion]:
    from wsis_jax.evaluation.strip import Strip  # Numba is slow to load, and boxes alone need none of it

    strip, pairs = Strip(), pairs[first : first + _BATCH]
    rows: tuple[list[tuple[int, ...]], ...] = [], []  # each object's number, area and window: the true, the found
    layers: tuple[list[tuple[int, int]], ...] = [], []
    for pair in pairs:
        true, found = map(_segmentation, pair)
        void = Mask.tight(true.void) if true.void is not None and protocol.void == "ignored" else None
        strip.add_image(pair.true.height, pair.true.width, void)
        singles = compress(found.masks, (~pair.found.instances.crowd).tolist())
        maps = true_layers(pair.true, true, protocol.void), _found_layers(pair, found, protocol)
        for side, masks in enumerate((true.masks, singles)):
            rows[side].extend((strip.number(m), *((m.area, *m.window) if m else (-1, 0, 0, 0, 0))) for m in masks)
            layers[side].extend((strip.number(mask), value) for mask, value in maps[side])
    ours, theirs = (np.array(table, np.int64).reshape(-1, 6).T.copy() for table in reversed(rows))
    boxes, found_objects, true_objects = _compare_boxes(pairs, first, theirs[1])
    near = touching(found_objects._replace(xyxy=ours[2:].T), true_objects._replace(xyxy=theirs[2:].T))
    shared = Pairs(near[0], near[1], strip.shared(ours[0, near[0]], theirs[0, near[1]]))
    areas = strip.shared(ours[0], ours[0]), strip.shared(theirs[0], theirs[0])
    return boxes, mask_overlaps(boxes, shared, *areas, theirs[1] < 0), strip.confusion(layers[0], layers[1], size)


def _segmentation(sample: Sample) -> Segmentation:
    return sample.read_segmentation() if sample.read_segmentation else Segmentation((None,) * len(sample.instances))


def _found_layers(pair: ImagePair, found: Segmentation, protocol: Protocol) -> Layers:
    layers = predicted_layers(pair.found, found.masks, protocol.miou_min_confidence)
    if not protocol.miou_crf:
        return layers
    from wsis_jax.baselines.crf import refine_map

    return map_layers(refine_map(pair.true.read_image(), painted(pair.found, layers)))
