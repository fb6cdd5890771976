"""MCG's ranked proposals for an image, and a box's mask from them."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
from jaxtyping import Bool, Float

from wsis_jax.baselines.crop import Plane
from wsis_jax.baselines.mcg.candidates import combine_regions
from wsis_jax.baselines.mcg.multiscale import Settings, build_hierarchies
from wsis_jax.baselines.mcg.ranking import Ranking, describe, diversify, predicted_iou
from wsis_jax.baselines.regions import RegionMap, region_reach
from wsis_jax.core.geometry import Boxes, Window, box_iou, pixel_window, widen
from wsis_jax.core.resize import sample_grid
from wsis_jax.core.views import Size

_INSIDE = 0.99


class Proposals(NamedTuple):
    size: Size  # of the image
    leaves: RegionMap  # it covers the whole image
    areas: Float[np.ndarray, " leaves"]
    members: Bool[np.ndarray, "proposals leaves"]  # best first
    boxes: Boxes  # in the cells of `leaves`

    @classmethod
    def of(cls, maps: Sequence[Plane], size: Size, ranking: Ranking, settings: Settings) -> "Proposals":
        hierarchies = build_hierarchies(maps, settings)
        leaves, members = hierarchies.leaves, combine_regions(hierarchies.graph, hierarchies.trees, settings.depths)
        areas = np.array(np.bincount(leaves.ravel()), np.float32)
        scores = predicted_iou(describe(hierarchies, members), ranking)
        kept = members.T[diversify(members, areas, scores, settings.diversity, settings.proposals)] > 0
        reach = [np.where(kept, edge, -len(leaves)).max(axis=1) for edge in region_reach(leaves).T.copy()]
        return cls(size, leaves, areas, kept, np.stack(reach, axis=1) * (-1, -1, 1, 1))

    def united(self, box: Window) -> Plane:
        """The thesis's rule: every proposal that lies 99% in the box. Without one, the leaves that lie mostly in it."""
        cells = pixel_window(widen(self._in_cells(box), 0, 1), *self.leaves.shape[::-1])  # a cell's play for rounding
        inside = np.bincount(self.leaves[cells.slices].ravel(), minlength=len(self.areas)).astype(np.float32)
        chosen = self.members[self.members @ (inside - _INSIDE * self.areas) >= 0].any(axis=0)
        return self._drawn(chosen if chosen.any() else inside > self.areas / 2, box)

    def best_fit(self, box: Window) -> Plane:
        """Simple Does It's rule: the one proposal whose own box overlaps this one most."""
        return self._drawn(self.members[box_iou(self._in_cells(box)[None], self.boxes).argmax()], box)

    def _in_cells(self, box: Window) -> np.ndarray:
        return np.array(box) * np.tile(np.divide(self.leaves.shape[::-1], self.size), 2)

    def _drawn(self, chosen: Bool[np.ndarray, " leaves"], box: Window) -> Plane:
        plane = cv2.GaussianBlur(chosen.astype(np.float32)[self.leaves], (3, 3), 0)
        return sample_grid(plane, np.array((0, 0, *self.size)), box)
