"""How far predicted objects overlap true ones: all that the instance metrics need to know.

Only pairs of one class that touch are kept, so a dataset's overlaps take about as much memory as its boxes.
"""

from collections.abc import Sequence
from operator import attrgetter
from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Float, Int

from wsis_jax.core.geometry import Boxes, box_area
from wsis_jax.core.instances import Instances

_PAIRS_AT_ONCE = 2**18  # bounds the memory for an image with thousands of objects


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


class Objects(NamedTuple):
    """Those of several images, in order."""

    image: Int[np.ndarray, " n"]
    class_id: Int[np.ndarray, " n"]
    xyxy: Boxes
    crowd: Bool[np.ndarray, " n"]

    @classmethod
    def of(cls, images: Sequence[Instances], first: int) -> "Objects":
        """`first` is the number of the first image."""
        image = np.repeat(np.arange(len(images)) + first, [len(each.xyxy) for each in images])
        return cls(image, *(np.concatenate(list(map(attrgetter(name), images))) for name in cls._fields[1:]))


def box_overlaps(
    found: Objects, true: Objects, score: Float[np.ndarray, " n"], true_area: Float[np.ndarray, " m"]
) -> Overlaps:
    rows, columns = touching(found, true)
    first, second = found.xyxy[rows], true.xyxy[columns]
    sides = np.minimum(first[:, 2:], second[:, 2:]) - np.maximum(first[:, :2], second[:, :2])
    iou = _iou(sides[:, 0] * sides[:, 1], box_area(first), box_area(second), true.crowd[columns])
    return Overlaps(
        Found(found.image, found.class_id, score, box_area(found.xyxy)),
        Truth(true.class_id, true_area, true.crowd, true.crowd | (box_area(true.xyxy) <= 0)),
        Pairs(rows, columns, iou),
    )


def mask_overlaps(
    boxes: Overlaps, shared: Pairs, found_area: np.ndarray, true_area: np.ndarray, unmasked: Bool[np.ndarray, " m"]
) -> Overlaps:
    """The overlaps of the same objects' masks (Schmidt 2017, eq. 2.25), from the pixels that each pair shares."""
    rows, columns, pixels = shared
    masked = rows, columns, _iou(pixels, found_area[rows], true_area[columns], boxes.truth.crowd[columns])
    # An object without a mask cannot be scored, so its box excuses the prediction that found it.
    keep = unmasked[boxes.pairs.true]
    pairs = Pairs(*(np.concatenate([ours, theirs[keep]]) for ours, theirs in zip(masked, boxes.pairs, strict=True)))
    truth = boxes.truth._replace(ignored=boxes.truth.crowd | unmasked)
    return Overlaps(boxes.found._replace(area=found_area), truth, pairs)


def touching(first: Objects, second: Objects) -> tuple[np.ndarray, ...]:
    """The indices of the pairs of one image and class whose rectangles intersect."""
    ours, theirs = (each.image << 32 | each.class_id for each in (first, second))
    order = np.argsort(theirs, kind="stable")
    starts, stops = (theirs[order].searchsorted(ours, side) for side in ("left", "right"))
    counts, parts = stops - starts, []
    for block in np.split(np.arange(len(ours)), np.flatnonzero(np.diff(counts.cumsum() // _PAIRS_AT_ONCE)) + 1):
        rows = block.repeat(counts[block])
        columns = order[np.arange(len(rows)) + (stops[block] - counts[block].cumsum()).repeat(counts[block])]
        for low, high in ((0, 2), (1, 3)):
            meet = first.xyxy[rows, low] < second.xyxy[columns, high]
            meet &= first.xyxy[rows, high] > second.xyxy[columns, low]
            rows, columns = rows[meet], columns[meet]
        parts.append((rows, columns))
    return tuple(map(np.concatenate, zip(*parts, strict=True)))


def concatenate(batches: Sequence[Overlaps]) -> Overlaps:
    found, truth, pairs = (map(np.concatenate, zip(*table, strict=True)) for table in zip(*batches, strict=True))
    counts = np.array([(len(one.found.area), len(one.truth.area), len(one.pairs.iou)) for one in batches])
    starts = np.repeat(np.cumsum(counts, axis=0) - counts, counts[:, 2], axis=0)
    rows, columns, iou = pairs
    return Overlaps(Found(*found), Truth(*truth), Pairs(rows + starts[:, 0], columns + starts[:, 1], iou))


def _maxima(groups: np.ndarray, values: np.ndarray, count: int) -> np.ndarray:
    maxima = np.zeros(count)
    np.maximum.at(maxima, groups, values)
    return maxima


def _iou(shared: np.ndarray, found_area: np.ndarray, true_area: np.ndarray, crowd: np.ndarray) -> np.ndarray:
    return shared / np.maximum(np.where(crowd, found_area, found_area + true_area - shared), 1e-12)
