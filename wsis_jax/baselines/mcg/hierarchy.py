"""From a boundary map to a tree of regions, whose levels are an ultrametric contour map (Arbeláez et al. 2011)."""

from typing import NamedTuple

import numpy as np
from jaxtyping import Float, Int
from numba import njit

from wsis_jax.baselines.crop import Plane
from wsis_jax.baselines.regions import Graph, RegionMap, renumbered

_kernel = njit(nogil=True, cache=True)


class Hierarchy(NamedTuple):
    """Each merge names two regions by one leaf of each. The first goes on to name their union."""

    merges: Int[np.ndarray, "leaves-1 2"]
    levels: Float[np.ndarray, " leaves-1"]  # they never fall

    @classmethod
    def of(cls, graph: Graph) -> "Hierarchy":
        """Merge across the border of least mean strength, until one region is left."""
        first, second = graph.ends.T.copy()
        return cls(*_merge(graph.size, first, second, graph.length.copy(), graph.strength.copy()))

    def cut(self, regions: int) -> Int[np.ndarray, " leaves"]:
        """Each leaf's region, at the level that has this many."""
        return renumbered(_owners(self.merges, max(0, len(self.merges) + 1 - regions)))

    def ultrametric(self) -> Float[np.ndarray, "leaves leaves"]:
        """The level at which each two leaves join."""
        return _ultrametric(self.merges, self.levels)


def watershed(strength: Plane) -> RegionMap:
    """The basins of steepest descent."""
    return renumbered(_descend(strength)).reshape(strength.shape)


def global_strength(graph: Graph, areas: Float[np.ndarray, " count"], vectors: int = 12) -> Float[np.ndarray, " edges"]:
    """From 0 to 1, how far each border's sides lie apart in the first eigenvectors of the normalised cut.

    It is the pixels' problem (Shi and Malik 2000) with each vector held constant on a region, so a weak border that
    closes a large region counts for much.
    """
    first, second = graph.ends.T
    links = np.zeros((graph.size, graph.size), np.float32)
    links[first, second] = links[second, first] = graph.length * np.exp(-graph.strength / 0.1)
    scale = areas.astype(np.float32) ** -0.5
    values, basis = np.linalg.eigh((np.diag(links.sum(axis=1)) - links) * scale * scale[:, None])
    places = (basis * scale[:, None] / np.sqrt(values.clip(0) + 1e-5))[:, 1 : vectors + 1]
    gaps = np.linalg.norm(places[first] - places[second], axis=1)
    return np.tanh(gaps / (4 * (gaps * graph.length).sum() / max(graph.length.sum(), 1) + 1e-12))


@_kernel
def _descend(strength: np.ndarray) -> np.ndarray:
    """The pixel that each one drains to. On a plateau the earlier pixel counts as lower."""
    (height, width), flat = strength.shape, strength.ravel()
    sinks = np.empty(len(flat), np.int32)
    for y in range(height):
        for x in range(width):
            best = own = y * width + x
            for other, there in (
                (own - width, y > 0),
                (own - 1, x > 0),
                (own + 1, x + 1 < width),
                (own + width, y + 1 < height),
            ):
                if there and (flat[other], other) < (flat[best], best):
                    best = other
            sinks[own] = best
    for own in range(len(sinks)):
        while sinks[own] != sinks[sinks[own]]:
            sinks[own] = sinks[sinks[own]]
    return sinks


@_kernel
def _merge(
    count: int, first: np.ndarray, second: np.ndarray, length: np.ndarray, strength: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    merges, levels = np.empty((count - 1, 2), np.int32), np.empty(count - 1)
    border, seen = np.empty(count, np.int32), np.full(count, -1, np.int32)  # of the union, with each other region
    edges, weakest = len(first), strength.argmin() if len(first) else 0
    for step in range(count - 1):
        kept, gone, levels[step] = first[weakest], second[weakest], strength[weakest]
        merges[step, 0], merges[step, 1] = kept, gone
        edge = 0
        while edge < edges:
            a, b = first[edge], second[edge]
            has_a, has_b = (a == kept) | (a == gone), (b == kept) | (b == gone)
            if has_a | has_b:
                other = b if has_a else a
                if not (has_a & has_b) and seen[other] != step:
                    first[edge], second[edge], border[other], seen[other] = kept, other, edge, step
                else:
                    if not (has_a & has_b):
                        twin = border[other]
                        length[twin] += length[edge]
                        strength[twin] += (strength[edge] - strength[twin]) * length[edge] / length[twin]
                    edges -= 1
                    first[edge], second[edge] = first[edges], second[edges]
                    length[edge], strength[edge] = length[edges], strength[edges]
                    continue
            edge += 1
        weakest = strength[:edges].argmin() if edges else 0
    return merges, levels


@_kernel
def _owners(merges: np.ndarray, steps: int) -> np.ndarray:
    owners = np.arange(len(merges) + 1)
    for step in range(steps - 1, -1, -1):
        owners[merges[step, 1]] = owners[merges[step, 0]]
    return owners


@_kernel
def _ultrametric(merges: np.ndarray, levels: np.ndarray) -> np.ndarray:
    """From the top down: a region that splits off is as far from all the others as the one that it leaves."""
    distances = np.zeros((len(merges) + 1, len(merges) + 1))
    for step in range(len(merges) - 1, -1, -1):
        kept, gone = merges[step]
        for other in range(len(distances)):
            distances[gone, other] = distances[other, gone] = distances[kept, other]
        distances[kept, gone] = distances[gone, kept] = levels[step]
        distances[gone, gone] = 0
    return distances
