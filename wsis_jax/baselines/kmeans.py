"""The K-Means baselines (Schmidt 2017, 4.1.2.2): cluster the colours, and give each cluster to one side."""

from dataclasses import dataclass

import cv2
import numpy as np
from jaxtyping import Int
from numba import njit

from wsis_jax.baselines.crop import Crop, Plane
from wsis_jax.baselines.mixture import Points
from wsis_jax.baselines.shapes import middle
from wsis_jax.core.geometry import Window
from wsis_jax.core.images import Rgb

CLUSTERS = 90
_SAMPLES, _ROUNDS = 1500, 6


@dataclass(frozen=True)
class KMeansMid:
    """The object is the clusters that occur in the middle of the box."""

    side: int = 128
    alpha: float = 0.1  # the middle's share of the box's area
    blur: float = 0.02  # of the box's side

    def __call__(self, image: Rgb, box: Window) -> Plane:
        crop = Crop.around(image, box, self.side, 0)
        clusters = cluster_colours(crop.rgb[crop.box.slices])
        chosen = np.bincount(clusters[middle(crop.box, self.alpha)], minlength=CLUSTERS) > 0
        return _finished(chosen[clusters], self.blur * crop.side, box)


@dataclass(frozen=True)
class KMeansOverlap:
    """The object is the clusters that lie mostly in the box (eq. 4.2), among those of the box and its surroundings."""

    adaptive: bool = False
    side: int = 112
    margin: float = 0.35
    blur: float = 0.025

    def __call__(self, image: Rgb, box: Window) -> Plane:
        crop = Crop.around(image, box, self.side, self.margin)
        clusters = cluster_colours(crop.rgb)
        inside, whole = (np.bincount(c.ravel(), minlength=CLUSTERS) for c in (clusters[crop.box.slices], clusters))
        threshold = adaptive_threshold(crop.box.area / clusters.size) if self.adaptive else 0.4
        return _finished((inside > threshold * whole)[clusters[crop.box.slices]], self.blur * crop.side, box)


def adaptive_threshold(share: float, temperature: float = 8.0) -> float:
    """Eq. 4.3, with the constants of figure 4.7."""
    return 0.2 + 0.6 / (1 + np.exp(-temperature * (share - 0.375)))


def cluster_colours(pixels: Rgb, count: int = CLUSTERS) -> Int[np.ndarray, "h w"]:
    """Lloyd's algorithm on a sample of the pixels, and then each pixel's nearest centre."""
    points = np.ascontiguousarray(pixels.reshape(-1, 3).T, np.float32)
    # Golden-ratio steps cover the pixels evenly, and so do the first few of them, which seed the centres.
    chosen = (np.arange(min(_SAMPLES, points.shape[1])) * 0.6180339887 % 1 * points.shape[1]).astype(int)
    return _nearest(points, _lloyd(points.take(chosen, axis=1), count)).reshape(pixels.shape[:2])


def _finished(chosen: np.ndarray, blur: float, box: Window) -> Plane:
    return cv2.resize(cv2.GaussianBlur(chosen.astype(np.float32), (0, 0), max(blur, 0.1)), (box.width, box.height))


@njit(nogil=True, cache=True, fastmath=True)
def _lloyd(points: Points, count: int) -> Points:
    centres = points[:, :count].copy()
    for _ in range(_ROUNDS):
        sums, members = np.zeros_like(centres), np.zeros(centres.shape[1], np.float32)
        for index, owner in enumerate(_nearest(points, centres)):
            members[owner] += 1
            for axis in range(3):
                sums[axis, owner] += points[axis, index]
        for owner in np.flatnonzero(members):
            for axis in range(3):
                centres[axis, owner] = sums[axis, owner] / members[owner]
    return centres


@njit(nogil=True, cache=True, fastmath=True)
def _nearest(points: Points, centres: Points) -> np.ndarray:
    owners, least = np.zeros(points.shape[1], np.int32), np.full(points.shape[1], 1e30, np.float32)
    for centre in range(centres.shape[1]):
        red, green, blue, number = centres[0, centre], centres[1, centre], centres[2, centre], np.int32(centre)
        for i in range(len(owners)):
            r, g, b = points[0, i] - red, points[1, i] - green, points[2, i] - blue
            distance = r * r + g * g + b * b
            owners[i], least[i] = (number if distance < least[i] else owners[i]), min(distance, least[i])
    return owners
