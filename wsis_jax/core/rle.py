"""COCO's run-length form of a mask, to and from crops, without an array the size of the image."""

from typing import TypedDict

import numpy as np
from pycocotools import mask as coco_mask

from wsis_jax.core.masks import Mask


class Rle(TypedDict):
    size: list[int]  # height, width
    counts: str | list[int]  # compressed, or plain run lengths


def encode(mask: Mask, height: int, width: int) -> Rle:
    """The foreground as compressed RLE. The mask must lie inside the image."""
    rows, columns = mask.pixels.shape
    framed = np.zeros((columns, rows + 2), bool)
    framed[:, 1:-1] = mask.foreground.T
    x, y = np.divmod(np.flatnonzero(framed[:, 1:] != framed[:, :-1]), rows + 1)
    edges, times = np.unique((x + mask.x0) * height + y + mask.y0, return_counts=True)
    # A run that leaves the foot of one column and enters the head of the next has no edge there.
    edges = edges[(times == 1) & (edges < height * width)]
    runs = np.diff(edges, prepend=0, append=height * width)
    packed = coco_mask.frPyObjects({"size": [height, width], "counts": runs.tolist()}, height, width)
    return {"size": [height, width], "counts": packed["counts"].decode()}


def decode(rle: Rle) -> Mask:
    """A tight crop from either RLE form. Raises ValueError if the runs do not fill the image."""
    height, width = rle["size"]
    counts = rle["counts"]
    runs = _unpack(counts) if isinstance(counts, str) else np.asarray(counts, np.int64)
    if (runs < 0).any() or runs.sum() != height * width:
        raise ValueError(f"the run lengths do not fill {width} x {height} pixels")
    edges = np.cumsum(runs)
    stops, lengths = edges[1::2][runs[1::2] > 0], runs[1::2][runs[1::2] > 0]
    if not stops.size:
        return Mask.empty()
    first, last = int(stops[0] - lengths[0]) // height, int(stops[-1] - 1) // height
    spans = np.diff(edges.clip(first * height, (last + 1) * height), prepend=first * height)
    columns = np.repeat(np.arange(len(runs)) % 2 == 1, spans).reshape(-1, height)
    return Mask.tight(columns.T, x0=first)


def _unpack(text: str) -> np.ndarray:
    """Run lengths from the compressed string, which pycocotools only turns into a whole image.

    A number is five bits a character, low bits first; bit 5 says that more follow, and bit 4 of the last is the
    sign. From the fourth on, each is stored as its difference from the run two before it.
    """
    codes = np.frombuffer(text.encode("ascii"), np.uint8).astype(np.int64) - 48
    if not codes.size or codes.min() < 0 or codes.max() > 63 or codes[-1] & 32:
        raise ValueError("the compressed run lengths are malformed")
    ends = np.flatnonzero(codes & 32 == 0)
    digits = np.diff(ends, prepend=-1)
    starts = ends - digits + 1
    place = np.arange(codes.size) - np.repeat(starts, digits)
    runs = np.add.reduceat((codes & 31) << (5 * place), starts) - ((codes[ends] >> 4 & 1) << (5 * digits))
    runs[1::2], runs[2::2] = np.cumsum(runs[1::2]), np.cumsum(runs[2::2])
    return runs
