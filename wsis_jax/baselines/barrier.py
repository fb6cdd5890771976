"""The minimum barrier distance, by the raster scans of Zhang et al. 2015.

A path's barrier is the range of the colours on it. Unlike a sum of steps, it does not grow with texture or length.
"""

import numpy as np
from jaxtyping import Float
from numba import njit

from wsis_jax.baselines.crop import Plane


def barrier_distance(colours: Float[np.ndarray, "h w c"], start: Plane, scans: int = 4) -> Plane:
    """For each pixel, the least of `start` at a path's far end plus the path's barrier, summed over the channels."""
    low, high, distance = colours.copy(), colours.copy(), start.copy()
    # A tuple's length is known when it compiles, so the loops over the channels unroll.
    _scan(colours, tuple(range(colours.shape[2])), low, high, start.copy(), distance, scans)
    return distance


@njit(nogil=True, cache=True, fastmath=True)
def _scan(
    colours: np.ndarray, channels: tuple, low: np.ndarray, high: np.ndarray, start: Plane, distance: Plane, scans: int
) -> None:
    """Offer each pixel the paths of the two neighbours already passed, from each corner in turn."""
    height, width = distance.shape
    for scan in range(scans):
        dy, dx = ((1, 1), (-1, -1), (1, -1), (-1, 1))[scan % 4]
        for y in range(0 if dy > 0 else height - 1, height if dy > 0 else -1, dy):
            for x in range(0 if dx > 0 else width - 1, width if dx > 0 else -1, dx):
                for v, u in ((y - dy, x), (y, x - dx)):
                    if not (0 <= v < height and 0 <= u < width) or distance[v, u] >= distance[y, x]:
                        continue
                    offer = start[v, u]
                    for c in range(len(channels)):
                        offer += max(high[v, u, c], colours[y, x, c]) - min(low[v, u, c], colours[y, x, c])
                    if offer < distance[y, x]:
                        distance[y, x], start[y, x] = offer, start[v, u]
                        for c in range(len(channels)):
                            high[y, x, c] = max(high[v, u, c], colours[y, x, c])
                            low[y, x, c] = min(low[v, u, c], colours[y, x, c])
