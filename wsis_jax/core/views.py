"""How an image is cut, scaled, mirrored and padded before a network sees it, and the way back."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from wsis_jax.core.dataset import Sample
from wsis_jax.core.geometry import Boxes, Window
from wsis_jax.core.images import Rgb
from wsis_jax.core.masks import reframed
from wsis_jax.core.resize import resize

PADDING = (124, 116, 104)  # ImageNet's mean, which backbones turn into zeros
CONTEXT = 4  # pixels beyond the margin of a box's view, which give a tiny object some surroundings
_GROUND = np.array(PADDING, np.uint8)
Size = tuple[int, int]  # width, height


@dataclass(frozen=True)
class View:
    """`window` of the image, resized to `size`, mirrored if `flip`, in the top left corner of `canvas`."""

    window: Window  # what lies outside the image is padding
    size: Size
    canvas: Size
    flip: bool = False

    @classmethod
    def whole(cls, image: Size, canvases: Sequence[Sequence[int]], short_side: int, long_side: int) -> "View":
        """A whole image, as near to `short_side` as `long_side` and a canvas allow, on the least canvas that does."""
        width, height = image
        wanted = min(short_side / min(image), long_side / max(image))
        scales = {(w, h): min(wanted, w / width, h / height) for w, h in canvases}
        canvas = max(scales, key=lambda size: (scales[size], -size[0] * size[1]))
        size = (max(1, round(width * scales[canvas])), max(1, round(height * scales[canvas])))
        return cls(Window(0, 0, width, height), size, canvas)

    @classmethod
    def stretched(cls, image: Size, canvases: Sequence[Sequence[int]]) -> "View":
        """A whole image that fills the canvas nearest to its own shape."""
        width, height = min(canvases, key=lambda size: abs(np.log(size[0] * image[1] / (size[1] * image[0]))))
        return cls(Window(0, 0, *image), (width, height), (width, height))

    def zoomed(self, factor: float, place: np.ndarray) -> "View":
        """Smaller on its canvas, or a part of its window at the same size. `place` is from 0 to 1 along each axis."""
        if factor <= 1:
            return replace(self, size=(max(1, round(self.size[0] * factor)), max(1, round(self.size[1] * factor))))
        return self._part(1 / factor, place)

    def cropped(self, place: np.ndarray) -> "View":
        """The part of a view that is larger than its canvas, at the same scale. `place` is as for `zoomed`."""
        size = np.minimum(self.size, self.canvas)
        return replace(self._part(size / self.size, place), size=tuple(size.tolist()))

    def _part(self, shares: np.ndarray | float, place: np.ndarray) -> "View":
        whole = np.array((self.window.width, self.window.height))
        sides = np.ceil(whole * shares).astype(int)
        corner = self.window[:2] + np.rint((whole - sides) * place).astype(int)
        return replace(self, window=Window(*corner.tolist(), *(corner + sides).tolist()))

    def mirrored(self) -> "View":
        return replace(self, flip=not self.flip)

    @property
    def scale(self) -> float:
        """The share of the image's resolution that it needs."""
        return max(self.size[0] / self.window.width, self.size[1] / self.window.height)

    def pixels(self, image: Rgb, whole: Size | None = None) -> Rgb:
        """`whole` is the image's true size, if it was read at a smaller scale."""
        window = self.window
        if whole and whole != image.shape[1::-1]:
            edges = np.multiply(window, image.shape[1::-1] * 2) / (whole * 2)
            window = Window(*np.rint(edges).astype(int).tolist())
        (width, height), part = self.size, _cut(image, window)
        canvas = np.empty((self.canvas[1], self.canvas[0], 3), np.uint8)
        canvas[height:], canvas[:, width:] = (
            np.tile(_GROUND, (n, 1)) for n in (self.canvas[0], self.canvas[0] - width)
        )
        resize(cv2.flip(part, 1) if self.flip else part, width, height, out=canvas[:height, :width])
        return canvas

    def to_canvas(self, boxes: Boxes) -> Boxes:
        return self._mirrored((boxes - np.tile(self.window[:2], 2)) * self._scale)

    def to_image(self, boxes: Boxes) -> Boxes:
        return self._mirrored(boxes) / self._scale + np.tile(self.window[:2], 2)

    @property
    def _scale(self) -> np.ndarray:
        return np.tile((self.size[0] / self.window.width, self.size[1] / self.window.height), 2)

    def _mirrored(self, boxes: Boxes) -> Boxes:
        return mirror_boxes(boxes, self.size[0]) if self.flip else boxes


def _cut(image: Rgb, window: Window) -> Rgb:
    whole = Window(0, 0, image.shape[1], image.shape[0])
    return image[window.slices] if window.intersect(whole) == window else reframed(image, whole, window, PADDING)


def mirror_boxes(boxes: Boxes, width: float) -> Boxes:
    return boxes[..., [2, 1, 0, 3]] * (-1, 1, -1, 1) + (width, 0, width, 0)


def read_views(sample: Sample, views: Sequence[View]) -> list[Rgb]:
    """The views' pixels. Each depends on its own view alone, so the image is read once for each scale."""
    scales = [min(1, 2.0 ** np.ceil(np.log2(view.scale))) for view in views]
    images = {scale: sample.read_image(scale) for scale in set(scales)}
    return [v.pixels(images[scale], (sample.width, sample.height)) for v, scale in zip(views, scales, strict=True)]
