"""The twelve figures of the COCO protocol, for boxes or masks."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Float, Int

from wsis_jax.evaluation.overlaps import Found, Overlaps
from wsis_jax.evaluation.precision import Curve, by_class

# Made as the COCO API makes them, because their rounding decides which side of a threshold an exact 0.7 falls on.
IOUS = np.linspace(0.5, 0.95, 10)
RECALLS = np.linspace(0, 1, 101)
SIZES = {"": (0, np.inf), "_small": (0, 32**2), "_medium": (32**2, 96**2), "_large": (96**2, np.inf)}
MAX_DETECTIONS = 100  # of one class in one image


class CocoScores(NamedTuple):
    """Fractions, NaN where there is no object to find."""

    figures: dict[str, float]
    class_ap: Float[np.ndarray, " classes"]


def coco_scores(overlaps: Overlaps, classes: int, image_order: Int[np.ndarray, " images"]) -> CocoScores:
    """`image_order` gives each image's place among equal scores."""
    found, truth, _ = overlaps
    place = _place_in_image(found)
    wanted = _within_sizes(truth.area) & ~truth.ignored
    matched, hits = _match(overlaps, place, wanted)
    counted = hits | (~matched & _within_sizes(found.area)[:, None])
    objects = np.stack([np.bincount(truth.class_id[row], minlength=classes) for row in wanted])
    ranking = np.lexsort((image_order[found.image], -found.score))
    rankings = by_class(ranking[place[ranking] < MAX_DETECTIONS], found.class_id, classes)
    ap = _average_precisions(hits, counted, rankings, objects)

    def recall(size: int, limit: int) -> float:
        reached = np.bincount(found.class_id, hits[size].mean(axis=0) * (place < limit), classes)
        return mean_of_known(reached / np.where(objects[size], objects[size], np.nan))

    figures = {"ap": mean_of_known(ap[0]), "ap50": mean_of_known(ap[0, 0]), "ap75": mean_of_known(ap[0, 5])}
    figures |= {f"ap{name}": mean_of_known(ap[size]) for size, name in enumerate(SIZES) if name}
    figures |= {f"ar{limit}": recall(0, limit) for limit in (1, 10, MAX_DETECTIONS)}
    figures |= {f"ar{name}": recall(size, MAX_DETECTIONS) for size, name in enumerate(SIZES) if name}
    return CocoScores(figures, ap[0].mean(axis=0))


def mean_of_known(values: np.ndarray) -> float:
    """The mean without the NaNs, or NaN if there is nothing else."""
    known = values[~np.isnan(values)]
    return float(known.mean()) if known.size else np.nan


def _within_sizes(area: Float[np.ndarray, " n"]) -> Bool[np.ndarray, "sizes n"]:
    return np.stack([(low <= area) & (area <= high) for low, high in SIZES.values()])


def _place_in_image(found: Found) -> Int[np.ndarray, " n"]:
    """Each prediction's rank among those of its class and image."""
    group = found.image * (found.class_id.max(initial=0) + 1) + found.class_id
    order = np.lexsort((-found.score, group))
    place = np.empty(len(order), int)
    place[order] = np.arange(len(order)) - group[order].searchsorted(group[order])
    return place


def _match(
    overlaps: Overlaps, place: Int[np.ndarray, " n"], wanted: Bool[np.ndarray, "sizes m"]
) -> tuple[Bool[np.ndarray, "sizes ious n"], Bool[np.ndarray, "sizes ious n"]]:
    """Which predictions take an object, and which take a wanted one.

    In order of score, each takes the free object that it overlaps most, a wanted one if it can. Predictions of equal
    place never compete, so a round settles that place for every image, class, size and threshold at once.
    """
    found, true, iou = overlaps.pairs
    close = np.flatnonzero((iou >= IOUS[0]) & (place[found] < MAX_DETECTIONS))
    close = close[np.lexsort((true[close], iou[close], found[close], place[found[close]]))]
    free = np.ones((len(SIZES), len(IOUS), wanted.shape[1]), bool)
    matched, hits = np.zeros((2, len(SIZES), len(IOUS), len(place)), bool)
    for turn in np.split(close, np.flatnonzero(np.diff(place[found[close]])) + 1) if close.size else ():
        who, starts = np.unique(found[turn], return_index=True)
        preference = (np.arange(len(turn)) + len(turn) * wanted[:, None, true[turn]]).astype(np.int32)
        allowed = free[..., true[turn]] & (iou[turn] >= IOUS[:, None])
        choice = np.maximum.reduceat(np.where(allowed, preference, -1), starts, axis=-1)
        matched[..., who], hits[..., who] = choice >= 0, choice >= len(turn)
        size, threshold, _ = chosen = np.nonzero(choice >= 0)
        taken = true[turn[choice[chosen] % len(turn)]]
        free[size, threshold, taken] = overlaps.truth.crowd[taken]
    return matched, hits


def _average_precisions(
    hits: np.ndarray, counted: np.ndarray, rankings: Sequence[np.ndarray], objects: Int[np.ndarray, "sizes classes"]
) -> Float[np.ndarray, "sizes ious classes"]:
    ap = np.full((len(SIZES), len(IOUS), len(rankings)), np.nan)
    for size, class_id in zip(*objects.nonzero(), strict=True):
        ranking = rankings[class_id]
        rows = zip(hits[size][:, ranking], counted[size][:, ranking], strict=True)
        curves = [Curve.from_hits(hit[keep], objects[size, class_id]).at(RECALLS) for hit, keep in rows]
        ap[size, :, class_id] = np.mean(curves, axis=1)
    return ap
