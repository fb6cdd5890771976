"""The boundary detector as a Task: fixed random crops of BSDS500, each stretched to a square."""

from collections.abc import Sequence

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, UInt8
from ml_collections import ConfigDict

from wsis_jax.core.cache import content_key
from wsis_jax.core.dataset import Dataset, Sample
from wsis_jax.core.errors import InputError
from wsis_jax.core.geometry import pixel_window
from wsis_jax.core.resize import resize
from wsis_jax.core.views import View
from wsis_jax.models.backbones.table import Backbone
from wsis_jax.models.boundaries.network import SIDES, STRIDE, Boundaries
from wsis_jax.models.layers import dropout
from wsis_jax.models.task import Example, Features, Moment, Task, Terms


class BoundaryTask(Task):
    use = "a boundary detector; give it as --weights to wsis label --method grabcut-plus or mcg"

    @classmethod
    def fit(cls, config: ConfigDict, dataset: Dataset) -> None:
        if dataset.format != "bsds" or config.data.method != "given":
            raise InputError(f"{dataset.source}: boundaries are learned from a folder in BSDS500's layout, as it is")

    def build_head(self, backbone: Backbone, rng: np.random.Generator) -> Boundaries:
        if self.config.view.side % backbone.stride:
            raise InputError(f"view.side must be a multiple of the backbone's stride, {backbone.stride}")
        layers = len(self.config.backbone.layers) or 1
        return Boundaries(backbone.channels, layers, backbone.stride, self.config.boundaries, self.dtype, rng)

    def views(self, sample: Sample) -> Sequence[View]:
        config, size = self.config.view, np.array((sample.width, sample.height))
        rng = np.random.default_rng([self.config.seed, int(content_key(sample.file_name), 16)])
        shares = rng.uniform(config.least_share, 1.1, (config.crops, 1)) * rng.uniform(0.8, 1.2, (config.crops, 2))
        sides = size * shares.clip(max=1)
        corners, square = (size - sides) * rng.random((config.crops, 2)), (config.side, config.side)
        boxes = np.hstack([corners, corners + sides])
        return [View(pixel_window(box, *size.tolist()), square, square, bool(n % 2)) for n, box in enumerate(boxes)]

    def make_example(
        self, sample: Sample, index: int, view: View, inputs: np.ndarray, rng: np.random.Generator
    ) -> Example:
        """A cell's target is the share of the annotators who drew through it."""
        side, drawings = view.size[0] // STRIDE, [mask for mask in sample.read_masks() if mask]
        drawn = np.stack([resize(m.crop(view.window) * 255, side, side) > 20 for m in drawings]).mean(0, np.float32)
        pixels = view.pixels(sample.read_image())
        return {"inputs": inputs, "pixels": pixels, "drawn": drawn[:, ::-1] if view.flip else drawn}

    def loss(self, head: Boundaries, features: Features, batch: dict[str, Array], moment: Moment) -> Terms:
        """HED's cross-entropy on every side output, with a fixed weight for the rare boundary cells."""
        config, drawn = self.config.boundaries, batch["drawn"][..., None]
        logits = head(dropout(features, moment.keys, config.dropout), batch["pixels"])
        losses = config.positive_weight * drawn * jax.nn.softplus(-logits) + (1 - drawn) * jax.nn.softplus(logits)
        weights = np.array([*[config.side_weight] * (len(SIDES) - 1), 1], np.float32)
        return dict(zip(SIDES, jnp.unstack(losses.mean(axis=(1, 2)) * weights, axis=1), strict=True))

    def predict(
        self, head: Boundaries, features: Features, pixels: UInt8[Array, "b height width 3"]
    ) -> Float[Array, "b h w"]:
        """The strength of a boundary in each cell, from 0 to 1."""
        return jax.nn.sigmoid(head(features, pixels)[..., -1])
