"""The labeller that learned from boxes alone: DINOv2 and a small head, on a crop around each box."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from wsis_jax.core.cache import content_key
from wsis_jax.core.errors import InputError
from wsis_jax.core.geometry import Window
from wsis_jax.core.images import Rgb
from wsis_jax.core.resize import sample_grid
from wsis_jax.labeling.cues import spanning
from wsis_jax.labeling.labeller import Prompts, SoftMask
from wsis_jax.labeling.trained import Trained
from wsis_jax.models.compiled import Compiled
from wsis_jax.models.labeler.crops import boxes_in_view, crop_view
from wsis_jax.models.shipped import DINO

_SIZES = range(112, 673, 14)
_PRIOR = 80  # logits, for a box of one pixel
_SURE = 6.0  # no logit says more than this, so a pixel that two masks are sure of goes to the smaller


class Answer(NamedTuple):
    box: Window
    crop: Window
    logits: np.ndarray  # over the crop
    quality: float


class DinoLabeller:
    name = "dino"

    def __init__(self, weights: str | None = None, size: int | None = None) -> None:
        """`weights` is a run of the labeler preset, or a copy of DINOv2 to put under the shipped head."""
        self.trained = Trained("labeler", DINO, weights)
        self.config, run = self.trained.config, self.trained.run
        self.size = size or self.config.test.side
        if self.size not in _SIZES:
            raise InputError(f"--size {size}: dino takes a multiple of 14 from {_SIZES[0]} to {_SIZES[-1]}")
        self.pretrained_on_masks = bool(run and not run.masks.get("box_only"))
        self.key = content_key(self.name, 1, self.trained.key, self.size, self.config.test.to_dict())

    @cached_property
    def model(self) -> Compiled:
        task, network = self.trained.build()
        return Compiled(network, lambda net, pixels, boxes: task.predict(net.head, net.features(pixels), boxes))

    def prepare(self, image: Rgb, prompts: Prompts) -> list[Answer]:
        boxes, context = prompts.xyxy, prompts.xyxy * prompts.sure[:, None]
        size = image.shape[1], image.shape[0]
        views = [crop_view(box, size, self.size, self.config.test.margin) for box in boxes]
        crops = (
            (view.pixels(image), boxes_in_view(view, np.vstack([boxes[n], np.delete(context, n, 0)]), 0)[0])
            for n, view in enumerate(views)
        )
        answers = zip(prompts.windows(image), views, self.model.each(crops), strict=True)
        return [Answer(box, view.window, logits, float(quality)) for box, view, (logits, quality) in answers]

    def segment(self, prepared: list[Answer], index: int) -> SoftMask:
        box, crop, logits, quality = prepared[index]
        logits = spanning(sample_grid(logits, np.array(crop), box) + _shape_prior(box))
        return SoftMask.from_logits(box, np.minimum(logits, _SURE), quality)


def _shape_prior(box: Window) -> np.ndarray:
    """A few pixels show the network little, so the smaller a box, the more its middle is taken for the object."""
    across, down = box.squared_offsets()
    return (2.1 - across - down[:, None]) * (_PRIOR / box.area**0.5)
