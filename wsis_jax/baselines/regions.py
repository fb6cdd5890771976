"""A map of region numbers as a graph."""

from typing import NamedTuple

import numpy as np
from jaxtyping import Float, Int
from numba import njit

RegionMap = Int[np.ndarray, "h w"]  # every number from 0 to the largest occurs


class Graph(NamedTuple):
    """Each pair of regions that touch, once."""

    size: int  # the number of regions
    ends: Int[np.ndarray, "edges 2"]
    length: Float[np.ndarray, " edges"]  # of the shared border, in pixel sides
    strength: Float[np.ndarray, " edges"]  # the mean along it

    @classmethod
    def of(cls, regions: RegionMap, strengths: Float[np.ndarray, "h w"]) -> "Graph":
        """Between two pixels, the strength is the larger of theirs."""
        count = int(regions.max()) + 1
        return cls(count, *_joined(count, *_borders(regions, strengths)))

    def merged(self, groups: Int[np.ndarray, " count"]) -> "Graph":
        """The graph of groups of its regions."""
        count = int(groups.max()) + 1
        return Graph(count, *_joined(count, groups[self.ends].astype(np.int32), self.length, self.strength))


def renumbered(labels: np.ndarray) -> np.ndarray:
    """Small whole numbers, as their ranks among those that occur."""
    return (np.cumsum(np.bincount(labels.ravel()) > 0, dtype=np.int32) - 1)[labels]


def region_means(regions: RegionMap, *planes: np.ndarray) -> Float[np.ndarray, "count planes"]:
    sums = [np.bincount(regions.ravel(), np.broadcast_to(plane, regions.shape).ravel()) for plane in planes]
    return np.stack(sums, axis=1) / np.bincount(regions.ravel())[:, None]


def rim_lengths(regions: RegionMap) -> Int[np.ndarray, " count"]:
    """How much of the map's edge each region has."""
    return np.bincount(np.r_[regions[0], regions[-1], regions[:, 0], regions[:, -1]], minlength=regions.max() + 1)


@njit(nogil=True, cache=True)
def region_reach(regions: RegionMap) -> Int[np.ndarray, "count 4"]:
    """Each region's box as (-x0, -y0, x1, y1), so that the box of a union is their maximum."""
    reach = np.full((regions.max() + 1, 4), -max(regions.shape), np.int16)
    for y in range(regions.shape[0]):
        for x in range(regions.shape[1]):
            for side, value in enumerate((-x, -y, x + 1, y + 1)):
                reach[regions[y, x], side] = max(reach[regions[y, x], side], value)
    return reach


@njit(nogil=True, cache=True)
def _borders(regions: np.ndarray, strengths: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    ends, strength, count = np.empty((2 * regions.size, 2), np.int32), np.empty(2 * regions.size), 0
    for y in range(regions.shape[0]):
        for x in range(regions.shape[1]):
            for v, u in ((max(y - 1, 0), x), (y, max(x - 1, 0))):
                if regions[v, u] != regions[y, x]:
                    ends[count, 0], ends[count, 1] = regions[v, u], regions[y, x]
                    strength[count] = max(strengths[v, u], strengths[y, x])
                    count += 1
    return ends[:count], np.ones(count), strength[:count]


@njit(nogil=True, cache=True)
def _joined(
    count: int, ends: np.ndarray, length: np.ndarray, strength: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Sum the pieces of each border. A region's edges to higher numbers are a linked list."""
    newest, older, edges = np.full(count, -1, np.int32), np.empty(len(ends), np.int32), 0
    pairs, lengths, sums = np.empty_like(ends), np.zeros(len(ends)), np.zeros(len(ends))
    for piece in range(len(ends)):
        low, high = min(ends[piece, 0], ends[piece, 1]), max(ends[piece, 0], ends[piece, 1])
        if low == high:
            continue
        edge = newest[low]
        while edge >= 0 and pairs[edge, 1] != high:
            edge = older[edge]
        if edge < 0:
            edge, edges = edges, edges + 1
            pairs[edge, 0], pairs[edge, 1], older[edge], newest[low] = low, high, newest[low], edge
        lengths[edge] += length[piece]
        sums[edge] += length[piece] * strength[piece]
    return pairs[:edges].copy(), lengths[:edges].copy(), sums[:edges] / lengths[:edges]
