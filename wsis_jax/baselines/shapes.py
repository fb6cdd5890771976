"""Masks that follow from the box alone, and the DenseCRF that starts from one."""

from dataclasses import dataclass, field

import numpy as np
from jaxtyping import Bool

from wsis_jax.baselines.crf import CrfSettings, DenseCrf
from wsis_jax.baselines.crop import Crop, Plane
from wsis_jax.core.geometry import Window
from wsis_jax.core.images import Rgb


def ellipse(box: Window) -> Bool[np.ndarray, "h w"]:
    across, down = box.squared_offsets()
    return across + down[:, None] <= 1


def middle(box: Window, share: float) -> Bool[np.ndarray, "h w"]:
    """The central rectangle with `share` of the box's area, and always a pixel."""
    across, down = (offsets <= max(share, offsets.min()) for offsets in box.squared_offsets())
    return across & down[:, None]


@dataclass(frozen=True)
class BoxCrf:
    """Bbox-Seg (Papandreou et al. 2015): the box's middle is the object, its outside is not, and the CRF decides."""

    side: int = 80
    margin: float = 0.15
    share: float = 0.2
    sure: float = 8.0  # the log odds of those two parts
    rest: float = 0.3  # and of the rest of the box
    crf: CrfSettings = field(default=CrfSettings(10, 3.0, 2.0, 6.0, 25.0, 10.0))

    def __call__(self, image: Rgb, box: Window) -> Plane:
        crop = Crop.around(image, box, self.side, self.margin)
        log_odds = np.full(crop.shape, -self.sure, np.float32)
        log_odds[crop.box.slices] = np.where(middle(crop.box, self.share), self.sure, self.rest)
        return crop.over_box(DenseCrf(crop.rgb, self.crf).foreground(log_odds), box)
