"""The step that all labellers share: from one image's probabilities to its masks."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from jaxtyping import Bool, UInt8

from wsis_jax.core.geometry import Window
from wsis_jax.core.masks import IGNORE, Mask
from wsis_jax.labeling.labeller import SoftMask

REVISION = 1  # part of every cache key: raise it when this module's results change
_HALF = 128


@dataclass(frozen=True, eq=False)
class Claim:
    """A SoftMask at one byte a pixel, so that hundreds can wait for the last box of their image."""

    window: Window
    strength: UInt8[np.ndarray, "h w"]
    quality: float
    ignore: Bool[np.ndarray, "h w"] | None

    @classmethod
    def of(cls, soft: SoftMask) -> "Claim":
        strength = cv2.convertScaleAbs(np.asarray(soft.probability, np.float32), alpha=255)
        return cls(soft.window, strength, float(np.clip(np.nan_to_num(soft.quality), 0, 1)), soft.ignore)


def finish(claims: Sequence[Claim]) -> list[Mask]:
    """Threshold the claims on one image."""
    return [_to_mask(claim, claim.strength >= min(_HALF, claim.strength.max())) for claim in claims]


def _to_mask(claim: Claim, foreground: Bool[np.ndarray, "h w"]) -> Mask:
    pixels = foreground if claim.ignore is None else np.where(claim.ignore, np.uint8(IGNORE), foreground)
    return Mask.tight(pixels, claim.window.x0, claim.window.y0)
