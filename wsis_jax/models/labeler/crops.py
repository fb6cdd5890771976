"""What the labeler sees of one box: a square view around it, and the boxes that lie in that view."""

import numpy as np
from jaxtyping import Float, Int

from wsis_jax.core.geometry import Box, Boxes, box_area, pixel_window, widen
from wsis_jax.core.views import CONTEXT, Size, View

BOXES = 16  # in an example, the object's own first


def crop_view(box: Box, image: Size, side: int, margin: float | np.ndarray, flip: bool = False) -> View:
    """The box and a `margin` of its sides, stretched to a square so that a thin object fills as many cells as any."""
    return View(pixel_window(widen(box, margin, CONTEXT), *image), (side, side), (side, side), flip)


def boxes_in_view(view: View, boxes: Boxes, own: int) -> tuple[Float[np.ndarray, "16 4"], Int[np.ndarray, " n"]]:
    """The boxes that cover most of the view, in shares of its side and padded with zeros, and their indices."""
    placed = view.to_canvas(boxes) / view.size[0]
    covered = box_area(placed.clip(0, 1))
    covered[own] = np.inf
    shown = np.flatnonzero(covered)
    shown = shown[np.argsort(-covered[shown], kind="stable")[:BOXES]]
    return np.pad(placed[shown], ((0, BOXES - len(shown)), (0, 0))).astype(np.float32), shown
