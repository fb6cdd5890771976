"""DeepLab-BOX as a Task (Khoreva et al. 2017; Schmidt 2017, 3.3.2): two classes, and the box as one more channel."""

import jax
import numpy as np
from jaxtyping import Array, Float, Key

from wsis_jax.core.errors import InputError
from wsis_jax.core.geometry import Box, pixel_window
from wsis_jax.core.views import View
from wsis_jax.models.backbones.table import Backbone
from wsis_jax.models.boxwise import BoxwiseTask
from wsis_jax.models.deeplab.network import LargeFov, LightHead, pixel_head
from wsis_jax.models.task import Example, Features, Moment, Terms
from wsis_jax.ops.boxes import coverage
from wsis_jax.ops.losses import mask_loss

Head = LargeFov | LightHead
_FOUR_CHANNELS = "vgg16-dilated+box"


class DeepLabBoxTask(BoxwiseTask):
    """The box enters the pixels of a backbone that takes four channels, and else the head."""

    labeller = "deeplab-box"

    def build_head(self, backbone: Backbone, rng: np.random.Generator) -> Head:
        self.in_pixels = self.config.backbone.name == _FOUR_CHANNELS
        if self.config.backbone.frozen if self.in_pixels else not self.config.deeplab.width:
            raise InputError(f"the box must reach the network: train {_FOUR_CHANNELS}, or set deeplab.width")
        head = pixel_head(backbone, 2, self.config.deeplab, self.dtype, rng)
        self.mask_size = self.check_side(backbone.stride) * head.detail
        return head

    def network_inputs(self, inputs: np.ndarray, view: View, box: Box) -> Example:
        if self.in_pixels:
            inputs = np.pad(inputs, [(0, 0), (0, 0), (0, 1)])
            inputs[(*pixel_window(view.to_canvas(box), *view.size).slices, 3)] = 255
        return super().network_inputs(inputs, view, box)

    def loss(self, head: Head, features: Features, batch: dict[str, Array], moment: Moment) -> Terms:
        return {"mask": mask_loss(_logits(head, features, batch["box"], moment.keys), batch["target"])}

    def predict(
        self, head: Head, features: Features, box: Float[Array, "b 4"]
    ) -> tuple[Float[Array, "b m m"], Float[Array, " b"]]:
        """The quality is the IoU of the mask with its own probabilities."""
        logits = _logits(head, features, box)
        chances = jax.nn.sigmoid(logits) * coverage(box, logits.shape[1])
        mask = chances > 0.5
        return logits, (chances * mask).sum(axis=(1, 2)) / (mask + chances * ~mask + 1e-9).sum(axis=(1, 2))


def _logits(head: Head, features: Features, box: Array, keys: Key[Array, " b"] | None = None) -> Float[Array, "b m m"]:
    if isinstance(head, LargeFov):
        classes = head(features, keys)
    else:
        classes = head(features, keys, coverage(box, features.shape[1])[..., None])
    return classes[..., 1] - classes[..., 0]
