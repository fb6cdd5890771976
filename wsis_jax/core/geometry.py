"""Boxes in NumPy. A box is continuous xyxy: pixel (x, y) covers [x, x + 1] by [y, y + 1], so there is no "+1"."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from jaxtyping import Float

Boxes = Float[np.ndarray, "n 4"]
Box = Float[np.ndarray, "4"]


class Window(NamedTuple):
    """A rectangle of whole pixels, with the right and bottom edges excluded."""

    x0: int
    y0: int
    x1: int
    y1: int

    @classmethod
    def around(cls, windows: Iterable["Window"]) -> "Window":
        x0, y0, x1, y1 = zip(*windows, strict=True)
        return cls(min(x0), min(y0), max(x1), max(y1))

    @property
    def width(self) -> int:
        return self.x1 - self.x0

    @property
    def height(self) -> int:
        return self.y1 - self.y0

    @property
    def area(self) -> int:
        return self.width * self.height

    @property
    def slices(self) -> tuple[slice, slice]:
        """The rows and columns that it takes from a whole image."""
        return slice(self.y0, self.y1), slice(self.x0, self.x1)

    def squared_offsets(self) -> list[np.ndarray]:
        """For each column, and for each row: 0 at the middle, and 1 at the edges."""
        return [(np.arange(0.5, size, dtype=np.float32) * 2 / size - 1) ** 2 for size in (self.width, self.height)]

    def relative_to(self, outer: "Window") -> "Window":
        return Window(self.x0 - outer.x0, self.y0 - outer.y0, self.x1 - outer.x0, self.y1 - outer.y0)

    def intersect(self, other: "Window") -> "Window":
        """The shared pixels; its area is 0 if there are none."""
        x0, y0 = max(self.x0, other.x0), max(self.y0, other.y0)
        return Window(x0, y0, max(x0, min(self.x1, other.x1)), max(y0, min(self.y1, other.y1)))


def pixel_window(box: Box, width: int, height: int) -> Window:
    """The pixels of an image whose centres lie in a box, and always at least one."""
    x0, y0, x1, y1 = (int(edge) for edge in np.floor(np.asarray(box) + 0.5))
    x0, y0 = min(max(x0, 0), width - 1), min(max(y0, 0), height - 1)
    return Window(x0, y0, min(max(x1, x0 + 1), width), min(max(y1, y0 + 1), height))


def widen(boxes: Boxes, share: float | np.ndarray, pixels: float = 0) -> Boxes:
    """Move each edge outwards by a share of the side that it crosses, and by some pixels more."""
    return boxes + (np.tile(boxes[..., 2:] - boxes[..., :2], 2) * share + pixels) * (-1, -1, 1, 1)


def xyxy_to_xywh(boxes: Boxes) -> Boxes:
    return np.concatenate([boxes[..., :2], boxes[..., 2:] - boxes[..., :2]], axis=-1)


def box_area(boxes: Boxes) -> Float[np.ndarray, " n"]:
    return (boxes[..., 2] - boxes[..., 0]) * (boxes[..., 3] - boxes[..., 1])


def box_intersection(first: Boxes, second: Float[np.ndarray, "m 4"]) -> Float[np.ndarray, "n m"]:
    sides = np.minimum(first[:, None, 2:], second[:, 2:]) - np.maximum(first[:, None, :2], second[:, :2])
    return sides.clip(0).prod(axis=-1)


def box_iou(first: Boxes, second: Float[np.ndarray, "m 4"]) -> Float[np.ndarray, "n m"]:
    shared = box_intersection(first, second)
    return shared / np.maximum(box_area(first)[:, None] + box_area(second) - shared, 1e-12)


def clean_boxes(boxes: Boxes, width: int | np.ndarray, height: int | np.ndarray) -> Boxes:
    """Order the corners, clip to the image, and widen a line or a point to one pixel.

    A box that is not finite, or lies wholly outside the image, becomes all zeros.
    """
    size = np.array([width, height], float).T  # one size for all the boxes, or one for each
    corners = np.asarray(boxes, float).reshape(-1, 2, 2)
    low, high = np.minimum(corners[:, 0], corners[:, 1]), np.maximum(corners[:, 0], corners[:, 1])
    inside = ((low < size) & (high > 0)) | ((low == high) & (low >= 0) & (low <= size))
    usable = inside.all(axis=1) & np.isfinite(corners).all(axis=(1, 2))
    low, high = low.clip(0, size), high.clip(0, size)
    flat = low == high
    low = np.where(flat, np.minimum(low, size - 1), low)
    high = np.where(flat, np.minimum(low + 1, size), high)
    return np.where(usable[:, None], np.concatenate([low, high], axis=1), 0.0)
