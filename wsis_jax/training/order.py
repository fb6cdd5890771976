"""Which examples make up each update: a function of the seed and the step, so that the step alone resumes a run."""

import functools
from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from jaxtyping import Int

from wsis_jax.core.views import View


class Order:
    """Each epoch shows every view of every image. A batch holds one canvas; a short one is filled with repeats."""

    def __init__(self, views: Sequence[Sequence[View]], batch_size: int, seed: int) -> None:
        by_canvas = defaultdict(list)
        for image, of_image in enumerate(views):
            for index, view in enumerate(of_image):
                by_canvas[view.canvas].append((image, index))
        self._groups = [np.array(by_canvas[canvas]) for canvas in sorted(by_canvas)]
        self._batch_size, self._seed = batch_size, seed
        self._epoch = functools.lru_cache(maxsize=2)(self._shuffle)
        self.steps_per_epoch = sum(self._batch_count(group) for group in self._groups)

    def batch(self, step: int) -> Int[np.ndarray, "b 2"]:
        """The index of each example's image, and of its view among that image's."""
        epoch, place = divmod(step, self.steps_per_epoch)
        return self._epoch(epoch)[place]

    def _shuffle(self, epoch: int) -> Int[np.ndarray, "steps b 2"]:
        rng = np.random.default_rng([self._seed, epoch])
        batches = [
            np.resize(rng.permutation(group), (self._batch_count(group), self._batch_size, 2)) for group in self._groups
        ]
        return rng.permutation(np.concatenate(batches))

    def _batch_count(self, group: np.ndarray) -> int:
        return -(-len(group) // self._batch_size)
