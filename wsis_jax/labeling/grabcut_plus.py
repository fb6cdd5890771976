"""GrabCut+ (Khoreva et al. 2017): GrabCut whose cut follows learned boundaries, once or as a vote of many runs."""

from dataclasses import asdict, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from wsis_jax.baselines.crop import Plane
from wsis_jax.baselines.grabcut import Cut, Settings, grabcut
from wsis_jax.baselines.smoothing import boundary_contrast, graph_cut
from wsis_jax.core.cache import content_key
from wsis_jax.core.geometry import Window, pixel_window, widen
from wsis_jax.core.images import Rgb
from wsis_jax.labeling.boundaries import BoundaryDetector
from wsis_jax.labeling.classical import from_cut
from wsis_jax.labeling.labeller import Prompts, SoftMask

SETTINGS = Settings(barrier_weight=0.8)
_SIDE, _MARGIN = 224, 0.15  # of the detector's view of a box
_SHARPNESS, _WEIGHT = 8.0, 60.0


class Outlined(NamedTuple):
    image: Rgb
    box: Window
    boundaries: Plane
    extent: Window  # of the boundaries in the image

    def cut(self, box: Window, settings: Settings) -> Cut:
        pairwise = partial(boundary_contrast, boundaries=self.boundaries, extent=self.extent, sharpness=_SHARPNESS)
        return grabcut(self.image, box, settings, partial(graph_cut, pairwise=pairwise, weight=_WEIGHT))


class GrabCutPlusLabeller:
    name, pretrained_on_masks = "grabcut-plus", False

    def __init__(self, weights: str | None = None) -> None:
        self.detector = BoundaryDetector.open(weights)
        self.key = content_key(self.name, 1, self.detector.key, asdict(SETTINGS), _SIDE, _SHARPNESS, _WEIGHT)

    def prepare(self, image: Rgb, prompts: Prompts) -> list[Outlined]:
        extents = [pixel_window(widen(box, _MARGIN, 4), image.shape[1], image.shape[0]) for box in prompts.xyxy]
        maps = self.detector.each((image[extent.slices], _SIDE) for extent in extents)
        return list(map(partial(Outlined, image), prompts.windows(image), maps, extents))

    def segment(self, prepared: list[Outlined], index: int) -> SoftMask:
        box = prepared[index].box
        return from_cut(box, prepared[index].cut(box, SETTINGS))


class GrabCutPlusVotesLabeller(GrabCutPlusLabeller):
    """GrabCut+^i. Each run moves the box's sides by up to 5%, and takes a ring of background 10 to 60% wide."""

    name = "grabcut-plus-votes"
    runs, foreground, background = 150, 0.7, 0.2  # the last two are shares of the votes; between them is ignored

    def segment(self, prepared: list[Outlined], index: int) -> SoftMask:
        image, box, *_ = outlined = prepared[index]
        rng, votes = np.random.default_rng(0), np.zeros((box.height, box.width), np.float32)
        for _ in range(self.runs):
            moved = pixel_window(widen(np.array(box), rng.uniform(-0.05, 0.05, 4)), image.shape[1], image.shape[0])
            settings = replace(SETTINGS, side=40, fine_side=0, restarts=1, iterations=2, margin=rng.uniform(0.1, 0.6))
            shared, region = box.intersect(moved), outlined.cut(moved, settings).probability >= 0.5
            votes[shared.relative_to(box).slices] += region[shared.relative_to(moved).slices]
        votes /= self.runs
        sure = votes >= min(self.foreground, votes.max())
        unsure = ~sure & (votes >= self.background)
        probability = np.interp(votes, (0, self.foreground, 1), (0, 0.5, 1)).astype(np.float32)
        return SoftMask(box, probability, sure.sum() / (sure | unsure).sum(), ignore=unsure)
