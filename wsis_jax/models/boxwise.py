"""The Tasks that segment one box at a time, from a square patch around it."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from jaxtyping import Array, Float

from wsis_jax.core.cache import content_key
from wsis_jax.core.dataset import Sample
from wsis_jax.core.errors import InputError
from wsis_jax.core.geometry import Box, Window, widen
from wsis_jax.core.masks import Mask
from wsis_jax.core.views import CONTEXT, View
from wsis_jax.models.task import Example, Features, Task
from wsis_jax.models.truth import mask_shares


class BoxwiseTask(Task):
    """Its config has the `view` of `configs.deeplab.patch_view`."""

    use = "a labeller, which needs boxes; use wsis label --weights, and --boxes for a detector's"
    mask_size: int  # the side of the network's output; `build_head` sets it

    def test_view(self, box: Box) -> View:
        """The patch may reach past the image, so that the box is always in its middle."""
        config, centre, sides = self.config.view, (box[:2] + box[2:]) / 2, box[2:] - box[:2]
        sides = sides if config.stretch else sides.max()
        window = _window(widen(np.r_[centre - sides / 2, centre + sides / 2], config.margin, CONTEXT))
        return View(window, (config.side,) * 2, (config.side,) * 2)

    def views(self, sample: Sample) -> Sequence[View]:
        """Each box's patch, and then its mirror image. Cached features allow only one jitter, which is fixed."""
        views = [self.test_view(box) for box in sample.instances.xyxy[sample.instances.usable]]
        if self.config.backbone.frozen:
            rng = self.fixed_rng(sample, 0)
            views = [self.jitter(view, rng) for view in views]
        return [*views, *map(View.mirrored, views)]

    def fixed_rng(self, sample: Sample, purpose: int) -> np.random.Generator:
        return np.random.default_rng([self.config.seed, purpose, int(content_key(sample.instances.xyxy), 16)])

    def jitter(self, view: View, rng: np.random.Generator) -> View:
        shift, zoom = rng.uniform(-1, 1, 2) * self.config.view.shift, self.config.view.zoom ** rng.uniform(-1, 1)
        return moved(view, shift, zoom)

    def check_side(self, stride: int) -> int:
        """The cells along a patch's side."""
        if self.config.view.side % stride:
            raise InputError(f"view.side must be a multiple of the network's stride, {stride}")
        return self.config.view.side // stride

    def network_inputs(self, inputs: np.ndarray, view: View, box: Box) -> Example:
        """What `predict` needs of one patch, given its pixels or its features."""
        return {"inputs": inputs, "box": (view.to_canvas(box) / view.size[0]).astype(np.float32)}

    def make_example(
        self, sample: Sample, index: int, view: View, inputs: np.ndarray, rng: np.random.Generator
    ) -> Example:
        """Its "target" is the share of each cell that is the object, and that is ignored, out of 255."""
        instances = sample.read_instances()[sample.instances.usable]
        own, masks = index % len(instances), instances.masks or ()
        target = np.full((2, self.mask_size, self.mask_size), [[[0]], [[255]]], np.uint8)
        if mask := masks[own]:
            target = mask_shares(Mask(mask.crop(view.window)), self.mask_size, view.flip)
        return {**self.network_inputs(inputs, view, instances.xyxy[own]), "target": target}

    @abstractmethod
    def predict(
        self, head: Any, features: Features, box: Float[Array, "b 4"]
    ) -> tuple[Float[Array, "b m m"], Float[Array, " b"]]:
        """The logits of each patch's object, and a quality from 0 to 1. `box` is in shares of the patch's side."""


def moved(view: View, shift: np.ndarray, zoom: float) -> View:
    """The view with its window shifted by shares of its sides, and `zoom` times as large."""
    box = np.array(view.window, float)
    return replace(view, window=_window(widen(box, (zoom - 1) / 2) + np.tile(shift * (box[2:] - box[:2]), 2)))


def _window(box: Box) -> Window:
    return Window(*np.floor(box[:2]).astype(int).tolist(), *np.ceil(box[2:]).astype(int).tolist())
