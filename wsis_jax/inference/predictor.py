"""A trained model, from images to objects."""

from collections.abc import Sequence
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import jax
import numpy as np

from wsis_jax.configs.load import blaming_config
from wsis_jax.core.dataset import Dataset, Sample
from wsis_jax.core.errors import InputError
from wsis_jax.core.images import Rgb, as_rgb
from wsis_jax.core.instances import Instances
from wsis_jax.core.packed import with_objects
from wsis_jax.core.progress import progress
from wsis_jax.core.threads import thread_map
from wsis_jax.core.version import VERSION
from wsis_jax.core.views import View
from wsis_jax.models.compiled import Compiled, batch_size
from wsis_jax.models.task import Network
from wsis_jax.models.whole import WholeImageTask
from wsis_jax.runs.checkpoints import Checkpoints
from wsis_jax.runs.folder import Run
from wsis_jax.runs.rebuild import rebuild


class Predictor:
    """The model of a run folder, at its last checkpoint unless `step` names another."""

    def __init__(self, run: Run | Path | str, step: int | None = None) -> None:
        self.run = run if isinstance(run, Run) else Run.open(run)
        self.step, self.class_names = Checkpoints(self.run.folder).choose(step), self.run.class_names
        task, network = rebuild(self.run, self.step)
        if not isinstance(task, WholeImageTask):
            raise InputError(f"{self.run.folder}: this run is {task.use}")
        self.task, self.network, self.compiled = task, network, Compiled(network, partial(_forward, self.run, task))
        with blaming_config(self.run.folder / "config.json"):
            task.test_view((1, 1))

    def __call__(self, image: Rgb, min_score: float = 0.5) -> Instances:
        """The objects in an RGB array, best first. The default threshold suits looking; scoring wants 0.

        A semantic model gives one object for each class that it sees, without a score.
        """
        return self.predict_batch([image], min_score, 1)[0]

    def predict_batch(self, images: Sequence[Rgb], min_score: float = 0.5, batch: int | None = None) -> list[Instances]:
        """Images of any sizes, `batch` of one canvas at a time. A short batch is filled, so a canvas compiles once."""
        images = [as_rgb(image) for image in images]
        views = [self.task.test_view((image.shape[1], image.shape[0])) for image in images]
        return self._predict(images, views, min_score, batch)

    def _predict(
        self, images: Sequence[Rgb], views: Sequence[View], min_score: float, batch: int | None = None
    ) -> list[Instances]:
        """An image may be smaller than its view's window, which is the whole of it."""
        order = sorted(range(len(views)), key=lambda index: views[index].canvas)
        inputs = ((views[i].pixels(images[i], views[i].window[2:]), np.array(views[i].size, np.float32)) for i in order)
        outputs = zip(order, self.compiled.each(inputs, batch), strict=True)
        found = {i: self.task.instances(predicted, views[i], images[i], min_score) for i, predicted in outputs}
        return [found[index] for index in range(len(images))]

    def predict_dataset(self, dataset: Dataset, min_score: float = 0.0) -> Dataset:
        """The same images, with the model's objects and classes in place of their own."""
        dataset.verify_images()
        size, order = batch_size(), sorted(dataset, key=lambda s: self.task.test_view((s.width, s.height)).canvas)
        groups = (order[start : start + size] for start in range(0, len(order), size))
        results = chain.from_iterable(thread_map(partial(self._predict_samples, min_score=min_score), groups))
        found = dict(zip(order, progress(results, "predicting", len(dataset)), strict=True))
        kind = {"semantic": True} if self.task.semantic else {"score": "confidence"}
        made_by = {**kind, "step": self.step, "masks": self.run.masks, "version": VERSION}
        return Dataset(
            tuple(map(found.__getitem__, dataset)), self.run.categories, info={"wsis": made_by}, extra=dataset.extra
        )

    def _predict_samples(self, samples: Sequence[Sample], min_score: float) -> list[Sample]:
        views = [self.task.test_view((sample.width, sample.height)) for sample in samples]
        images = [sample.read_image(view.scale) for sample, view in zip(samples, views, strict=True)]
        return list(map(with_objects, samples, self._predict(images, views, min_score)))


def _forward(run: Run, task: WholeImageTask, network: Network, images: jax.Array, sizes: jax.Array) -> Any:
    with blaming_config(run.folder / "config.json"):
        return task.predict(network.head, network.features(images), sizes)
