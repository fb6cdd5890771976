"""The pairwise terms of GrabCut and its variants: from each pixel's gain to a coherent region."""

from collections.abc import Callable

import cv2
import numpy as np
from jaxtyping import Bool, Float

from wsis_jax.baselines.crf import CrfSettings, DenseCrf
from wsis_jax.baselines.crop import Crop, Plane
from wsis_jax.baselines.maxflow import LINKS, GridCut
from wsis_jax.core.geometry import Window

Links = Float[np.ndarray, "4 h w"]  # from 0 to 1: how much each of LINKS resists being cut
Pairwise = Callable[[Crop], Links]
Region = Bool[np.ndarray, "h w"]
Solve = Callable[[Plane], Region]  # from the log odds of the object
Smoothing = Callable[[Crop], Solve]

CERTAIN = 1e4  # nats
_UNIT = 256  # integer capacity for one nat


def colour_contrast(crop: Crop) -> Links:
    """GrabCut's own pairwise term (Rother et al. 2004, eq. 11)."""
    lab = crop.lab.astype(np.float32)
    squared = np.square(_linked(lab) - lab) @ np.array([0.5, 2, 2], np.float32)
    return np.exp(squared / (-2 * squared.mean() - 1e-6))


def boundary_contrast(crop: Crop, boundaries: Plane, extent: Window, sharpness: float) -> Links:
    """GrabCut+'s (Khoreva et al. 2017), from a map of boundary strengths that covers `extent` of the image."""
    strength = crop.take(boundaries, extent)
    return np.exp((_linked(strength) + strength) * (-sharpness / 2))


def graph_cut(crop: Crop, pairwise: Pairwise = colour_contrast, weight: float = 5.0) -> Solve:
    lengths = np.hypot(*np.array(LINKS, np.float32).T)[:, None, None]
    cut = GridCut((pairwise(crop) * (_UNIT * weight / lengths)).astype(np.int32))
    return lambda gain: cut.solve((gain * _UNIT).astype(np.int32))


def dense_crf(crop: Crop, settings: CrfSettings) -> Solve:
    """DenseCut's (Cheng et al. 2015)."""
    crf = DenseCrf(crop.rgb, settings)
    return lambda gain: crf.foreground(gain) > 0.5


def _linked(plane: np.ndarray) -> np.ndarray:
    """What lies at the other end of each of LINKS."""
    framed, (height, width) = cv2.copyMakeBorder(plane, 1, 1, 1, 1, cv2.BORDER_REPLICATE), plane.shape[:2]
    return np.stack([framed[1 + dy : 1 + dy + height, 1 + dx : 1 + dx + width] for dy, dx in LINKS])
