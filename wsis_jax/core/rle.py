"""COCO's run-length form of a mask, to and from crops, without an array the size of the image."""

import functools
from collections.abc import Sequence
from typing import Any, TypedDict

import numpy as np
from jaxtyping import Float, Int, UInt8

from wsis_jax.core.geometry import Boxes, Window
from wsis_jax.core.masks import Mask

Runs = Int[np.ndarray, " runs"]  # down the image's columns, starting with background


class Rle(TypedDict):
    size: list[int]  # height, width
    counts: str | list[int]  # compressed, or plain run lengths


class RunMask(Mask):
    """A mask that was read from RLE. Scoring and most writing need only its runs, so its pixels wait for a use."""

    text: str | None
    runs: Runs
    image: tuple[int, int]  # height, width
    _window: Window
    _area: int
    _pixels: np.ndarray | None

    def __init__(self, counts: str | Sequence[int], height: int, width: int) -> None:
        """Raises ValueError if the runs do not fill the image."""
        if isinstance(counts, str):
            text, runs = counts, _loops().unpack(np.frombuffer(counts.encode(), np.uint8))
        else:
            text, runs = None, np.array(counts, np.int64).ravel()
        x0, y0, x1, y1, area = _loops().survey(runs, height, width)
        if area < 0:
            raise ValueError(f"the run lengths are malformed, or do not fill {width} x {height} pixels")
        known = {"_window": Window(x0, y0, x1, y1), "_area": area, "_pixels": None}
        vars(self).update(known, x0=x0, y0=y0, text=text, runs=runs, image=(height, width))

    @property
    def pixels(self) -> UInt8[np.ndarray, "h w"]:  # type: ignore[override]
        if (pixels := self._pixels) is None:
            pixels = vars(self)["_pixels"] = _loops().paint(self.runs, self.image[0], *self._window)
        return pixels

    @property
    def window(self) -> Window:
        return self._window

    @property
    def area(self) -> int:
        return self._area

    def ignored(self) -> None:
        return None


def run_lengths(mask: Mask, height: int, width: int) -> Runs:
    """Of the foreground. The mask must lie inside the image."""
    if isinstance(mask, RunMask) and mask.image == (height, width):
        return mask.runs
    return _loops().measure(np.require(mask.pixels, requirements=("C", "W")), mask.x0, mask.y0, height, width)


def from_grids(grids: Float[np.ndarray, "n h w"], frames: Boxes, level: float, height: int, width: int) -> list[Mask]:
    """For grids whose cells fill frames in an image, the pixels where the bilinear value is at `level` or above."""
    arrays = np.array(grids, np.float32, order="C"), np.array(frames, float, order="C")
    return [RunMask(runs, height, width) for runs in _loops().trace(*arrays, float(level), height, width)]


def encode(mask: Mask, height: int, width: int) -> Rle:
    """The foreground as compressed RLE."""
    return {"size": [height, width], "counts": _text(mask, height, width)}


def decode(rle: Rle) -> Mask:
    """A tight crop from either RLE form."""
    return RunMask(rle["counts"], *rle["size"])


def pack(mask: Mask | None, height: int, width: int) -> str:
    """A mask with its ignore region as one line of ASCII, which is how the masks of a whole dataset are kept."""
    return " ".join(_text(part, height, width) for part in (mask, mask and mask.ignored()) if part)


def unpack(line: str, height: int, width: int) -> Mask | None:
    masks: list[Mask] = [RunMask(text, height, width) for text in line.split()]
    return functools.reduce(Mask.with_ignored, masks) if masks else None


def _text(mask: Mask, height: int, width: int) -> str:
    if isinstance(mask, RunMask) and mask.image == (height, width) and mask.text:
        return mask.text
    return _loops().pack(run_lengths(mask, height, width)).tobytes().decode()


@functools.cache
def _loops() -> Any:
    from wsis_jax.core import run_lengths  # Numba is slow to load, and boxes alone need none of it

    return run_lengths
