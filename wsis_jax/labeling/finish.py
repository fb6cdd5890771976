"""The step that all labellers share: from one image's probabilities to its masks."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from jaxtyping import Bool, UInt8

from wsis_jax.core.geometry import Window, box_intersection
from wsis_jax.core.masks import IGNORE, Mask
from wsis_jax.labeling.labeller import SoftMask

REVISION = 2  # part of every cache key: raise it when this module's results change
_HALF = 128
_MOST_LOST = 0.7  # of a mask. Two boxes that claim much the same pixels are of one object, or beyond telling apart


@dataclass(frozen=True, eq=False)
class Claim:
    """A SoftMask at one byte a pixel, so that hundreds can wait for the last box of their image."""

    window: Window
    strength: UInt8[np.ndarray, "h w"]
    quality: float
    ignore: Bool[np.ndarray, "h w"] | None
    hold: float  # in the units of `strength`

    @classmethod
    def of(cls, soft: SoftMask) -> "Claim":
        strength = cv2.convertScaleAbs(np.asarray(soft.probability, np.float32), alpha=255)
        return cls(
            soft.window, strength, float(np.clip(np.nan_to_num(soft.quality), 0, 1)), soft.ignore, 255 * soft.hold
        )


def finish(claims: Sequence[Claim]) -> list[Mask]:
    """Threshold the claims on one image, and give a contested pixel to the one that is clearly stronger."""
    regions = [claim.strength >= min(_HALF, claim.strength.max()) for claim in claims]
    areas = [np.count_nonzero(region) for region in regions]
    order = [index for index in np.argsort(areas, kind="stable").tolist() if claims[index].hold < 255]
    windows = np.array([claims[index].window for index in order]).reshape(-1, 4)
    for place, small in enumerate(order):
        for later in np.flatnonzero(box_intersection(windows[place : place + 1], windows[place + 1 :])):
            large = order[place + 1 + later]
            _settle(claims[small], claims[large], regions[small], regions[large])
    return [_to_mask(claim, region) for claim, region in zip(claims, regions, strict=True)]


def _settle(small: Claim, large: Claim, small_region: np.ndarray, large_region: np.ndarray) -> None:
    shared = small.window.intersect(large.window)
    first, second = (shared.relative_to(claim.window).slices for claim in (small, large))
    contested = small_region[first] & large_region[second]
    count = np.count_nonzero(contested)
    if not count or count > _MOST_LOST * np.count_nonzero(large_region):
        return
    lead = large.strength[second].astype(np.int16) - small.strength[first]
    lost = contested & (lead > small.hold)
    if np.count_nonzero(lost) <= _MOST_LOST * np.count_nonzero(small_region):
        small_region[first] &= ~lost
        large_region[second] &= ~(contested & (-lead >= large.hold))


def _to_mask(claim: Claim, foreground: Bool[np.ndarray, "h w"]) -> Mask:
    pixels = foreground if claim.ignore is None else np.where(claim.ignore, np.uint8(IGNORE), foreground)
    return Mask.tight(pixels, claim.window.x0, claim.window.y0)
