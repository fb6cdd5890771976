"""What the Tasks that find objects in a whole image share: the way from arrays to Instances."""

from abc import abstractmethod
from typing import Any, NamedTuple

import numpy as np
from jaxtyping import Array, Float, Int

from wsis_jax.core import rle
from wsis_jax.core.geometry import box_area
from wsis_jax.core.images import Rgb
from wsis_jax.core.instances import Instances
from wsis_jax.core.views import View
from wsis_jax.models.task import Features
from wsis_jax.models.whole import WholeImageTask


class Detections(NamedTuple):
    """One image's objects. Empty places score 0."""

    boxes: Float[Array, "d 4"]
    class_id: Int[Array, " d"]
    scores: Float[Array, " d"]
    masks: Float[Array, "d s s"] | None = None  # probabilities over each frame
    frames: Float[Array, "d 4"] | None = None


class Detector(WholeImageTask):
    @abstractmethod
    def predict(self, head: Any, features: Features, sizes: Float[Array, "b 2"]) -> Detections: ...

    def instances(self, predicted: Any, view: View, image: Rgb, min_score: float) -> Instances:
        width, height = view.window.width, view.window.height
        boxes = view.to_image(predicted.boxes.astype(float)).clip(0, (width, height) * 2).round(2)
        scores = predicted.scores.astype(float).round(6)
        kept = np.flatnonzero((scores >= min_score) & (scores > 0) & (box_area(boxes) > 0))
        kept = kept[np.argsort(-scores[kept], kind="stable")]
        fields = boxes[kept], predicted.class_id[kept].astype(int), np.zeros(len(kept), bool), scores[kept]
        if predicted.masks is None:
            return Instances(*fields)
        threshold, frames = self.config.test.mask_threshold, view.to_image(predicted.frames.astype(float))
        masks = tuple(rle.from_grids(predicted.masks[kept], frames[kept], threshold, height, width))
        return Instances(*fields, masks=masks)[np.array([mask.area > 0 for mask in masks], bool)]
