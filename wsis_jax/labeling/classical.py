"""The labellers that need no network."""

from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from wsis_jax.baselines.appearance import colour_neighbours
from wsis_jax.baselines.crf import CrfSettings
from wsis_jax.baselines.grabcut import Cut, Settings, grabcut
from wsis_jax.baselines.kmeans import KMeansMid, KMeansOverlap
from wsis_jax.baselines.mbod import Mbod
from wsis_jax.baselines.rbd import Rbd
from wsis_jax.baselines.shapes import BoxCrf, ellipse, middle
from wsis_jax.baselines.smoothing import dense_crf
from wsis_jax.core.cache import content_key
from wsis_jax.core.geometry import Window
from wsis_jax.core.images import Rgb
from wsis_jax.labeling.labeller import Prompts, SoftMask

_REVISION = 1
_INNER_SHARE = 0.2
_DENSECUT = Settings(restarts=1, fine_side=0, side=72), CrfSettings(5, 4.0, 2.0, 8.0, 10.0, 12.0)


class Scene(NamedTuple):
    image: Rgb
    windows: list[Window]


class BoxwiseLabeller:
    """A function of the image and one box's pixels."""

    pretrained_on_masks = False

    def __init__(self, name: str, method: Callable[[Rgb, Window], SoftMask], *settings: Any) -> None:
        """`settings` are the dataclasses that shape its masks."""
        self.name, self.method, self.key = name, method, content_key(name, _REVISION, [*map(asdict, settings)])

    def prepare(self, image: Rgb, prompts: Prompts) -> Scene:
        return Scene(image, prompts.windows(image))

    def segment(self, prepared: Scene, index: int) -> SoftMask:
        return self.method(prepared.image, prepared.windows[index])


def from_cut(box: Window, cut: Cut) -> SoftMask:
    """Restarts that agree, an unforced cut and a mask that fills its box all go with a good mask."""
    fill = float(np.mean(cut.probability >= 0.5))
    return SoftMask(box, cut.probability, 0.5 * cut.stability + 0.4 * fill - 0.02 * cut.forced + 0.05)


def _filled(_: Rgb, box: Window) -> SoftMask:
    return SoftMask(box, np.ones((box.height, box.width), np.float32), 0.58, hold=1.0)  # what an everyday object fills


def _inner(_: Rgb, box: Window) -> SoftMask:
    sure = middle(box, _INNER_SHARE)
    return SoftMask(box, sure.astype(np.float32), 0.3, ignore=~sure, hold=1.0)


def _ellipse(_: Rgb, box: Window) -> SoftMask:
    return SoftMask(box, ellipse(box).astype(np.float32), 0.63, hold=1.0)


def _cutting(name: str, settings: Settings, *more: Any, **parts: Any) -> BoxwiseLabeller:
    return BoxwiseLabeller(
        name, lambda image, box: from_cut(box, grabcut(image, box, settings, **parts)), settings, *more
    )


def _plain(name: str, method: Any) -> BoxwiseLabeller:
    return BoxwiseLabeller(name, lambda image, box: SoftMask.scored_by_fill(box, method(image, box)), method)


def classical_labeller(name: str) -> BoxwiseLabeller:
    return _LABELLERS[name]


_LABELLERS = {
    labeller.name: labeller
    for labeller in (
        BoxwiseLabeller("box", _filled),
        BoxwiseLabeller("box-inner", _inner),
        BoxwiseLabeller("ellipse", _ellipse),
        _cutting("grabcut", Settings()),
        _cutting("kgrabcut", Settings(restarts=1), appearance=colour_neighbours),
        _cutting("densecut", *_DENSECUT, smoothing=partial(dense_crf, settings=_DENSECUT[1])),
        _plain("box-crf", BoxCrf()),
        _plain("kmeans-mid", KMeansMid()),
        _plain("kmeans-overlap", KMeansOverlap()),
        _plain("kmeans-overlap-adaptive", KMeansOverlap(adaptive=True, margin=0.2)),
        _plain("mbod", Mbod()),
        _plain("rbd", Rbd()),
    )
}
