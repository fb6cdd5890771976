"""YOLO's own class map as a coarse segmentation (Schmidt 2017, 4.1.2.1)."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from wsis_jax.core.cache import content_key
from wsis_jax.core.errors import InputError
from wsis_jax.core.geometry import Window
from wsis_jax.core.images import Rgb
from wsis_jax.core.views import Size
from wsis_jax.labeling.labeller import Prompts, SoftMask
from wsis_jax.models.compiled import Compiled
from wsis_jax.models.whole import whole_view
from wsis_jax.models.yolo.task import YoloTask
from wsis_jax.runs.checkpoints import Checkpoints
from wsis_jax.runs.folder import Run
from wsis_jax.runs.rebuild import rebuild

_THRESHOLD = 0.5


class Prepared(NamedTuple):
    likeliest: np.ndarray  # each cell's class; past the last where none passes the threshold
    size: Size  # of the image
    windows: list[Window]
    names: tuple[str, ...]


class YoloGridLabeller:
    name, pretrained_on_masks = "yolo-grid", False

    def __init__(self, weights: str | None = None) -> None:
        if weights is None or (run := Run.open(weights)).config.task != "yolo":
            raise InputError("yolo-grid needs a run of the yolo_cpu or yolo preset, as --weights or as --boxes")
        self.run, self.key = run, content_key(self.name, 1, Checkpoints(run.folder).key(), _THRESHOLD)

    @cached_property
    def model(self) -> Compiled:
        task, network = rebuild(self.run)
        assert isinstance(task, YoloTask)
        return Compiled(network, lambda net, pixels: task.grid(net.head, net.features(pixels)).classes)

    def prepare(self, image: Rgb, prompts: Prompts) -> Prepared:
        size = image.shape[1], image.shape[0]
        grid = np.asarray(self.model(whole_view(self.run.config.view, size).pixels(image)[None]))[0]
        likeliest = np.where(grid.max(axis=-1) > _THRESHOLD, grid.argmax(axis=-1), len(self.run.class_names))
        return Prepared(likeliest, size, prompts.windows(image), prompts.names)

    def segment(self, prepared: Prepared, index: int) -> SoftMask:
        """The cells whose likeliest class is the box's. A class that the run lacks gives way to the box's commonest."""
        box, name, known = prepared.windows[index], prepared.names[index], self.run.class_names
        (rows, columns), (width, height) = prepared.likeliest.shape, prepared.size
        y, x = (np.arange(span.start, span.stop) for span in box.slices)
        likeliest = prepared.likeliest[y[:, None] * rows // height, x * columns // width]
        wanted = known.index(name) if name in known else np.bincount(likeliest.ravel())[: len(known)].argmax()
        return SoftMask.scored_by_fill(box, (likeliest == wanted).astype(np.float32))
