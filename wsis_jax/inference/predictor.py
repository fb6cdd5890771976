"""A trained model, from images to objects."""

from dataclasses import replace
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

import jax
import numpy as np

from wsis_jax.core import rle
from wsis_jax.core.dataset import Dataset, Sample, Segmentation
from wsis_jax.core.errors import InputError
from wsis_jax.core.images import Rgb, as_rgb
from wsis_jax.core.instances import Instances
from wsis_jax.core.progress import progress
from wsis_jax.core.threads import thread_map
from wsis_jax.models.compiled import Compiled
from wsis_jax.models.detector import Detector
from wsis_jax.models.task import Network
from wsis_jax.runs.checkpoints import Checkpoints
from wsis_jax.runs.folder import Run
from wsis_jax.runs.rebuild import rebuild


class Predictor:
    """The model of a run folder, at its last checkpoint unless `step` names another."""

    def __init__(self, run: Run | Path | str, step: int | None = None) -> None:
        self.run = run if isinstance(run, Run) else Run.open(run)
        self.step, self.class_names = Checkpoints(self.run.folder).choose(step), self.run.class_names
        task, network = rebuild(self.run, self.step)
        if not isinstance(task, Detector):
            raise InputError(f"{self.run.folder}: this run is {task.use}")
        self.task, self.compiled = task, Compiled(network, partial(_forward, task))

    def __call__(self, image: Rgb, min_score: float = 0.5) -> Instances:
        """The objects in an RGB array, best first."""
        image = as_rgb(image)
        view = self.task.test_view((image.shape[1], image.shape[0]))
        predicted = self.compiled(view.pixels(image)[None], np.array([view.size], np.float32))
        return self.task.instances(jax.tree.map(lambda array: np.asarray(array)[0], predicted), view, min_score)

    def predict_dataset(self, dataset: Dataset, min_score: float = 0.0) -> Dataset:
        """The same images, with the model's objects and classes in place of their own."""
        dataset.verify_images()
        results = thread_map(partial(self._predict_sample, min_score=min_score), dataset)
        samples = tuple(progress(results, "predicting", len(dataset)))
        made_by = {"score": "confidence", "step": self.step, "masks": self.run.masks, "version": version("wsis_jax")}
        return Dataset(samples, self.run.categories, info={"wsis": made_by}, extra=dataset.extra)

    def _predict_sample(self, sample: Sample, min_score: float) -> Sample:
        found = self(sample.read_image(), min_score)
        # A hundred masks an image, over a whole dataset, fit in memory only as run lengths.
        packed = [rle.encode(mask, sample.height, sample.width) for mask in found.masks or () if mask]
        return replace(
            sample,
            instances=replace(found, masks=None),
            read_segmentation=None if found.masks is None else lambda: Segmentation(tuple(map(rle.decode, packed))),
            object_extra=(),
        )


def _forward(task: Detector, network: Network, images: jax.Array, sizes: jax.Array) -> Any:
    return task.predict(network.head, network.features(images), sizes)
