"""Scoring boundary maps against several annotators' drawings.

A pixel matches any other within BSDS500's tolerance. Its own benchmark matches one to one, and so scores lower.
"""

from collections.abc import Iterable, Sequence

import cv2
import numpy as np
from jaxtyping import Bool, Float

_THRESHOLDS = np.linspace(0.05, 0.95, 19)
_TOLERANCE = 0.0075  # of the image's diagonal

Strength = Float[np.ndarray, "h w"]
Drawings = Sequence[Bool[np.ndarray, "h w"]]


def boundary_scores(images: Iterable[tuple[Strength, Drawings]]) -> dict[str, float]:
    """The F-measure in percent, at the one threshold that suits the dataset best."""
    right, predicted, found, drawn = sum((_counts(*image) for image in images), np.zeros((4, len(_THRESHOLDS))))
    precision, recall = right / np.maximum(predicted, 1), found / np.maximum(drawn, 1)
    measure = 2 * precision * recall / np.maximum(precision + recall, 1e-12)
    figures = {"boundary_f": measure, "precision": precision, "recall": recall}
    return {name: round(100 * float(values[measure.argmax()]), 4) for name, values in figures.items()}


def _counts(strength: Strength, drawings: Drawings) -> np.ndarray:
    reach = max(1, round(_TOLERANCE * np.hypot(*strength.shape)))
    disc, ridges = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * reach + 1,) * 2), _thinned(strength)
    near_drawn, nearby = cv2.dilate(np.any(drawings, axis=0).view(np.uint8), disc) > 0, cv2.dilate(ridges, disc)
    at_drawn = np.concatenate([nearby[drawing] for drawing in drawings])
    groups = ridges[near_drawn], ridges[ridges > 0], at_drawn, np.ones_like(at_drawn)
    return np.array([(values[:, None] >= _THRESHOLDS).sum(axis=0) for values in groups])


def _thinned(strength: Strength) -> Strength:
    """Only the pixels that are a peak across their ridge."""
    smooth = cv2.GaussianBlur(strength, (0, 0), 1.5)
    xx, xy, yy = (cv2.Sobel(smooth, -1, dx, 2 - dx) for dx in (2, 1, 0))
    across, (y, x) = 0.5 * np.arctan2(-2 * xy, yy - xx), np.indices(strength.shape, np.float32)
    beside = [
        cv2.remap(smooth, x + sign * np.cos(across), y + sign * np.sin(across), cv2.INTER_LINEAR) for sign in (1, -1)
    ]
    return strength * (smooth >= np.maximum(*beside))
