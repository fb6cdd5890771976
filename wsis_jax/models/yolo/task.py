"""YOLO as a Task. It finds boxes, and reads no mask."""

from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Key
from ml_collections import ConfigDict

from wsis_jax.core.dataset import Dataset, Sample
from wsis_jax.core.errors import InputError
from wsis_jax.core.geometry import Window, box_area
from wsis_jax.core.masks import reframed
from wsis_jax.core.views import View
from wsis_jax.models.backbones.table import Backbone
from wsis_jax.models.detector import Detections, Detector
from wsis_jax.models.task import Example, Features, Moment, Terms
from wsis_jax.models.truth import most_objects, truth_in_view
from wsis_jax.models.yolo.loss import yolo_loss
from wsis_jax.models.yolo.network import ConnectedHead, Grid, SlidingHead
from wsis_jax.ops.boxes import iou
from wsis_jax.ops.select import nms

Head = ConnectedHead | SlidingHead


class YoloTask(Detector):
    labeller = "yolo-grid"

    @classmethod
    def fit(cls, config: ConfigDict, dataset: Dataset) -> None:
        config.yolo.max_objects = config.yolo.max_objects or most_objects(dataset)

    def build_head(self, backbone: Backbone, rng: np.random.Generator) -> Head:
        config, ((width, height), *others) = self.config.yolo, self.config.view.canvases
        if not self.config.view.stretch or (config.hidden and others):
            raise InputError("YOLO needs view.stretch, and a single canvas unless yolo.hidden is 0")
        self.check_canvases(2 * backbone.stride)
        shape = height // backbone.stride, width // backbone.stride, backbone.channels
        return (ConnectedHead if config.hidden else SlidingHead)(shape, config, len(self.class_names), self.dtype, rng)

    def make_example(
        self, sample: Sample, index: int, view: View, inputs: np.ndarray, rng: np.random.Generator
    ) -> Example:
        """Pixels and cached features alike move by whole steps, which puts the objects' centres in other cells."""
        truth, steps = truth_in_view(sample, view, self.config.yolo.max_objects, 0, rng), np.array(inputs.shape[1::-1])
        shift = np.rint(rng.uniform(-1, 1, 2) * self.config.yolo.shift * steps).astype(int)
        moved = truth["boxes"] / (view.canvas * 2) + np.tile(shift / steps, 2)
        boxes = moved.clip(0, 1).astype(np.float32)
        labels = np.where(box_area(boxes) < box_area(moved) / 2, -1, truth["labels"])
        inputs = reframed(inputs, Window(*shift, *(shift + steps)), Window(0, 0, *steps))
        return {"inputs": inputs, "boxes": boxes, "labels": labels}

    def class_layers(self) -> dict[str, tuple[int, int]]:
        return {"head.out": (5 * self.config.yolo.boxes, 1)}

    def grid(self, head: Head, features: Features, keys: Key[Array, " b"] | None = None) -> Grid:
        return Grid.of(head(features, keys), self.config.yolo.boxes)

    def loss(self, head: Head, features: Features, batch: dict[str, Array], moment: Moment) -> Terms:
        grid = self.grid(head, features, moment.keys)
        return jax.vmap(partial(yolo_loss, config=self.config.yolo))(
            grid, grid.boxes(), batch["boxes"], batch["labels"]
        )

    def predict(self, head: Head, features: Features, sizes: Float[Array, "b 2"]) -> Detections:
        grid = self.grid(head, features)
        scores = grid.confidence.clip(0, 1)[..., None] * grid.classes.clip(0, 1)[..., None, :]
        boxes = jax.lax.collapse(grid.boxes(), 1, 4).clip(0, 1) * jnp.tile(sizes, 2)[:, None]
        return jax.vmap(self._suppress)(boxes, jax.lax.collapse(scores, 1, 4))

    def _suppress(self, boxes: Float[Array, "n 4"], scores: Float[Array, "n classes"]) -> Detections:
        test = self.config.test
        kept, class_id, present = nms(
            boxes, jnp.where(scores >= test.min_score, scores, -jnp.inf), test.nms_iou, test.detections
        )
        if not test.pool:
            return Detections(boxes[kept], class_id, scores[kept, class_id] * present)
        # On a fine grid an object's centre may fall in any of several cells, which share its confidence between them.
        near = ((iou(boxes[kept, None], boxes) > test.nms_iou) & present[:, None]).astype(np.float32)
        taken = jnp.tril(class_id[:, None] == class_id, -1) @ near > 0
        shares = near * ~taken * scores.T[class_id]
        total = shares.sum(axis=1)
        pooled = jnp.matmul(shares, boxes, precision="highest")  # an accelerator would round the coordinates
        return Detections(pooled / (total[:, None] + 1e-9), class_id, jnp.tanh(total))
