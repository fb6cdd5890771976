"""DeepMask as a Task. It is never shown the box: the patch says which object is meant."""

from collections.abc import Sequence

import jax
import numpy as np
import optax
from jaxtyping import Array, Float

from wsis_jax.core.dataset import Sample
from wsis_jax.core.geometry import box_iou
from wsis_jax.core.views import View
from wsis_jax.models.backbones.table import Backbone
from wsis_jax.models.boxwise import BoxwiseTask, moved
from wsis_jax.models.deepmask.network import DeepMask
from wsis_jax.models.task import Example, Features, Moment, Terms
from wsis_jax.ops.losses import mask_loss

_NEAR = 0.55  # a patch with this IoU with an object's own is no negative


class DeepMaskTask(BoxwiseTask):
    labeller = "deepmask"

    def build_head(self, backbone: Backbone, rng: np.random.Generator) -> DeepMask:
        self.mask_size, cells = self.config.deepmask.size, 2 * self.check_side(2 * backbone.stride)
        return DeepMask(backbone.channels, cells, self.config.deepmask, self.dtype, rng)

    def views(self, sample: Sample) -> Sequence[View]:
        """After the objects' patches come the negatives: patches that are too far off, or of too wrong a size."""
        views, rng = super().views(sample), self.fixed_rng(sample, 1)
        own = np.array([view.window for view in views], float).reshape(-1, 4)
        tried = [view for view in views if rng.random() < self.config.deepmask.negatives]
        others = [moved(view, rng.uniform(-0.5, 0.5, 2), 2 ** rng.uniform(-1, 1)) for view in tried]
        return [*views, *(view for view in others if box_iou(np.array([view.window], float), own).max() < _NEAR)]

    def make_example(
        self, sample: Sample, index: int, view: View, inputs: np.ndarray, rng: np.random.Generator
    ) -> Example:
        positive = np.array(index < 2 * sample.instances.usable.sum(), np.float32)
        return {**super().make_example(sample, index, view, inputs, rng), "positive": positive}

    def loss(self, head: DeepMask, features: Features, batch: dict[str, Array], moment: Moment) -> Terms:
        """Pinheiro et al. 2015, eq. 1: only a positive patch trains the mask."""
        (logits, score), positive = head(features, moment.keys), batch["positive"]
        return {
            "mask": positive * mask_loss(logits, batch["target"]),
            "objectness": self.config.deepmask.score_weight * optax.sigmoid_binary_cross_entropy(score, positive),
        }

    def predict(
        self, head: DeepMask, features: Features, box: Float[Array, "b 4"]
    ) -> tuple[Float[Array, "b m m"], Float[Array, " b"]]:
        """The quality is the objectness."""
        logits, score = head(features)
        return logits, jax.nn.sigmoid(score)
