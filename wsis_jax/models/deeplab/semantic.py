"""Semantic segmentation as a Task: the class maps that it learns are composed from the objects' masks."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import cv2
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float

from wsis_jax.baselines.crf import CrfSettings
from wsis_jax.core.classmaps import VOID, ClassMap, labelled_map
from wsis_jax.core.dataset import Sample
from wsis_jax.core.errors import InputError
from wsis_jax.core.images import Rgb
from wsis_jax.core.instances import Instances
from wsis_jax.core.views import View
from wsis_jax.formats.labelmaps import class_regions
from wsis_jax.models.backbones.table import Backbone
from wsis_jax.models.deeplab.network import pixel_head
from wsis_jax.models.deeplab.scores import ClassScores, likely_labels
from wsis_jax.models.task import Example, Features, Moment, Terms
from wsis_jax.models.whole import WholeImageTask
from wsis_jax.ops.losses import weighted_mean


class Grid(NamedTuple):
    logits: Float[Array, "b h w classes+1"]  # over the canvas, with the background first


class SemanticTask(WholeImageTask):
    semantic, use = True, "a semantic segmenter, which takes no boxes; use wsis predict"

    def build_head(self, backbone: Backbone, rng: np.random.Generator) -> Any:
        self.check_canvases(backbone.stride)
        head = self.pixel_head(backbone, rng)
        if self.config.view.crop % backbone.stride or (self.config.view.crop and self.config.backbone.frozen):
            raise InputError(f"view.crop must be a multiple of {backbone.stride}, and 0 for a frozen backbone")
        self.cells = head.detail / backbone.stride  # to a pixel
        return head

    def pixel_head(self, backbone: Backbone, rng: np.random.Generator) -> Any:
        """Any module with a `detail`, whose call takes features and dropout keys and gives each part's logits."""
        return pixel_head(backbone, len(self.class_names) + 1, self.config.deeplab, self.dtype, rng)

    def class_layers(self) -> dict[str, tuple[int, int]]:
        return dict.fromkeys(("head.classifier", "head.parts"), (1, 1))

    def views(self, sample: Sample) -> Sequence[View]:
        """With `view.crop` they are larger than their canvas, until `jitter` picks a part of each."""
        crop = self.config.view.crop
        return [replace(view, canvas=(crop, crop)) if crop else view for view in super().views(sample)]

    def jitter(self, view: View, rng: np.random.Generator) -> View:
        return super().jitter(view, rng).cropped(rng.random(2))

    def make_example(
        self, sample: Sample, index: int, view: View, inputs: np.ndarray, rng: np.random.Generator
    ) -> Example:
        classes = labelled_map(sample, sample.read_masks())
        return {"inputs": inputs, "labels": _on_canvas(classes, view, self.cells)}

    def loss(self, head: Any, features: Features, batch: dict[str, Array], moment: Moment) -> Terms:
        """The cross-entropy of the cells that are not ignored."""
        logits, labels = head(features, moment.keys), batch["labels"]
        own = jnp.where(labels[..., None] == np.arange(logits.shape[-1]), logits, 0).sum(axis=-1)
        return {"pixels": weighted_mean(jax.nn.logsumexp(logits, axis=-1) - own, labels != VOID)}

    def predict(self, head: Any, features: Features, sizes: Float[Array, "b 2"]) -> Grid:
        return Grid(head(features))

    def instances(self, predicted: Any, view: View, image: Rgb, min_score: float) -> Instances:
        scores = ClassScores.of(predicted.logits, view, likely_labels(predicted.logits, view))
        scores = scores.refined(image, CrfSettings(**self.config.test.crf))
        return class_regions(scores.class_map(view.window.width, view.window.height))


def _on_canvas(classes: ClassMap, view: View, cells: float) -> ClassMap:
    """The class in the middle of each of the canvas's cells. Its padding is ignored."""
    (width, height), (columns, rows) = np.rint(np.multiply([view.size, view.canvas], cells)).clip(1).astype(int)
    shown = cv2.resize(classes[view.window.slices], (width, height), interpolation=cv2.INTER_NEAREST_EXACT)
    labels = np.full((rows, columns), VOID, np.int32)
    labels[:height, :width] = shown[:, ::-1] if view.flip else shown
    return labels
