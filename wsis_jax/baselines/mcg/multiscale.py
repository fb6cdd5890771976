"""One hierarchy for each scale, all aligned to the finest scale's regions, and their combination."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np
from jaxtyping import Int

from wsis_jax.baselines.crop import Plane
from wsis_jax.baselines.mcg.hierarchy import Hierarchy, global_strength, watershed
from wsis_jax.baselines.regions import Graph, RegionMap


@dataclass(frozen=True)
class Settings:
    sides: tuple[int, ...] = (168, 252, 378)  # of the detector's inputs, with the finest last
    leaves: int = 400  # of the finest hierarchy; the others have half as many
    global_weight: float = 0.3
    depths: tuple[int, ...] = (400, 60, 16, 8)  # the most regions in a level whose singles, pairs, ... are candidates
    diversity: float = 0.7
    proposals: int = 500


class Hierarchies(NamedTuple):
    leaves: RegionMap
    graph: Graph  # of the leaves, with the combined contour map as its strength
    trees: list[Hierarchy]  # each scale's, and then the combined one


def build_hierarchies(maps: Sequence[Plane], settings: Settings) -> Hierarchies:
    """`maps` are one image's boundaries at each scale."""
    scales = [_single_scale(plane, settings.leaves // (1 if plane is maps[-1] else 2), settings) for plane in maps]
    leaves, graph = scales[-1]
    contours = []
    for regions, own in scales:
        first, second = _majority(leaves, regions)[graph.ends.T]
        contours.append(Hierarchy.of(own).ultrametric()[first, second])
    trees = [Hierarchy.of(graph._replace(strength=each)) for each in (*contours, np.mean(contours, axis=0))]
    return Hierarchies(leaves, graph._replace(strength=trees[-1].ultrametric()[tuple(graph.ends.T)]), trees)


def _single_scale(strength: Plane, count: int, settings: Settings) -> tuple[RegionMap, Graph]:
    """`count` regions, and borders whose strength joins the local and the global cue."""
    basins = watershed(cv2.GaussianBlur(strength, (0, 0), 0.6))
    graph = Graph.of(basins, strength)
    groups = Hierarchy.of(graph).cut(count)
    regions, graph = groups[basins], graph.merged(groups)
    spectral = global_strength(graph, np.bincount(regions.ravel()))
    return regions, graph._replace(strength=graph.strength + settings.global_weight * (spectral - graph.strength))


def _majority(leaves: RegionMap, regions: RegionMap) -> Int[np.ndarray, " leaves"]:
    """The region of another scale that covers most of each leaf."""
    under, count = cv2.resize(regions, leaves.shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT), regions.max() + 1
    shared = np.bincount((leaves * count + under).ravel(), minlength=(leaves.max() + 1) * count)
    return shared.reshape(-1, count).argmax(axis=1)
