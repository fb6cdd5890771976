"""COCO's run-length form of a mask, to and from crops, without an array the size of the image."""

import functools
from typing import Any, TypedDict

import numpy as np
from pycocotools import mask as coco_mask

from wsis_jax.core.masks import Mask


class Rle(TypedDict):
    size: list[int]  # height, width
    counts: str | list[int]  # compressed, or plain run lengths


def encode(mask: Mask, height: int, width: int) -> Rle:
    """The foreground as compressed RLE. The mask must lie inside the image."""
    runs = _loops().measure(np.require(mask.pixels, requirements=("C", "W")), mask.x0, mask.y0, height, width)
    packed = coco_mask.frPyObjects({"size": [height, width], "counts": runs.tolist()}, height, width)
    return {"size": [height, width], "counts": packed["counts"].decode()}


def decode(rle: Rle) -> Mask:
    """A tight crop from either RLE form. Raises ValueError if the runs do not fill the image."""
    (height, width), counts = rle["size"], rle["counts"]
    runs = _loops().unpack(counts.encode()) if isinstance(counts, str) else np.array(counts, np.int64).ravel()
    pixels, x0, y0 = _loops().paint(runs, height, width)
    if x0 < 0:
        raise ValueError(f"the run lengths are malformed, or do not fill {width} x {height} pixels")
    return Mask(pixels, x0, y0)


@functools.cache
def _loops() -> Any:
    from wsis_jax.core import run_lengths  # Numba is slow to load, and boxes alone need none of it

    return run_lengths
