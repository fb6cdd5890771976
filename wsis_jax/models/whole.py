"""The Tasks that predict from a whole image, and so can stand behind a Predictor."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np
from jaxtyping import Array, Float
from ml_collections import ConfigDict

from wsis_jax.core.dataset import Sample
from wsis_jax.core.errors import InputError
from wsis_jax.core.images import Rgb
from wsis_jax.core.instances import Instances
from wsis_jax.core.views import Size, View
from wsis_jax.models.task import Features, Task


class WholeImageTask(Task):
    """Its config has the `view` of `configs.base.whole_image_view`."""

    def test_view(self, size: Size) -> View:
        return whole_view(self.config.view, size)

    def views(self, sample: Sample) -> Sequence[View]:
        view = self.test_view((sample.width, sample.height))
        return (view, view.mirrored()) if self.config.view.flip else (view,)

    def jitter(self, view: View, rng: np.random.Generator) -> View:
        least, most = self.config.view.zoom
        return view if least == most == 1 else view.zoomed(np.exp(rng.uniform(*np.log([least, most]))), rng.random(2))

    def check_canvases(self, stride: int) -> None:
        if np.any(np.array(self.config.view.canvases) % stride):
            raise InputError(f"the sides of view.canvases must be multiples of the network's stride, {stride}")

    @abstractmethod
    def predict(self, head: Any, features: Features, sizes: Float[Array, "b 2"]) -> Any:
        """A NamedTuple of arrays with a leading batch axis. Pure. `sizes` are the views' widths and heights."""

    @abstractmethod
    def instances(self, predicted: Any, view: View, image: Rgb, min_score: float) -> Instances:
        """One image's share of `predict`, in NumPy, as objects of the original image, which `image` may be
        smaller than."""


def whole_view(config: ConfigDict, size: Size) -> View:
    if config.stretch:
        return View.stretched(size, config.canvases)
    return View.whole(size, config.canvases, config.short_side, config.long_side)
