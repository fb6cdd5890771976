"""A labeller and a head from outside the package. docs/architecture.md shows how to use them."""

import cv2
import numpy as np
from flax import nnx
from jaxtyping import Array

from wsis_jax.core.geometry import Window
from wsis_jax.labeling.labeller import Prompts, SoftMask
from wsis_jax.labeling.table import LABELLERS, Entry
from wsis_jax.models.backbones.table import Backbone
from wsis_jax.models.deeplab.semantic import SemanticTask
from wsis_jax.models.layers import Dense
from wsis_jax.models.table import TASKS


class Vivid:
    """The object is the more saturated part of its box."""

    name, pretrained_on_masks = "vivid", False
    key = "vivid-1"  # masks are cached under it, so change it whenever the method changes

    def prepare(self, image: np.ndarray, prompts: Prompts) -> tuple[np.ndarray, list[Window]]:
        return cv2.cvtColor(image, cv2.COLOR_RGB2HSV)[..., 1], prompts.windows(image)

    def segment(self, prepared: tuple[np.ndarray, list[Window]], index: int) -> SoftMask:
        saturation, box = prepared[0], prepared[1][index]
        _, vivid = cv2.threshold(saturation[box.slices], 0, 1, cv2.THRESH_OTSU)
        return SoftMask.scored_by_fill(box, vivid.astype(np.float32))


class LinearHead(nnx.Module):
    detail = 1  # outputs along the side of a backbone's cell

    def __init__(self, classifier: Dense) -> None:
        self.classifier = classifier

    def __call__(self, features: Array, keys: Array | None = None) -> Array:
        return self.classifier(features)


class LinearProbe(SemanticTask):
    """Semantic segmentation by one linear layer. Its data, loss and prediction are inherited."""

    def pixel_head(self, backbone: Backbone, rng: np.random.Generator) -> LinearHead:
        return LinearHead(Dense.new(backbone.channels, len(self.class_names) + 1, self.dtype, rng, std=0.01))


LABELLERS["vivid"] = Entry(Vivid, "the more saturated part of the box")
TASKS["linear-probe"] = LinearProbe
