"""A trained instance segmenter's own mask head, on given boxes."""

from functools import cached_property

import jax
import numpy as np

from wsis_jax.core.geometry import Box, Window, pixel_window
from wsis_jax.core.images import Rgb
from wsis_jax.core.resize import sample_grid
from wsis_jax.labeling.labeller import Prompts, SoftMask
from wsis_jax.labeling.trained import RunLabeller
from wsis_jax.models.cascade.task import CascadeTask
from wsis_jax.models.compiled import Compiled
from wsis_jax.models.whole import whole_view
from wsis_jax.runs.rebuild import rebuild

_BOXES = 16  # at once, so that one shape compiles

Answer = tuple[Window, Box, np.ndarray, float]  # the pixels to label; the frame of the logits; them; their quality


class SegmenterLabeller(RunLabeller):
    @cached_property
    def models(self) -> tuple[Compiled, Compiled]:
        task, network = rebuild(self.run)
        assert isinstance(task, CascadeTask)
        return Compiled(network, lambda net, pixels: net.features(pixels)), Compiled(network.head, task.segment)

    def prepare(self, image: Rgb, prompts: Prompts) -> list[Answer]:
        size, (encode, segment) = (image.shape[1], image.shape[0]), self.models
        view, answers = whole_view(self.run.config.view, size), list[Answer]()
        features, boxes = encode(view.pixels(image)[None]), view.to_canvas(prompts.xyxy).astype(np.float32)
        for start in range(0, len(boxes), _BOXES):
            chosen = np.arange(start, start + _BOXES)[None] % len(boxes)
            frames, logits, quality = jax.device_get(segment(features, boxes[chosen]))
            extents = view.to_image(frames[0].astype(float))
            answers += zip((pixel_window(box, *size) for box in extents), extents, logits[0], quality[0], strict=True)
        return answers[: len(boxes)]

    def segment(self, prepared: list[Answer], index: int) -> SoftMask:
        window, extent, logits, quality = prepared[index]
        return SoftMask.from_logits(window, sample_grid(logits, extent, window), float(quality))
