"""Comparing masks by their run lengths, so that the cost follows their outlines and not their pixels.

The images of a batch lie end to end on one line, and each question about them is one compiled call.
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from jaxtyping import Int

from wsis_jax.core import rle
from wsis_jax.core.masks import Mask
from wsis_jax.evaluation import sweeps
from wsis_jax.evaluation.semantic import Confusion

Numbers = Int[np.ndarray, " n"]  # of masks on the strip


class Strip:
    """Add every image and mask before asking anything."""

    def __init__(self) -> None:
        self._runs: list[rle.Runs] = []
        self._places: list[int] = []
        self._counted: list[int] = []  # for each mask, the mask of its image's pixels that count
        self._numbers: dict[Mask | None, int] = {}
        self._size, self._length, self._has_void = (0, 0), 0, False

    def add_image(self, height: int, width: int, void: Mask | None) -> None:
        """No area includes the void pixels."""
        self._size, self._numbers, self._place, self._image = (height, width), {}, self._length, len(self._runs)
        self._length, self._has_void = self._length + height * width, self._has_void or void is not None
        self._add(np.concatenate([[0], rle.run_lengths(void, height, width) if void else [height * width]]))

    def number(self, mask: Mask | None) -> int:
        """Of a mask of the last image, which is added if it is new. No mask counts as an empty one."""
        if mask not in self._numbers:
            self._numbers[mask] = self._add(rle.run_lengths(mask or Mask.empty(), *self._size))
        return self._numbers[mask]

    def shared(self, first: Numbers, second: Numbers) -> Int[np.ndarray, " n"]:
        """The area that each pair has in common. A mask's with itself is its own."""
        return sweeps.intersect(*self._counted_edges, first, second, False)[0]

    def confusion(self, true: Sequence[tuple[int, int]], found: Sequence[tuple[int, int]], size: int) -> Confusion:
        """Between two class maps, each given as its masks' numbers and values, from back to front."""
        masks, values = np.array([*true, *found], np.int64).reshape(-1, 2).T.copy()
        events, confusion = np.sort(sweeps.to_events(*self._edges, masks)), np.zeros((size, size), np.int64)
        sweeps.count_pixels(events, values, len(true), self._length, confusion)
        return confusion

    def _add(self, runs: rle.Runs) -> int:
        self._runs.append(runs)
        self._places.append(self._place)
        self._counted.append(self._image)
        return len(self._runs) - 1

    @cached_property
    def _edges(self) -> tuple[np.ndarray, np.ndarray]:
        counts = np.array([len(runs) for runs in self._runs])
        return sweeps.to_edges(np.concatenate(self._runs), counts, np.array(self._places))

    @cached_property
    def _counted_edges(self) -> tuple[np.ndarray, np.ndarray]:
        if not self._has_void:
            return self._edges
        return sweeps.intersect(*self._edges, np.arange(len(self._runs)), np.array(self._counted), True)[1:]
