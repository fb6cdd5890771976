"""`--crf`: a DenseCRF after any labeller, on each box and its surroundings."""

from dataclasses import asdict, replace
from typing import Any

import numpy as np

from wsis_jax.baselines.crf import CrfSettings, DenseCrf
from wsis_jax.baselines.crop import Crop, Plane
from wsis_jax.core.cache import content_key
from wsis_jax.core.geometry import Window
from wsis_jax.core.images import Rgb
from wsis_jax.core.resize import resize
from wsis_jax.labeling.labeller import Labeller, Prompts, SoftMask

_SETTINGS = CrfSettings()
_SIDE, _MARGIN = 200, 0.1
_TRUST = 1.5  # the log odds of a pixel that the labeller is sure of
_LEAST_KEPT = 0.3  # of a mask. The CRF can dissolve a small or faint object, which then keeps its first mask


class WithCrf:
    def __init__(self, labeller: Labeller) -> None:
        self.labeller, self.name, self.pretrained_on_masks = (
            labeller,
            f"{labeller.name}+crf",
            labeller.pretrained_on_masks,
        )
        self.key = content_key("crf", 1, labeller.key, asdict(_SETTINGS), _SIDE, _TRUST)

    def prepare(self, image: Rgb, prompts: Prompts) -> tuple[Rgb, Any]:
        return image, self.labeller.prepare(image, prompts)

    def segment(self, prepared: tuple[Rgb, Any], index: int) -> SoftMask:
        mask = self.labeller.segment(prepared[1], index)
        refined = refine(prepared[0], mask.window, mask.probability)
        if np.count_nonzero(refined >= 0.5) <= _LEAST_KEPT * np.count_nonzero(mask.probability >= 0.5):
            return mask
        return replace(mask, probability=refined)


def refine(image: Rgb, window: Window, probability: Plane) -> Plane:
    crop = Crop.around(image, window, _SIDE, _MARGIN)
    log_odds = np.full(crop.shape, -2 * _TRUST, np.float32)
    log_odds[crop.box.slices] = _TRUST * (
        2 * resize(np.array(probability, np.float32), crop.box.width, crop.box.height) - 1
    )
    return crop.over_box(DenseCrf(crop.rgb, _SETTINGS).foreground(log_odds), window)
