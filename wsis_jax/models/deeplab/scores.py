"""From a network's coarse class scores to an image's class map, in NumPy."""

from dataclasses import dataclass, replace

import numpy as np
from jaxtyping import Float, Int

from wsis_jax.baselines.crf import CrfSettings, DenseCrf
from wsis_jax.core.classmaps import ClassMap
from wsis_jax.core.geometry import Window
from wsis_jax.core.images import Rgb
from wsis_jax.core.resize import resize, sample_grid
from wsis_jax.core.views import Size, View

_LONG_SIDE = 640  # the most that the CRF works at; its sigmas are for photos of about that size
_BEHIND = 1.0  # a class whose logit is everywhere further than this from the best is dropped, which saves time

Grid = Float[np.ndarray, "h w classes+1"]  # logits over the canvas of a whole image's view


def likely_labels(grid: Grid, view: View) -> Int[np.ndarray, " n"]:
    rows, columns = np.ceil(np.divide(view.size, view.canvas)[::-1] * grid.shape[:2]).astype(int)
    shown = grid[:rows, :columns]
    return np.flatnonzero((shown >= shown.max(axis=-1, keepdims=True) - _BEHIND).any(axis=(0, 1)))


@dataclass(frozen=True, eq=False)
class ClassScores:
    """The logits of some of the classes, over the whole image but perhaps smaller than it."""

    labels: Int[np.ndarray, " k"]  # as in a class map; the background is the first
    logits: Float[np.ndarray, "k h w"]

    @classmethod
    def of(cls, grid: Grid, view: View, labels: Int[np.ndarray, " n"]) -> "ClassScores":
        labels, image = np.union1d(0, labels), np.array((view.window.width, view.window.height))
        size = np.maximum(np.rint(image * min(1, _LONG_SIDE / image.max())).astype(int), 1)
        extent, window = np.r_[0, 0, size * view.canvas / view.size], Window(0, 0, *size.tolist())
        return cls(labels, np.stack([sample_grid(np.ascontiguousarray(grid[..., n]), extent, window) for n in labels]))

    @property
    def size(self) -> Size:
        return self.logits.shape[2], self.logits.shape[1]

    def refined(self, image: Rgb, settings: CrfSettings) -> "ClassScores":
        if not settings.steps or len(self.labels) == 1:
            return self
        chances = DenseCrf(resize(image, *self.size), settings).infer(np.moveaxis(self.logits, 0, -1))
        return replace(self, logits=np.log(np.moveaxis(chances, -1, 0) + 1e-6, order="C"))

    def class_map(self, width: int, height: int) -> ClassMap:
        """One class at a time, so that a large photo needs no more than two planes."""
        best = np.full((height, width), -np.inf, np.float32)
        classes = np.zeros((height, width), np.min_scalar_type(-1 - int(self.labels.max())))
        for label, logits in zip(self.labels.tolist(), self.logits, strict=True):
            plane = resize(logits, width, height)
            classes[plane > best] = label
            np.maximum(best, plane, out=best)
        return classes
