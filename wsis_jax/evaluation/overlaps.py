"""How far predicted objects overlap true ones: all that the instance metrics need to know of an image.

Only pairs of one class that touch are kept, so a dataset's overlaps take about as much memory as its boxes.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Float, Int

from wsis_jax.core.geometry import Boxes, box_area
from wsis_jax.core.instances import Instances
from wsis_jax.core.masks import Mask

_ROWS_AT_ONCE = 512  # bounds the memory for an image with thousands of objects


class Found(NamedTuple):
    image: Int[np.ndarray, " n"]
    class_id: Int[np.ndarray, " n"]
    score: Float[np.ndarray, " n"]
    area: Float[np.ndarray, " n"]


class Truth(NamedTuple):
    class_id: Int[np.ndarray, " m"]
    area: Float[np.ndarray, " m"]
    crowd: Bool[np.ndarray, " m"]
    ignored: Bool[np.ndarray, " m"]  # a crowd, or an object that lacks the box or mask being scored


class Pairs(NamedTuple):
    found: Int[np.ndarray, " k"]
    true: Int[np.ndarray, " k"]
    iou: Float[np.ndarray, " k"]  # with a crowd, the share of the predicted object that lies in it


class Overlaps(NamedTuple):
    found: Found
    truth: Truth
    pairs: Pairs

    def best_of_found(self, among: Bool[np.ndarray, " m"]) -> Float[np.ndarray, " n"]:
        """Each predicted object's highest IoU with some of the true ones."""
        return _maxima(self.pairs.found, self.pairs.iou * among[self.pairs.true], len(self.found.score))

    def best_of_truth(self) -> Float[np.ndarray, " m"]:
        """Each true object's best overlap (Schmidt 2017, eq. 2.30)."""
        return _maxima(self.pairs.true, self.pairs.iou, len(self.truth.area))


def box_overlaps(image: int, found: Instances, true: Instances, true_area: Float[np.ndarray, " m"]) -> Overlaps:
    rows, columns = _touching(found.xyxy, found.class_id, true.xyxy, true.class_id)
    first, second = found.xyxy[rows], true.xyxy[columns]
    shared = (np.minimum(first[:, 2:], second[:, 2:]) - np.maximum(first[:, :2], second[:, :2])).prod(axis=1)
    return Overlaps(
        Found(np.full(len(found), image), found.class_id, found.score, box_area(found.xyxy)),
        Truth(true.class_id, true_area, true.crowd, ~true.usable),
        Pairs(rows, columns, _iou(shared, box_area(first), box_area(second), true.crowd[columns])),
    )


def mask_overlaps(
    boxes: Overlaps, found: Sequence[Mask | None], true: Sequence[Mask | None], void: Bool[np.ndarray, "h w"] | None
) -> Overlaps:
    """The overlaps of the same objects' masks (Schmidt 2017, eq. 2.25), without the void pixels."""
    (found_crops, found_area, found_windows), (true_crops, true_area, true_windows) = (
        _counted_pixels(masks, void) for masks in (found, true)
    )
    rows, columns = _touching(found_windows, boxes.found.class_id, true_windows, boxes.truth.class_id)
    first, second = found_windows[rows], true_windows[columns]
    both = np.where((True, True, False, False), np.maximum(first, second), np.minimum(first, second))
    parts = _under(found_crops, found_windows, rows, both), _under(true_crops, true_windows, columns, both)
    shared = [np.count_nonzero(ours & theirs) for ours, theirs in zip(*parts, strict=True)]
    pairs = Pairs(
        rows, columns, _iou(np.array(shared), found_area[rows], true_area[columns], boxes.truth.crowd[columns])
    )
    unmasked = np.array([mask is None for mask in true], bool)
    if unmasked.any():
        # An object without a mask cannot be scored, so its box excuses the prediction that found it.
        keep = unmasked[boxes.pairs.true]
        pairs = Pairs(*(np.concatenate([ours, theirs[keep]]) for ours, theirs in zip(pairs, boxes.pairs, strict=True)))
    truth = boxes.truth._replace(ignored=boxes.truth.crowd | unmasked)
    return Overlaps(boxes.found._replace(area=found_area), truth, pairs)


def concatenate(images: Sequence[Overlaps]) -> Overlaps:
    found, truth, pairs = (map(np.concatenate, zip(*table, strict=True)) for table in zip(*images, strict=True))
    counts = np.array([(len(one.found.area), len(one.truth.area), len(one.pairs.iou)) for one in images])
    starts = np.repeat(np.cumsum(counts, axis=0) - counts, counts[:, 2], axis=0)
    rows, columns, iou = pairs
    return Overlaps(Found(*found), Truth(*truth), Pairs(rows + starts[:, 0], columns + starts[:, 1], iou))


def _maxima(groups: np.ndarray, values: np.ndarray, count: int) -> np.ndarray:
    maxima = np.zeros(count)
    np.maximum.at(maxima, groups, values)
    return maxima


def _iou(shared: np.ndarray, found_area: np.ndarray, true_area: np.ndarray, crowd: np.ndarray) -> np.ndarray:
    return shared / np.maximum(np.where(crowd, found_area, found_area + true_area - shared), 1e-12)


def _touching(first: Boxes, first_class: np.ndarray, second: Boxes, second_class: np.ndarray) -> tuple[np.ndarray, ...]:
    """The indices of the pairs of one class whose rectangles intersect."""
    parts = []
    for start in range(0, max(len(first), 1), _ROWS_AT_ONCE):
        block = slice(start, start + _ROWS_AT_ONCE)
        meet = (first[block, None, :2] < second[:, 2:]) & (first[block, None, 2:] > second[:, :2])
        rows, columns = np.nonzero(meet[..., 0] & meet[..., 1] & (first_class[block, None] == second_class))
        parts.append((rows + start, columns))
    return parts[0] if len(parts) == 1 else tuple(map(np.concatenate, zip(*parts, strict=True)))


def _counted_pixels(
    masks: Sequence[Mask | None], void: np.ndarray | None
) -> tuple[list[np.ndarray], np.ndarray, Boxes]:
    """Each mask's crop with only its scored pixels set, and their areas and windows."""
    crops, windows = [], []
    for mask in masks:
        mask = mask or Mask.empty()
        windows.append(window := mask.window)
        crops.append(mask.foreground if void is None else mask.foreground > void[window.slices])
    return crops, np.array([np.count_nonzero(crop) for crop in crops], float), np.array(windows, int).reshape(-1, 4)


def _under(crops: list[np.ndarray], windows: Boxes, chosen: np.ndarray, parts: Boxes) -> Iterator[np.ndarray]:
    places = (parts - windows[chosen][:, [0, 1, 0, 1]]).tolist()
    return (crops[index][y0:y1, x0:x1] for index, (x0, y0, x1, y1) in zip(chosen.tolist(), places, strict=True))
