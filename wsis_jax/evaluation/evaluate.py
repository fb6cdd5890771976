"""Scoring predictions against the truth."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

import numpy as np
from jaxtyping import Float

from wsis_jax.core.dataset import Dataset
from wsis_jax.core.errors import InputError
from wsis_jax.evaluation.alignment import Alignment, align, source_of
from wsis_jax.evaluation.coco import CocoScores, coco_scores, mean_of_known
from wsis_jax.evaluation.comparison import Comparison, compare
from wsis_jax.evaluation.labels import follows_boxes, own_ious, spearman
from wsis_jax.evaluation.overlaps import Overlaps
from wsis_jax.evaluation.precision import Curve, voc_curves
from wsis_jax.evaluation.protocol import DEFAULT_PROTOCOL, THRESHOLDS, Protocol
from wsis_jax.evaluation.semantic import class_ious
from wsis_jax.evaluation.tables import format_summary

ByClass = Float[np.ndarray, " classes"]  # fractions, NaN where a class has no such figure


def evaluate(truth: Dataset, predictions: Dataset, protocol: Protocol = DEFAULT_PROTOCOL) -> "Evaluation":
    """Score predictions, which must cover every true image. Only `protocol.miou_crf` opens image files."""
    if not len(truth):
        raise InputError(f"{truth.source or 'the truth'}: there are no images to score")
    alignment = align(truth, predictions)
    if alignment.missing:
        raise InputError(
            f"{source_of(predictions)}: {len(alignment.missing)} of the {len(truth)} true images are missing, the "
            f"first being {alignment.missing[0].file_name}; --split or --limit scores a part of the truth"
        )
    return Evaluation.of(alignment, protocol)


@dataclass(frozen=True, eq=False)
class Evaluation:
    alignment: Alignment
    comparison: Comparison
    protocol: Protocol

    @classmethod
    def of(cls, alignment: Alignment, protocol: Protocol = DEFAULT_PROTOCOL) -> "Evaluation":
        return cls(alignment, compare(alignment, protocol), protocol)

    def summary(self) -> dict[str, Any]:
        """Every figure as JSON values: in percent (but `spearman`), and None where the data cannot support it."""
        boxes, masks = self.comparison.boxes, self.comparison.masks
        objects = not self.alignment.semantic
        return {
            **{name: _percent(value) for name, value in self._supported(self._headline()).items()},
            "spearman": _rounded(self._spearman(), 4),
            "images": len(self.alignment.pairs),
            "objects": int((~(masks or boxes).truth.ignored).sum()),
            "predictions": len(boxes.found.score),
            "ignored": self._ignored(),
            "protocol": {**asdict(self.protocol), "miou_min_confidence": self._min_confidence()},
            "coco": _percents(self._coco_masks.figures) if objects and self._coco_masks else None,
            "coco_box": _percents(self._coco_boxes.figures) if objects else None,
            "background_iou": _percent(self._pixel_ious()[0]),
            "classes": self._class_rows(),
            "confusion": self._confusion(),
        }

    def table(self, confusion: bool = False) -> str:
        """The summary for a person to read, with the whole confusion matrix or only its largest errors."""
        return format_summary(self.summary(), confusion)

    @cached_property
    def curves(self) -> dict[int, dict[int, Curve]]:
        """The masks' precision-recall curves, by IoU threshold in percent and then by class."""
        masks = None if self.alignment.semantic else self.comparison.masks
        return {threshold: voc_curves(masks, threshold / 100) if masks else {} for threshold in THRESHOLDS}

    @cached_property
    def box_curves(self) -> dict[int, Curve]:
        return voc_curves(self.comparison.boxes, 0.5)

    @cached_property
    def label_ious(self) -> Float[np.ndarray, " n"] | None:
        """Each mask's IoU with its own object, if the predictions are one mask for each true box."""
        masks = self.comparison.masks
        return own_ious(masks) if masks and not self.alignment.semantic and follows_boxes(self.alignment) else None

    @property
    def _classes(self) -> int:
        return len(self.alignment.class_names)

    @cached_property
    def _coco_masks(self) -> CocoScores | None:
        return self.comparison.masks and self._coco(self.comparison.masks)

    @cached_property
    def _coco_boxes(self) -> CocoScores:
        return self._coco(self.comparison.boxes)

    def _coco(self, overlaps: Overlaps) -> CocoScores:
        # COCO ranks equal scores by image id.
        ids: list[Any] = [pair.true.id for pair in self.alignment.pairs]
        sortable = {type(one) for one in ids} in ({int}, {str})
        order = np.argsort(sorted(range(len(ids)), key=ids.__getitem__)) if sortable else np.arange(len(ids))
        return coco_scores(overlaps, self._classes, order)

    def _aps(self, curves: Mapping[int, Curve]) -> ByClass:
        return np.array([curves[c].average(self.protocol.ap) if c in curves else np.nan for c in range(self._classes)])

    def _best_overlaps(self) -> Float[np.ndarray, " m"]:
        masks = self.comparison.masks
        if not masks:
            return np.full(len(self.comparison.boxes.truth.area), np.nan)
        return np.where(masks.truth.ignored, np.nan, masks.best_of_truth())

    def _own_ious(self) -> Float[np.ndarray, " n"]:
        return np.full(len(self.comparison.boxes.found.area), np.nan) if self.label_ious is None else self.label_ious

    def _pixel_ious(self) -> Float[np.ndarray, " classes+1"]:
        confusion = self.comparison.confusion
        return np.full(self._classes + 1, np.nan) if confusion is None else class_ious(confusion)

    def _headline(self) -> dict[str, float]:
        own = self._own_ious()
        return {
            **{f"ap{threshold}": mean_of_known(self._aps(curves)) for threshold, curves in self.curves.items()},
            "abo": mean_of_known(self._best_overlaps()),
            "miou": mean_of_known(self._pixel_ious()),
            "box_ap50": mean_of_known(self._aps(self.box_curves)),
            "coco_ap": self._coco_masks.figures["ap"] if self._coco_masks else np.nan,
            "iou": mean_of_known(own),
            "iou_above_75": mean_of_known(own[~np.isnan(own)] >= 0.75),
        }

    def _supported(self, figures: dict[str, Any]) -> dict[str, Any]:
        semantic = self.alignment.semantic
        return {name: value * np.nan if semantic and name != "miou" else value for name, value in figures.items()}

    def _spearman(self) -> float:
        own = self._own_ious()
        return spearman(self.comparison.boxes.found.score[~np.isnan(own)], own[~np.isnan(own)])

    def _class_rows(self) -> list[dict[str, Any]]:
        found, truth, _ = self.comparison.masks or self.comparison.boxes
        objects = np.bincount(truth.class_id[~truth.ignored], minlength=self._classes).tolist()
        predictions = np.bincount(found.class_id, minlength=self._classes).tolist()
        columns = {
            **{f"ap{threshold}": self._aps(curves) for threshold, curves in self.curves.items()},
            "abo": self._class_means(self._best_overlaps(), truth.class_id),
            "miou": self._pixel_ious()[1:],
            "box_ap50": self._aps(self.box_curves),
            "coco_ap": self._coco_masks.class_ap if self._coco_masks else np.full(self._classes, np.nan),
            "iou": self._class_means(self._own_ious(), found.class_id),
        }
        return [
            {"name": name, "objects": objects[c], "predictions": predictions[c]}
            | {key: _percent(values[c]) for key, values in self._supported(columns).items()}
            for c, name in enumerate(self.alignment.class_names)
            if objects[c] or predictions[c] or not np.isnan(columns["miou"][c])
        ]

    def _class_means(self, values: np.ndarray, class_id: np.ndarray) -> ByClass:
        known = ~np.isnan(values)
        counts = np.bincount(class_id[known], minlength=self._classes)
        return np.bincount(class_id[known], values[known], self._classes) / np.where(counts, counts, np.nan)

    def _confusion(self) -> dict[str, Any] | None:
        if self.comparison.confusion is None:
            return None
        occur = np.flatnonzero(~np.isnan(self._pixel_ious()))
        names = ("background", *self.alignment.class_names)
        return {"names": [names[c] for c in occur], "pixels": self.comparison.confusion[np.ix_(occur, occur)].tolist()}

    def _ignored(self) -> dict[str, Any]:
        truth = (self.comparison.masks or self.comparison.boxes).truth
        return {
            "extra_images": self.alignment.extra_images,
            "crowds": int(truth.crowd.sum()),
            "incomplete_objects": int((truth.ignored & ~truth.crowd).sum()),
            "unknown_classes": list(self.alignment.unknown_classes),
        }

    def _min_confidence(self) -> float | None:
        detected = any(pair.found.instances.confidence is not None for pair in self.alignment.pairs)
        return self.protocol.miou_min_confidence if detected else None


def _rounded(value: float, digits: int) -> float | None:
    return None if np.isnan(value) else round(float(value), digits)


def _percent(fraction: float) -> float | None:
    return _rounded(100 * fraction, 4)


def _percents(fractions: Mapping[str, float]) -> dict[str, float | None]:
    return {name: _percent(value) for name, value in fractions.items()}
