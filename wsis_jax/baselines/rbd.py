"""Robust background detection (Zhu et al. 2014; Schmidt 2017, 4.1.2.5), on a box and its margin."""

from dataclasses import dataclass

import cv2
import numpy as np
from jaxtyping import Bool, Float
from numba import njit

from wsis_jax.baselines.crop import Crop, Plane
from wsis_jax.baselines.mbod import relative_saliency
from wsis_jax.baselines.regions import Graph, RegionMap, region_means, rim_lengths
from wsis_jax.baselines.slic import slic
from wsis_jax.core.geometry import Window
from wsis_jax.core.images import Rgb

Pairs = Float[np.ndarray, "n n"]
Values = Float[np.ndarray, " n"]
_COLOUR_SIGMA, _PLACE_SIGMA, _LEAST_SMOOTHNESS = 10.0, 0.25, 0.1


@dataclass(frozen=True)
class Rbd:
    side: int = 64
    margin: float = 0.1
    superpixels: int = 200
    threshold: float = 0.65  # as a share of the mean saliency in the box

    def __call__(self, image: Rgb, box: Window) -> Plane:
        crop = Crop.around(image, box, self.side, self.margin)
        lab = crop.lab * np.array([100 / 255, 1, 1], np.float32)
        regions = slic(lab, self.superpixels)
        return crop.over_box(relative_saliency(saliency(lab, regions)[regions], crop, self.threshold), box)


def saliency(lab: Float[np.ndarray, "h w 3"], regions: RegionMap) -> Values:
    height, width = regions.shape
    places = region_means(regions, np.arange(width) / width, np.arange(height)[:, None] / height)
    unlike, apart = np.sqrt(_squared_gaps(region_means(regions, *cv2.split(lab)))), _squared_gaps(places)
    rim, (first, second) = rim_lengths(regions) > 0, Graph.of(regions, lab[..., 0]).ends.T
    linked = rim & rim[:, None]  # the border is one piece of background, even where the object divides it
    linked[first, second] = linked[second, first] = True
    steps = np.where(linked, unlike, np.float32(1e9))
    background = 1 - np.exp(-(boundary_connectivity(steps, rim) ** 2) / 2)  # eq. 4.15
    contrast = (unlike * np.exp(apart / (-2 * _PLACE_SIGMA**2)) * background).sum(axis=1)  # eq. 4.16
    smoothness = linked * (np.exp(unlike**2 / (-2 * _COLOUR_SIGMA**2)) + _LEAST_SMOOTHNESS)
    return least_squares(background, (contrast - contrast.min()) / (np.ptp(contrast) + 1e-6), smoothness)


def boundary_connectivity(steps: Pairs, rim: Bool[np.ndarray, " n"]) -> Values:
    """Eq. 4.11 to 4.13, from the lengths of the graph's edges."""
    shared = np.exp(np.minimum(shortest_paths(steps), 100) ** 2 / (-2 * _COLOUR_SIGMA**2))
    return shared[:, rim].sum(axis=1) / np.sqrt(shared.sum(axis=1))


def least_squares(background: Values, foreground: Values, smoothness: Pairs) -> Values:
    """The minimum of eq. 4.17, with each pair counted once."""
    system = np.diag(background + foreground + smoothness.sum(axis=1) + 1e-6) - smoothness
    return cv2.solve(system.astype(float), foreground.astype(float)[:, None], flags=cv2.DECOMP_CHOLESKY)[1][:, 0]


@njit(nogil=True, cache=True, fastmath=True)
def shortest_paths(steps: Pairs) -> Pairs:
    """Floyd and Warshall's algorithm, whose inner loop vectorises. SciPy's hold the interpreter's lock."""
    lengths = steps.copy()
    np.fill_diagonal(lengths, 0)
    for via in range(len(lengths)):
        onward = lengths[via].copy()
        for start in range(len(lengths)):
            row, first = lengths[start], lengths[start, via]
            for stop in range(len(row)):
                row[stop] = min(row[stop], first + onward[stop])
    return lengths


def _squared_gaps(points: Float[np.ndarray, "n d"]) -> Pairs:
    return np.sum([(axis[:, None] - axis) ** 2 for axis in points.T.astype(np.float32)], axis=0)
