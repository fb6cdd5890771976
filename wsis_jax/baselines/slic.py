"""SLIC superpixels (Achanta et al. 2012): k-means on colour and place, where a centre sees only the pixels near it."""

import numpy as np
from jaxtyping import Float
from numba import njit

from wsis_jax.baselines.regions import RegionMap, renumbered


def slic(lab: Float[np.ndarray, "h w 3"], count: int, compactness: float = 15.0, rounds: int = 4) -> RegionMap:
    """About `count` of them. A superpixel may have stray pixels that do not touch it."""
    height, width = lab.shape[:2]
    step = max(1.0, (height * width / count) ** 0.5)
    rows, columns = (np.arange(side) * max(1, round(side / step)) // side for side in (height, width))
    regions = (rows[:, None] * (columns[-1] + 1) + columns).astype(np.int32)
    _cluster(lab, regions, step, (compactness / step) ** 2, rounds)
    return renumbered(regions)


@njit(nogil=True, cache=True, fastmath=True)
def _cluster(lab: np.ndarray, regions: np.ndarray, step: float, place_weight: float, rounds: int) -> None:
    (height, width), count = regions.shape, regions.max() + 1
    for _ in range(rounds):
        sums, least = np.zeros((count, 6), np.float32), np.full((height, width), 1e30, np.float32)
        for y in range(height):
            for x in range(width):
                for axis, value in enumerate((np.float32(1), np.float32(y), np.float32(x))):
                    sums[regions[y, x], axis] += value
                    sums[regions[y, x], 3 + axis] += lab[y, x, axis]
        for region in np.flatnonzero(sums[:, 0]):
            _, v, u, light, a, b = sums[region] / sums[region, 0]
            for y in range(max(0, int(v - step)), min(height, int(v + step) + 2)):
                for x in range(max(0, int(u - step)), min(width, int(u + step) + 2)):
                    colour = (lab[y, x, 0] - light) ** 2 + (lab[y, x, 1] - a) ** 2 + (lab[y, x, 2] - b) ** 2
                    distance = colour + place_weight * ((y - v) ** 2 + (x - u) ** 2)
                    if distance < least[y, x]:
                        least[y, x], regions[y, x] = distance, region
