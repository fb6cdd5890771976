"""The labeler as a Task: one example for each crop of each box."""

from collections.abc import Sequence

import numpy as np
from jaxtyping import Array, Float

from wsis_jax.core.cache import content_key
from wsis_jax.core.dataset import Sample
from wsis_jax.core.errors import InputError
from wsis_jax.core.masks import Mask
from wsis_jax.core.resize import resize
from wsis_jax.core.views import View
from wsis_jax.models.backbones.colours import WithColours, feature_channels
from wsis_jax.models.backbones.table import Backbone
from wsis_jax.models.labeler.crops import BOXES, boxes_in_view, crop_view
from wsis_jax.models.labeler.loss import labeler_loss
from wsis_jax.models.labeler.network import CropBoxes, Crops, Labeler, MaskHead, follow_colours
from wsis_jax.models.labeler.quality import estimate_iou
from wsis_jax.models.layers import Dense
from wsis_jax.models.shipped import DINO, load_head
from wsis_jax.models.task import Example, Features, Moment, Task, Terms


class LabelerTask(Task):
    labeller, use = "dino", "a labeller, which needs boxes; use wsis label --weights"

    def build_head(self, backbone: Backbone, rng: np.random.Generator) -> Labeler:
        config = self.config.labeler
        if not isinstance(backbone, WithColours) or self.config.view.side % backbone.stride:
            raise InputError("the labeler needs the backbone dinov2+colours, and a view.side that its stride divides")
        if config.start_from not in ("shipped", "") or not self.config.train.teacher_decay:
            raise InputError('the labeler needs a train.teacher_decay, and a labeler.start_from of "shipped" or ""')
        self.stride, channels = backbone.stride, feature_channels(backbone.channels)
        mask, deepest = MaskHead(channels, config, self.dtype, rng), channels // self._layers
        if config.start_from:
            try:
                load_head(mask, DINO)
            except InputError as error:
                raise InputError(f"{error}; add --config.labeler.start_from=") from None
        return Labeler(mask, Dense.new(deepest, len(self.class_names) + 1, self.dtype, rng, std=0.1 * deepest**-0.5))

    def class_layers(self) -> dict[str, tuple[int, int]]:
        return {"head.classes": (1, 1)}

    def views(self, sample: Sample) -> Sequence[View]:
        """Margins vary from side to side, so that a cell's place in its crop does not give it away."""
        config, boxes = self.config.view, sample.instances.xyxy[sample.instances.usable]
        rng, (least, most) = np.random.default_rng([self.config.seed, int(content_key(boxes), 16)]), config.margins
        return [
            crop_view(box, (sample.width, sample.height), config.side, rng.uniform(least, most, 4), flip)
            for box, first in zip(boxes, rng.integers(2, size=len(boxes)).tolist(), strict=True)
            for flip in (bool((first + copy) % 2) for copy in range(config.crops))
        ]

    def make_example(
        self, sample: Sample, index: int, view: View, inputs: np.ndarray, rng: np.random.Generator
    ) -> Example:
        instances, own = sample.read_instances()[sample.instances.usable], index // self.config.view.crops
        boxes, shown = boxes_in_view(view, instances.xyxy, own)
        labels = np.pad(instances.class_id[shown] + 1, (0, BOXES - len(shown))).astype(np.int32)
        seeds = _seeds((instances.masks or ())[own], view, 2 * view.size[0] // self.stride)
        return {"inputs": inputs, "boxes": boxes, "labels": labels, "seeds": seeds}

    def loss(self, head: Labeler, features: Features, batch: dict[str, Array], moment: Moment) -> Terms:
        crops = Crops.of(features, self._layers, self.dtype)
        return labeler_loss(head, crops, batch["boxes"], batch["labels"], batch["seeds"], moment, self.config.labeler)

    def predict(
        self, head: Labeler, features: Features, boxes: CropBoxes
    ) -> tuple[Float[Array, "b 4*h 4*w"], Float[Array, " b"]]:
        """The logits of the first box's object over each crop, and that mask's estimated IoU."""
        crops = Crops.of(features, self._layers, self.dtype)
        logits = follow_colours(head.mask(crops, boxes), crops.colours, boxes[:, 0], self.config.test.colour)
        logits += self.config.test.bias
        return logits, estimate_iou(head.mask, crops, boxes, logits)

    @property
    def _layers(self) -> int:
        return len(self.config.backbone.layers) or 1


def _seeds(mask: Mask | None, view: View, side: int) -> Float[np.ndarray, "side side"]:
    """The foreground's share of each cell. One half, for no mask or an ignored pixel, says nothing either way."""
    if mask is None:
        return np.full((side, side), 0.5, np.float32)
    pixels = mask.crop(view.window)
    shares = resize(np.where(pixels > 1, np.float32(0.5), pixels), side, side)
    return shares[:, ::-1] if view.flip else shares
