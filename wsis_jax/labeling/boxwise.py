"""A trained DeepLab-BOX or DeepMask, run once for each box."""

from functools import cached_property

import numpy as np

from wsis_jax.core.geometry import Window
from wsis_jax.core.images import Rgb
from wsis_jax.core.resize import sample_grid
from wsis_jax.labeling.cues import spanning
from wsis_jax.labeling.labeller import Prompts, SoftMask
from wsis_jax.labeling.trained import RunLabeller
from wsis_jax.models.boxwise import BoxwiseTask
from wsis_jax.models.compiled import Compiled
from wsis_jax.runs.rebuild import rebuild

Answer = tuple[Window, Window, np.ndarray, float]  # the box; its patch; the logits over that; their quality


class PatchLabeller(RunLabeller):
    @cached_property
    def model(self) -> tuple[BoxwiseTask, Compiled]:
        task, network = rebuild(self.run)
        assert isinstance(task, BoxwiseTask)
        return task, Compiled(network, lambda net, x: task.predict(net.head, net.features(x["inputs"]), x["box"]))

    def prepare(self, image: Rgb, prompts: Prompts) -> list[Answer]:
        task, model = self.model
        views = [task.test_view(box) for box in prompts.xyxy]
        patches = (task.network_inputs(v.pixels(image), v, box) for v, box in zip(views, prompts.xyxy, strict=True))
        answers = zip(prompts.windows(image), views, model.each((patch,) for patch in patches), strict=True)
        return [(box, view.window, logits, float(quality)) for box, view, (logits, quality) in answers]

    def segment(self, prepared: list[Answer], index: int) -> SoftMask:
        box, patch, logits, quality = prepared[index]
        return SoftMask.from_logits(box, spanning(sample_grid(logits, np.array(patch), box)), quality)
