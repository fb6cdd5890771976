"""GrabCut (Rother et al. 2004): colour models and a graph cut, in turn. Its variants replace one of its parts.

The cut is found on a small crop and then redrawn in a band at a finer scale. Plain GrabCut often shrinks to nothing,
so a prior favours what is central and hard to reach from outside, and is raised until the mask spans its box.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from wsis_jax.baselines.appearance import Appearance, Gain, Values, mixtures
from wsis_jax.baselines.barrier import barrier_distance
from wsis_jax.baselines.crop import Crop, Plane
from wsis_jax.baselines.mixture import Points
from wsis_jax.baselines.smoothing import CERTAIN, Region, Smoothing, Solve, graph_cut
from wsis_jax.core.geometry import Window
from wsis_jax.core.images import Rgb
from wsis_jax.core.resize import resize


@dataclass(frozen=True)
class Settings:
    side: int = 56  # of the box in the coarse crop
    fine_side: int = 200  # 0 leaves the outline as it is there
    margin: float = 0.25
    iterations: int = 3
    restarts: int = 3  # they sample the colours differently, and vote
    lightness_step: float = 5.0  # the least differences that matter to a colour model
    chroma_step: float = 1.2
    position_step: float = 0.8  # as a share of the box's side
    colour_limit: float = 5.0  # the most that one pixel's colour counts, in nats
    bias: float = 0.4
    centre_weight: float = 1.5
    barrier_weight: float = 1.6
    least_share: float = 0.27  # of the box's area
    least_span: float = 0.8  # of its width and height


class Cut(NamedTuple):
    probability: Plane  # over the box
    stability: float  # the mean IoU of the restarts with their vote
    forced: float  # how far the prior had to be raised, in nats


def grabcut(
    image: Rgb,
    box: Window,
    settings: Settings | None = None,
    smoothing: Smoothing = graph_cut,
    appearance: Appearance = mixtures,
) -> Cut:
    settings = settings or Settings()
    crop = Crop.around(image, box, settings.side, settings.margin)
    points, prior = _features(crop, box, settings), _prior(crop, settings)
    fit, solve = appearance(points), smoothing(crop)
    phases = (np.arange(settings.restarts) + 0.5) / settings.restarts
    runs = (_iterate(crop, points, prior, fit, solve, settings, phase) for phase in phases)
    regions, forced = zip(*runs, strict=True)
    votes = np.asarray(np.mean(regions, axis=0, dtype=np.float32))
    agreed = votes >= 0.5
    stability = np.mean([(region & agreed).sum() / max((region | agreed).sum(), 1) for region in regions])
    votes = votes[crop.box.slices]
    if settings.fine_side and box.area > 2 * crop.box.area and 0 < agreed.mean() < 1:
        votes = _refine(image, box, votes, fit(agreed.astype(np.float32).ravel(), 0.5), smoothing, settings)
    return Cut(resize(votes, box.width, box.height), float(stability), float(np.mean(forced)))


def _features(crop: Crop, box: Window, settings: Settings) -> Points:
    """Colour and place. With the place, a colour can be the object's in one corner and the background's in another."""
    points = np.empty((5, *crop.shape), np.float32)
    steps = np.array([settings.lightness_step, settings.chroma_step, settings.chroma_step], np.float32)
    points[:3] = np.moveaxis(crop.lab, -1, 0) / steps[:, None, None]
    (x, y), step = crop.centres(), settings.position_step * box.area**0.5
    points[3], points[4] = (x - box.x0) / step, (y[:, None] - box.y0) / step
    return points.reshape(5, -1)


def _prior(crop: Crop, settings: Settings) -> Plane:
    """The log odds of the object before any colour model."""
    box = crop.box
    across, down = box.squared_offsets()
    prior = np.full(crop.shape, -CERTAIN, np.float32)
    prior[box.slices] = settings.bias + settings.centre_weight * (0.67 - across - down[:, None])
    start = np.zeros(crop.shape, np.float32)
    start[box.slices] = CERTAIN
    if start.all():  # the box is the whole image
        start[[0, -1]] = start[:, [0, -1]] = 0
    barrier = barrier_distance(crop.lab * np.array([0.5, 1, 1], np.float32), start)[box.slices]
    prior[box.slices] += settings.barrier_weight * (np.minimum(barrier / (barrier.mean() + 1), 1.5) - 0.9)
    return prior


def _colour_gain(points: Points, gain: Gain, settings: Settings) -> Values:
    return gain(points).clip(-settings.colour_limit, settings.colour_limit)


def _iterate(
    crop: Crop,
    points: Points,
    prior: Plane,
    fit: Callable[[Values, float], Gain],
    solve: Solve,
    settings: Settings,
    phase: float,
) -> tuple[Region, float]:
    inside, forced = 0.5 + 0.5 * np.tanh(prior), 0.0
    for _ in range(settings.iterations):
        gain = prior + _colour_gain(points, fit(inside.ravel(), phase), settings).reshape(crop.shape)
        for forced in (0, 0.4, 0.8, 1.3, 2, 3, 5, CERTAIN / 2):
            region = solve(gain + forced)
            if _fills(region[crop.box.slices], settings):
                break
        inside = region.astype(np.float32)
    return region, min(forced, 6)


def _fills(region: Region, settings: Settings) -> bool:
    spans = (region.any(axis=axis).mean() for axis in (0, 1))
    return region.mean() >= settings.least_share and min(spans) >= settings.least_span


def _refine(image: Rgb, box: Window, votes: Plane, looks: Gain, smoothing: Smoothing, settings: Settings) -> Plane:
    """Redraw the outline within a coarse pixel or two of where it is."""
    crop = Crop.around(image, box, settings.fine_side, 0)
    coarse = np.zeros(crop.shape, np.float32)
    coarse[crop.box.slices] = resize(cv2.blur(votes, (3, 3)), crop.box.width, crop.box.height)
    band = (coarse > 0.1) & (coarse < 0.9)
    gain = np.where(coarse > 0.5, np.float32(CERTAIN), np.float32(-CERTAIN))
    if band.any():
        colour = _colour_gain(np.ascontiguousarray(_features(crop, box, settings)[:, band.ravel()]), looks, settings)
        gain[band] = 0.5 * colour + 8 * (coarse[band] - 0.5)
    # The cut decides the side of one half; the votes say how sure that is, for boxes that overlap.
    return (0.6 * smoothing(crop)(gain) + 0.4 * coarse).astype(np.float32)[crop.box.slices]
