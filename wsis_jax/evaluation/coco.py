"""The twelve figures of the COCO protocol, for boxes or masks."""

from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Float, Int

from wsis_jax.evaluation.overlaps import Found, Overlaps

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
    ranking = np.lexsort((image_order[found.image], -found.score, found.class_id))
    ranking = ranking[place[ranking] < MAX_DETECTIONS]
    sizes = zip(hits.take(ranking, axis=-1), counted.take(ranking, axis=-1), objects, strict=True)
    ap = np.stack([_average_precisions(hit, keep, found.class_id[ranking], count) for hit, keep, count in sizes])

    def recall(size: int, limit: int) -> float:
        thresholds_met = hits[size].sum(axis=0, dtype=np.uint8) * (place < limit)
        reached = np.bincount(found.class_id, thresholds_met, classes) / len(IOUS)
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
    place[order] = _places_in_groups(group[order])
    return place


def _places_in_groups(groups: Int[np.ndarray, " n"]) -> Int[np.ndarray, " n"]:
    """For sorted values, how many equal ones come before each."""
    places = np.arange(len(groups))
    return places - np.maximum.accumulate(places * (np.diff(groups, prepend=-1) != 0))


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
    hits: Bool[np.ndarray, "ious n"],
    counted: Bool[np.ndarray, "ious n"],
    class_id: Int[np.ndarray, " n"],
    objects: Int[np.ndarray, " classes"],
) -> Float[np.ndarray, "ious classes"]:
    """For predictions in order of class and then of rank. Each hit's precision goes to the last recall it reaches."""
    seen = np.zeros((len(IOUS), len(class_id) + 1), np.int32)
    np.cumsum(counted, axis=1, out=seen[:, 1:])
    threshold, place = hits.nonzero()
    kind = class_id[place]
    count = _places_in_groups(curve := threshold * len(objects) + kind) + 1
    precision = count / (seen[threshold, place + 1] - seen[threshold, class_id.searchsorted(range(len(objects)))[kind]])
    best = np.zeros((len(RECALLS), len(IOUS) * len(objects)))
    np.maximum.at(
        best.ravel(), (RECALLS.searchsorted(count / objects[kind], "right") - 1) * best.shape[1] + curve, precision
    )
    for row in reversed(range(len(RECALLS) - 1)):
        np.maximum(best[row], best[row + 1], out=best[row])
    return np.where(objects, best.mean(axis=0).reshape(len(IOUS), -1), np.nan)
