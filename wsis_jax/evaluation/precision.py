"""Precision-recall curves, and PASCAL VOC's rule for what is a hit."""

from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Float, Int

from wsis_jax.evaluation.overlaps import Overlaps
from wsis_jax.evaluation.protocol import ApRule


class Curve(NamedTuple):
    """One class's precision envelope (Schmidt 2017, eq. 2.27 and 2.28)."""

    precision: Float[np.ndarray, " hits"]  # the best from each hit on
    objects: int

    @classmethod
    def from_hits(cls, hits: Bool[np.ndarray, " n"], objects: int) -> "Curve":
        """`hits` is in order of falling score."""
        ranks = hits.nonzero()[0] + 1
        return cls(np.maximum.accumulate((np.arange(1, len(ranks) + 1) / ranks)[::-1])[::-1], objects)

    def at(self, recalls: Float[np.ndarray, " r"]) -> Float[np.ndarray, " r"]:
        reached = np.arange(1, len(self.precision) + 1) / self.objects
        return np.concatenate([self.precision, [0.0]])[reached.searchsorted(recalls)]

    def average(self, rule: ApRule) -> float:
        """Average precision (Schmidt 2017, eq. 2.29)."""
        return float(self.precision.sum() / self.objects if rule == "area" else self.at(np.arange(11) / 10).mean())


def voc_curves(overlaps: Overlaps, threshold: float) -> dict[int, Curve]:
    """A curve for each class that has objects. Equal scores rank in the order of the images, then of the file."""
    found, truth, _ = overlaps
    ranking = np.argsort(-found.score, kind="stable")
    hits = _hits(overlaps, ranking, threshold)
    counted = hits | (overlaps.best_of_found(truth.ignored) < threshold)
    objects = np.bincount(truth.class_id[~truth.ignored])
    ranked = _by_class(ranking[counted[ranking]], found.class_id, len(objects))
    return {c: Curve.from_hits(hits[ranked[c]], count) for c, count in enumerate(objects.tolist()) if count}


def _by_class(ranking: Int[np.ndarray, " k"], class_id: Int[np.ndarray, " n"], classes: int) -> list[np.ndarray]:
    """Split ranked indices into one ranking for each of the first classes."""
    grouped = ranking[np.argsort(class_id[ranking], kind="stable")]
    return np.split(grouped, class_id[grouped].searchsorted(np.arange(classes), "right"))[:classes]


def _hits(overlaps: Overlaps, ranking: Int[np.ndarray, " n"], threshold: float) -> Bool[np.ndarray, " n"]:
    """A prediction aims at the object that it overlaps most, and only the first to reach an object hits it."""
    found, true, iou = overlaps.pairs
    close = np.flatnonzero((iou >= threshold) & ~overlaps.truth.ignored[true])
    close = close[np.lexsort((true[close], -iou[close]))]
    aiming, best = np.unique(found[close], return_index=True)
    target = np.full(len(ranking), -1)
    target[aiming] = true[close[best]]
    targets, first = np.unique(target[ranking], return_index=True)
    hits = np.zeros(len(ranking), bool)
    hits[ranking[first[targets >= 0]]] = True
    return hits
