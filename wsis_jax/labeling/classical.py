"""The classical algorithms of `baselines`, as labellers."""

from dataclasses import asdict
from typing import NamedTuple

import numpy as np

from wsis_jax.baselines.grabcut import Settings, grabcut
from wsis_jax.core.cache import content_key
from wsis_jax.core.geometry import Boxes, Window, pixel_window
from wsis_jax.core.images import Rgb
from wsis_jax.labeling.labeller import SoftMask


class Scene(NamedTuple):
    image: Rgb
    windows: list[Window]


class ClassicalLabeller:
    """With no network to run, there is nothing to prepare but each box's pixels."""

    pretrained_on_masks = False

    def prepare(self, image: Rgb, boxes: Boxes) -> Scene:
        return Scene(image, [pixel_window(box, image.shape[1], image.shape[0]) for box in boxes])


class BoxLabeller(ClassicalLabeller):
    name, key = "box", content_key("box", 1)
    quality = 0.58  # the share of its box that an everyday object fills

    def segment(self, prepared: Scene, index: int) -> SoftMask:
        window = prepared.windows[index]
        return SoftMask(window, np.ones((window.height, window.width), np.float32), self.quality, hold=1.0)


class GrabCutLabeller(ClassicalLabeller):
    name, key = "grabcut", content_key("grabcut", 1, asdict(Settings()))

    def segment(self, prepared: Scene, index: int) -> SoftMask:
        window = prepared.windows[index]
        cut = grabcut(prepared.image, window)
        fill = float(np.mean(cut.probability >= 0.5))
        # Restarts that agree, an unforced cut and a mask that fills its box all go with a good mask.
        return SoftMask(window, cut.probability, 0.5 * cut.stability + 0.4 * fill - 0.02 * cut.forced + 0.05)
