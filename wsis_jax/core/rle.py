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
    framed = np.zeros((rows + 2, columns), bool)
    np.equal(mask.pixels, 1, out=framed[1:-1])
    # Edges are far fewer than pixels, so sorting them into columns beats turning the mask.
    y, x = np.divmod((framed[1:] != framed[:-1]).ravel().nonzero()[0], max(columns, 1))
    edges = np.sort(x * height + y) + (mask.x0 * height + mask.y0)
    if rows == height:  # a run that leaves the foot of one column and enters the head of the next has no edge there
        edges, times = np.unique(edges, return_counts=True)
        edges = edges[times == 1]
    runs = _spans(edges[edges < height * width], height * width)
    packed = coco_mask.frPyObjects({"size": [height, width], "counts": runs.tolist()}, height, width)
    return {"size": [height, width], "counts": packed["counts"].decode()}


def decode(rle: Rle) -> Mask:
    """A tight crop from either RLE form. Raises ValueError if the runs do not fill the image."""
    height, width = rle["size"]
    counts = rle["counts"]
    runs = _unpack(counts) if isinstance(counts, str) else np.asarray(counts, np.int64)
    edges = runs.cumsum()
    if not runs.size or runs.min() < 0 or edges[-1] != height * width:
        raise ValueError(f"the run lengths do not fill {width} x {height} pixels")
    ends = edges[: len(runs) // 2 * 2].reshape(-1, 2)[runs[1::2] > 0] - (0, 1)  # each run's first and last pixel
    if not ends.size:
        return Mask.empty()
    x, y = np.divmod(ends, height)
    top, bottom = (0, height) if (x[:, 0] != x[:, 1]).any() else (int(y.min()), int(y.max()) + 1)
    left, rows, columns = int(x[0, 0]), bottom - top, int(x[-1, 1] - x[0, 0]) + 1
    spans = _spans(((x - left) * rows + y + (-top, 1 - top)).ravel(), rows * columns)
    values = np.zeros(len(spans), np.uint8)
    values[1::2] = 1
    return Mask(values.repeat(spans).reshape(columns, rows).T.copy(), left, top)


def _spans(edges: np.ndarray, total: int) -> np.ndarray:
    spans = np.concatenate([edges, [total]])
    spans[1:] -= edges
    return spans


def _unpack(text: str) -> np.ndarray:
    """Run lengths from the compressed string, which pycocotools only turns into a whole image.

    A number is five bits a character, low bits first; bit 5 says that more follow, and bit 4 of the last is the
    sign. From the fourth on, each is stored as its difference from the run two before it.
    """
    codes = np.frombuffer(text.encode("ascii"), np.uint8) - np.uint8(48)
    if not codes.size or codes.max() > 63 or codes[-1] & 32:
        raise ValueError("the compressed run lengths are malformed")
    ends = (codes < 32).nonzero()[0]
    digits = _spans(ends[:-1] + 1, len(codes))
    starts, values = ends + 1 - digits, (codes & 31).astype(np.int64)
    values[ends] = (values[ends] ^ 16) - 16
    runs = np.add.reduceat(values << 5 * (np.arange(codes.size) - starts.repeat(digits)), starts)
    runs[1::2], runs[2::2] = runs[1::2].cumsum(), runs[2::2].cumsum()
    return runs
