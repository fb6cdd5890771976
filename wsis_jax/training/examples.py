"""A dataset as a Task's batches, in NumPy."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from wsis_jax.core.dataset import Dataset, Sample
from wsis_jax.core.threads import thread_map
from wsis_jax.core.views import read_views
from wsis_jax.models.task import Example, Task
from wsis_jax.training.features import FeatureStore
from wsis_jax.training.hosts import own_share
from wsis_jax.training.order import Order

Batches = Callable[[int], Iterator[Example]]  # the batches from a given step to the last


@dataclass(frozen=True)
class Draw:
    """One place in one batch."""

    image: int
    view: int
    position: int  # how many examples come before it in the whole training


class Examples:
    def __init__(self, task: Task, dataset: Dataset, features: FeatureStore | None) -> None:
        self.task, self.dataset, self.features = task, dataset, features
        self.image_keys = list(thread_map(Sample.image_key, dataset))
        self.views = [task.views(sample) for sample in dataset]
        self.order = Order(self.views, task.config.train.batch_size, task.config.seed)

    def compute_features(self, images: slice = slice(None)) -> None:
        if self.features:
            self.features.fill(self.dataset.samples[images], self.image_keys[images], self.views[images])

    def missing_feature_bytes(self) -> int:
        if (store := self.features) is None:
            return 0
        missing = (store.missing(key, views) for key, views in zip(self.image_keys, self.views, strict=True))
        return sum(store.bytes_for(view) for views in missing for view in views)

    def draws(self, step: int) -> list[Draw]:
        batch = self.order.batch(step).tolist()
        return [Draw(image, view, step * len(batch) + place) for place, (image, view) in enumerate(batch)]

    def own_draws(self, step: int) -> Sequence[Draw]:
        """Those that this process makes."""
        return own_share(self.draws(step))

    def file_names(self, step: int) -> list[str]:
        return [self.dataset.samples[draw.image].file_name for draw in self.draws(step)]

    def make(self, draw: Draw, sample: Sample | None = None) -> Example:
        """One example. `sample` stands in for the dataset's own, where the labels come from a record."""
        sample = sample or self.dataset.samples[draw.image]
        view = self.views[draw.image][draw.view]
        rng = np.random.default_rng([self.task.config.seed, 1, draw.position])
        seed = rng.integers(2**32, size=2, dtype=np.uint32)
        if self.features:
            inputs = self.features.read(self.image_keys[draw.image], view)
        else:
            view = self.task.jitter(view, rng)
            [inputs] = read_views(sample, [view])
        return {**self.task.make_example(sample, draw.view, view, inputs, rng), "seed": seed}

    def batches(self, start: int, stop: int, samples: Iterator[Sample] | None = None) -> Iterator[Example]:
        """The batches of some steps, made ahead on threads. `samples` gives `make` one for each draw in turn."""
        steps = map(self.own_draws, range(start, stop))
        jobs = ([(draw, next(samples) if samples else None) for draw in draws] for draws in steps)
        return thread_map(self._batch, jobs, ahead=4)

    def _batch(self, draws: Sequence[tuple[Draw, Sample | None]]) -> Example:
        """Each example is copied in as it is made, so that the next one can take over its memory."""
        batch: Example = {}
        for place, (draw, sample) in enumerate(draws):
            for name, array in self.make(draw, sample).items():
                if not place:
                    batch[name] = np.empty((len(draws), *array.shape), array.dtype)
                batch[name][place] = array
        return batch
