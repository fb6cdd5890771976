"""A box and its surroundings at a working resolution, so that the cost of a mask does not depend on its size."""

from dataclasses import dataclass

import cv2
import numpy as np
from jaxtyping import Float, UInt8

from wsis_jax.core.geometry import Window
from wsis_jax.core.images import Rgb
from wsis_jax.core.resize import resize, sample_grid

Plane = Float[np.ndarray, "h w"]


@dataclass(frozen=True, eq=False)
class Crop:
    source: Window  # in the image
    box: Window  # in the crop
    rgb: Rgb
    lab: UInt8[np.ndarray, "h w 3"]  # as OpenCV scales it: L from 0 to 255, and 128 added to a and b

    @classmethod
    def around(cls, image: Rgb, box: Window, side: int, margin: float) -> "Crop":
        """The box at no more than `side` squared pixels, in a ring `margin` times its mean side wide."""
        scale = min(1, side / box.area**0.5)
        width, height = max(1, round(box.width * scale)), max(1, round(box.height * scale))
        ring = max(2, round(margin * (width * height) ** 0.5))
        x0, x1, left, right = _span(box.x0, box.x1, image.shape[1], width, ring)
        y0, y1, top, bottom = _span(box.y0, box.y1, image.shape[0], height, ring)
        pixels = resize(image[y0:y1, x0:x1], left + width + right, top + height + bottom)
        inner = Window(left, top, left + width, top + height)
        return cls(Window(x0, y0, x1, y1), inner, pixels, cv2.cvtColor(pixels, cv2.COLOR_RGB2Lab))

    @property
    def shape(self) -> tuple[int, int]:
        return self.lab.shape[0], self.lab.shape[1]

    @property
    def side(self) -> float:
        """The geometric mean of the box's sides, in the crop's pixels."""
        return self.box.area**0.5

    def centres(self) -> tuple[Float[np.ndarray, " w"], Float[np.ndarray, " h"]]:
        """The image's x at the middle of each column, and its y at the middle of each row."""
        (height, width), source = self.shape, self.source
        columns, rows = np.arange(0.5, width, dtype=np.float32), np.arange(0.5, height, dtype=np.float32)
        return source.x0 + columns * (source.width / width), source.y0 + rows * (source.height / height)

    def take(self, plane: Plane, extent: Window) -> Plane:
        """The same view of a map that covers `extent` of the image, such as its boundaries."""
        scale = np.tile((self.shape[1] / self.source.width, self.shape[0] / self.source.height), 2)
        placed = np.array(extent.relative_to(self.source)) * scale
        sides = np.rint(placed[2:] - placed[:2]).astype(int).clip(1, plane.shape[::-1])
        return sample_grid(resize(plane, *sides.tolist()), placed, Window(0, 0, self.shape[1], self.shape[0]))

    def over_box(self, plane: Plane, box: Window) -> Plane:
        """The box's part of a map of the crop, at the size that `box` has in the image."""
        return resize(np.asarray(plane[self.box.slices], np.float32), box.width, box.height)


def _span(start: int, stop: int, limit: int, cells: int, ring: int) -> tuple[int, int, int, int]:
    """Along one axis: the crop's ends in the image, and how many cells of the ring fit before and after the box."""
    step = (stop - start) / cells
    before, after = min(ring, int(start / step)), min(ring, int((limit - stop) / step))
    return start - round(before * step), stop + round(after * step), before, after
