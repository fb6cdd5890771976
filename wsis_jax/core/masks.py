"""Masks cropped to their object, so that their cost follows the object's size and not the image's."""

from dataclasses import dataclass

import numpy as np
from jaxtyping import Bool, UInt8

from wsis_jax.core.geometry import Window

IGNORE = 255


def reframed(plane: np.ndarray, source: Window, target: Window, fill: tuple[int, ...] = ()) -> np.ndarray:
    """What a plane over one window has under another, with zeros or a `fill` colour elsewhere."""
    result, shared = np.zeros((target.height, target.width, *plane.shape[2:]), plane.dtype), source.intersect(target)
    if fill:
        result[:] = np.tile(fill, (target.width, 1))
    if shared.area:
        result[shared.relative_to(target).slices] = plane[shared.relative_to(source).slices]
    return result


@dataclass(frozen=True, eq=False)
class Mask:
    """A crop whose top left pixel is (x0, y0) of the image. Pixels are 0, 1 or IGNORE; outside the crop they are 0."""

    pixels: UInt8[np.ndarray, "h w"]
    x0: int = 0
    y0: int = 0

    def __post_init__(self) -> None:
        if self.pixels.ndim != 2 or self.pixels.dtype != np.uint8:
            raise ValueError(f"mask pixels must be 2-D uint8, not {self.pixels.dtype}{self.pixels.shape}")

    @classmethod
    def empty(cls) -> "Mask":
        return cls(np.zeros((0, 0), np.uint8))

    @classmethod
    def tight(cls, pixels: np.ndarray, x0: int = 0, y0: int = 0) -> "Mask":
        """A copy of the smallest crop that holds all the non-zero values of a bool or uint8 array."""
        rows, columns = np.flatnonzero(pixels.any(axis=1)), np.flatnonzero(pixels.any(axis=0))
        if not rows.size:
            return cls.empty()
        crop = pixels[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
        return cls(np.array(crop, np.uint8, order="C"), x0 + int(columns[0]), y0 + int(rows[0]))

    @property
    def window(self) -> Window:
        return Window(self.x0, self.y0, self.x0 + self.pixels.shape[1], self.y0 + self.pixels.shape[0])

    @property
    def foreground(self) -> Bool[np.ndarray, "h w"]:
        return self.pixels == 1

    @property
    def area(self) -> int:
        return int(np.count_nonzero(self.foreground))

    def ignored(self) -> "Mask | None":
        """The region that is ignored, if there is one."""
        return Mask.tight(self.pixels == IGNORE, self.x0, self.y0) if self.pixels.max(initial=0) == IGNORE else None

    def with_ignored(self, region: "Mask") -> "Mask":
        if not (windows := [mask.window for mask in (self, region) if mask.window.area]):
            return self
        window = Window.around(windows)
        return Mask(np.where(region.crop(window), np.uint8(IGNORE), self.crop(window)), window.x0, window.y0)

    def crop(self, window: Window) -> UInt8[np.ndarray, "height width"]:
        """The pixels under any window of the image."""
        return reframed(self.pixels, self.window, window)

    def dense(self, height: int, width: int) -> Bool[np.ndarray, "height width"]:
        """The foreground at the size of the whole image."""
        return self.crop(Window(0, 0, width, height)) == 1
