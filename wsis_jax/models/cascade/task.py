"""Weak-MNC as a Task."""

import jax
import numpy as np
from jaxtyping import Array, Float
from ml_collections import ConfigDict

from wsis_jax.core.dataset import Dataset, Sample
from wsis_jax.core.errors import InputError
from wsis_jax.core.views import View
from wsis_jax.models.backbones.table import Backbone
from wsis_jax.models.cascade.detect import detect
from wsis_jax.models.cascade.loss import cascade_loss
from wsis_jax.models.cascade.network import Cascade
from wsis_jax.models.detector import Detections, Detector
from wsis_jax.models.task import Example, Features, Moment, Terms
from wsis_jax.models.truth import Truth, most_objects, truth_in_view
from wsis_jax.models.whole import whole_view

_MOST_DETECTIONS = 1000


class CascadeTask(Detector):
    labeller = "segmenter"

    @classmethod
    def fit(cls, config: ConfigDict, dataset: Dataset) -> None:
        """Make room for the fullest images, and spread the anchors over the objects' shapes."""
        cascade = config.cascade
        cascade.max_objects = cascade.max_objects or most_objects(dataset)
        crowded = int(np.quantile([len(sample.instances) for sample in dataset], 0.95))
        if 2 * crowded > config.test.detections:
            config.test.detections = min(2 * crowded, _MOST_DETECTIONS)
            config.test.proposals = tuple(
                map(max, config.test.proposals, (10 * config.test.detections, config.test.detections))
            )
        views = (whole_view(config.view, (sample.width, sample.height)) for sample in dataset)
        boxes = [view.to_canvas(s.instances.xyxy[s.instances.usable]) for view, s in zip(views, dataset, strict=True)]
        width, height = np.diff(np.concatenate(boxes).reshape(-1, 2, 2), axis=1)[:, 0].T
        cascade.rpn.anchor_scales = cascade.rpn.anchor_scales or _spread(np.sqrt(width * height), 4)
        cascade.rpn.anchor_ratios = cascade.rpn.anchor_ratios or _spread(height / width, 3)

    def build_head(self, backbone: Backbone, rng: np.random.Generator) -> Cascade:
        cascade = self.config.cascade
        if cascade.stages not in (3, 5):
            raise InputError(f"cascade.stages is {cascade.stages}, which is neither 3 nor 5")
        if cascade.warp_size % cascade.mask.input_size or cascade.mask.input_size % cascade.class_input:
            raise InputError("cascade.warp_size, mask.input_size and class_input must each be a multiple of the next")
        self.check_canvases(backbone.stride)
        return Cascade(backbone, cascade, len(self.class_names), self.dtype, rng)

    def make_example(
        self, sample: Sample, index: int, view: View, inputs: np.ndarray, rng: np.random.Generator
    ) -> Example:
        truth = truth_in_view(sample, view, self.config.cascade.max_objects, self.config.cascade.mask.stored_size, rng)
        return {"inputs": inputs, "size": np.array(view.size, np.float32), **truth}

    def loss(self, head: Cascade, features: Features, batch: dict[str, Array], moment: Moment) -> Terms:
        return cascade_loss(head, features, Truth.of(batch), batch["size"], moment.keys, self.config.cascade)

    def predict(self, head: Cascade, features: Features, sizes: Float[Array, "b 2"]) -> Detections:
        return detect(head, features, sizes, self.config.cascade, self.config.test)

    def segment(
        self, head: Cascade, features: Features, boxes: Float[Array, "b r 4"]
    ) -> tuple[Float[Array, "b r 4"], Float[Array, "b r s s"], Float[Array, "b r"]]:
        """For given boxes: the masks' frames, their logits, and an estimate of their IoU."""
        levels = head.neck(features)
        outputs = head.stages(levels, boxes)
        if head.outline is None:
            return boxes, outputs.mask_logits, 1 - jax.nn.softmax(outputs.instance_logits)[..., 0]
        frames, logits, quality = head.outline(levels.wide, boxes, jax.nn.sigmoid(outputs.mask_logits))
        return frames, logits, jax.nn.sigmoid(quality)

    def class_layers(self) -> dict[str, tuple[int, int]]:
        classifiers = dict.fromkeys(("head.box_class", "head.instance_class"), (1, 1))
        return {**classifiers, "head.deltas": (0, 4)}


def _spread(values: np.ndarray, count: int) -> tuple[float, ...]:
    """Evenly spaced on a log scale over all but the rarest values."""
    low, high = np.quantile(values, (0.1, 0.9))
    return tuple(np.geomspace(low, high, count).round(2).tolist())
