"""Weak-MNC as a Task: from a Sample to arrays, and from the network's arrays to Instances."""

from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np
from jaxtyping import Array, Float, UInt8
from ml_collections import ConfigDict

from wsis_jax.core.dataset import Dataset, Sample
from wsis_jax.core.errors import InputError
from wsis_jax.core.geometry import Box, box_area, pixel_window
from wsis_jax.core.instances import Instances
from wsis_jax.core.masks import IGNORE, Mask
from wsis_jax.core.resize import resize
from wsis_jax.core.views import Size, View
from wsis_jax.models.backbones.table import Backbone
from wsis_jax.models.cascade.detect import Detections, detect
from wsis_jax.models.cascade.loss import Terms, cascade_loss
from wsis_jax.models.cascade.network import Cascade
from wsis_jax.models.cascade.targets import Truth
from wsis_jax.models.task import Detector, Example, Features, Moment

_MOST_OBJECTS = 1024  # in one example; an image with more shows a random share each time


class CascadeTask(Detector):
    @classmethod
    def fit(cls, config: ConfigDict, dataset: Dataset) -> None:
        """Make room for the fullest image, and spread the anchors over the objects' shapes."""
        cascade = config.cascade
        cascade.max_objects = cascade.max_objects or min(max(len(s.instances) for s in dataset), _MOST_OBJECTS)
        boxes = [_view(config, (s.width, s.height)).to_canvas(s.instances.xyxy[s.instances.usable]) for s in dataset]
        width, height = np.diff(np.concatenate(boxes).reshape(-1, 2, 2), axis=1)[:, 0].T
        cascade.rpn.anchor_scales = cascade.rpn.anchor_scales or _spread(np.sqrt(width * height), 4)
        cascade.rpn.anchor_ratios = cascade.rpn.anchor_ratios or _spread(height / width, 3)

    def build_head(self, backbone: Backbone, rng: np.random.Generator) -> Cascade:
        cascade = self.config.cascade
        if cascade.stages not in (3, 5):
            raise InputError(f"cascade.stages is {cascade.stages}, which is neither 3 nor 5")
        if cascade.warp_size % cascade.mask.input_size or cascade.mask.input_size % cascade.class_input:
            raise InputError("cascade.warp_size, mask.input_size and class_input must each be a multiple of the next")
        if np.any(np.array(self.config.view.canvases) % backbone.stride):
            raise InputError(
                f"the sides of view.canvases must be multiples of the backbone's stride, {backbone.stride}"
            )
        return Cascade(backbone, cascade, len(self.class_names), self.dtype, rng)

    def test_view(self, size: Size) -> View:
        return _view(self.config, size)

    def views(self, sample: Sample) -> Sequence[View]:
        view = self.test_view((sample.width, sample.height))
        return (view, view.mirrored()) if self.config.view.flip else (view,)

    def make_example(
        self, sample: Sample, index: int, view: View, inputs: np.ndarray, rng: np.random.Generator
    ) -> Example:
        count, side = self.config.cascade.max_objects, self.config.cascade.mask.stored_size
        instances = sample.read_instances()
        instances = instances[np.sort(rng.permutation(np.flatnonzero(box_area(instances.xyxy)))[:count])]
        boxes, mask_boxes = np.zeros((2, count, 4), np.float32)
        labels, masks = np.zeros(count, np.int32), np.zeros((count, 2, side, side), np.uint8)
        boxes[: len(instances)] = view.to_canvas(instances.xyxy)
        labels[: len(instances)] = np.where(instances.crowd, -1, instances.class_id + 1)
        for place, mask in enumerate(instances.masks or ()):
            if mask and mask.pixels.size:
                mask_boxes[place], masks[place] = view.to_canvas(np.array(mask.window)), _shares(mask, side, view.flip)
        truth = dict(zip(Truth._fields, (boxes, labels, mask_boxes, masks), strict=True))
        return {"inputs": inputs, "size": np.array(view.size, np.float32), **truth}

    def loss(self, head: Cascade, features: Features, batch: dict[str, Array], moment: Moment) -> Terms:
        truth = Truth(*(batch[name] for name in Truth._fields))
        return cascade_loss(head, features, truth, batch["size"], moment.keys, self.config.cascade)

    def predict(self, head: Cascade, features: Features, sizes: Float[Array, "b 2"]) -> Detections:
        return detect(head, features, sizes, self.config.cascade, self.config.test)

    def instances(self, predicted: Any, view: View, min_score: float) -> Instances:
        width, height = view.window.width, view.window.height
        boxes = view.to_image(predicted.boxes.astype(float)).clip(0, (width, height) * 2).round(2)
        scores = predicted.scores.astype(float).round(6)
        kept = np.flatnonzero((scores >= min_score) & (scores > 0) & (box_area(boxes) > 0))
        threshold = self.config.test.mask_threshold
        masks = tuple(_paste(predicted.masks[i], boxes[i], width, height, threshold) for i in kept)
        found = Instances(
            boxes[kept], predicted.class_id[kept].astype(int), np.zeros(len(kept), bool), scores[kept], None, masks
        )
        return found[np.array([mask.pixels.size > 0 for mask in masks], bool)]


def _view(config: ConfigDict, size: Size) -> View:
    return View.whole(size, config.view.canvases, config.view.short_side, config.view.long_side)


def _spread(values: np.ndarray, count: int) -> tuple[float, ...]:
    """Evenly spaced on a log scale over all but the rarest values."""
    low, high = np.quantile(values, (0.1, 0.9))
    return tuple(np.geomspace(low, high, count).round(2).tolist())


def _shares(mask: Mask, side: int, flip: bool) -> UInt8[np.ndarray, "2 side side"]:
    planes = np.stack([resize((mask.pixels == value) * np.uint8(255), side, side) for value in (1, IGNORE)])
    return planes[..., ::-1] if flip else planes


def _paste(probability: Float[np.ndarray, "s s"], box: Box, width: int, height: int, threshold: float) -> Mask:
    window = pixel_window(box, width, height)
    return Mask.tight(cv2.resize(probability, (window.width, window.height)) >= threshold, window.x0, window.y0)
