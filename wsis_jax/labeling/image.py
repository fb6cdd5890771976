"""Masks for one image in memory."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from jaxtyping import Bool, Float, Int
from numpy.typing import ArrayLike
from PIL import Image

from wsis_jax.core.errors import InputError
from wsis_jax.core.geometry import Boxes, clean_boxes
from wsis_jax.core.images import as_rgb
from wsis_jax.core.instances import Instances
from wsis_jax.labeling.finish import finish
from wsis_jax.labeling.labeller import Prompts
from wsis_jax.labeling.run import claim_boxes
from wsis_jax.labeling.table import make_labeller

_kept_labeller = functools.lru_cache(maxsize=4)(make_labeller)


@dataclass(frozen=True, eq=False)
class Labels:
    """One entry for each box, with the field names of `supervision.Detections`."""

    xyxy: Boxes
    mask: Bool[np.ndarray, "n height width"]
    confidence: Float[np.ndarray, " n"]  # the estimated IoU with the true mask
    class_id: Int[np.ndarray, " n"] | None


def label_image(
    image: np.ndarray | Image.Image,
    xyxy: ArrayLike,
    class_id: ArrayLike | None = None,
    *,
    method: str | None = None,
    weights: str | Path | None = None,
    size: int | None = None,
    voters: Sequence[str] = (),
    agree: int | None = None,
    crf: bool = False,
) -> Labels:
    """A mask for each box of an RGB image. The options are those of `wsis label`; the labeller stays loaded."""
    image, given = as_rgb(image), np.array(xyxy, float)
    if given.size and (given.ndim > 2 or given.shape[-1:] != (4,)):
        raise InputError(f"the boxes must have the shape (n, 4), not {given.shape}")
    height, width = image.shape[:2]
    classes = None if class_id is None else np.asarray(class_id)
    instances = Instances.from_boxes(clean_boxes(given, width, height), classes)
    usable, quality, masks = np.flatnonzero(instances.usable), np.zeros(len(instances)), {}
    if usable.size:
        labeller = _kept_labeller(method, weights=weights, size=size, voters=tuple(voters), agree=agree, crf=crf)
        [claims] = claim_boxes(labeller, [(image, Prompts.of(instances))])
        quality[usable] = [claim.quality for claim in claims]
        masks = dict(zip(usable.tolist(), finish(claims), strict=True))
    dense = replace(instances, masks=tuple(map(masks.get, range(len(instances))))).dense_masks(height, width)
    return Labels(instances.xyxy, dense, quality, classes)
