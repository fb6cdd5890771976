"""Running the boundary detector on pixels."""

from functools import cached_property

import numpy as np

from wsis_jax.baselines.crop import Plane
from wsis_jax.core.images import Rgb
from wsis_jax.core.resize import resize
from wsis_jax.labeling.trained import Trained
from wsis_jax.models.compiled import Compiled
from wsis_jax.models.layers import freeze
from wsis_jax.models.shipped import BOUNDARIES, load_head


class BoundaryDetector:
    def __init__(self, weights: str | None = None) -> None:
        self.trained = Trained("boundaries", BOUNDARIES, weights)
        self.key = self.trained.key

    @cached_property
    def model(self) -> Compiled:
        task, network = self.trained.build()
        if not self.trained.run:
            load_head(network.head, BOUNDARIES)
        freeze(network.head)
        return Compiled(network, lambda net, pixels: task.predict(net.head, net.features(pixels), pixels))

    def __call__(self, pixels: Rgb, side: int) -> Plane:
        """A square map, from 0 to 1, of the pixels stretched to `side` by `side`. Each side compiles once."""
        return np.asarray(self.model(resize(pixels, side, side)[None]))[0]
