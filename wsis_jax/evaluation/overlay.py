"""Objects drawn on their image."""

import colorsys
import unicodedata
from collections.abc import Sequence

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from wsis_jax.core.dataset import Sample
from wsis_jax.core.geometry import pixel_window
from wsis_jax.core.images import Rgb
from wsis_jax.core.instances import Instances
from wsis_jax.core.masks import Mask

Colour = tuple[int, ...]

_OPACITY = 0.45
_GOLDEN_TURN = 0.381966  # of the colour wheel: neighbours in the list are far apart, however many there are


def draw_overlay(image: Rgb, instances: Instances, class_names: Sequence[str]) -> Rgb:
    """A copy of the image with each object's mask, box, class and score, in a colour of its own.

    With no class names, nothing is written on it.
    """
    canvas = np.array(image, order="C")
    line = max(1, round(max(image.shape[:2]) / 500))
    masks = [(mask, index) for index, mask in enumerate(instances.masks or ()) if mask and mask.area]
    for mask, index in sorted(masks, key=lambda entry: -entry[0].area):
        _tint(canvas, mask, _colour(index), line)
    picture = Image.fromarray(canvas)
    _draw_boxes(picture, instances, class_names, line)
    return np.array(picture)


def draw_sample(sample: Sample, class_names: Sequence[str], min_confidence: float = 0.5) -> Rgb:
    """An image with all its labels, or with those of its detections that are worth looking at."""
    instances = sample.read_instances()
    if instances.confidence is not None:
        instances = instances[instances.confidence >= min_confidence]
    return draw_overlay(sample.read_image(), instances, class_names)


def _colour(index: int) -> Colour:
    return tuple(round(255 * part) for part in colorsys.hsv_to_rgb((0.52 + index * _GOLDEN_TURN) % 1, 0.7, 1.0))


def _tint(canvas: Rgb, mask: Mask, colour: Colour, line: int) -> None:
    crop, inside = canvas[mask.window.slices], mask.foreground
    crop[inside] = crop[inside] * (1 - _OPACITY) + np.multiply(colour, _OPACITY)
    core = cv2.erode(inside.view(np.uint8), None, iterations=line, borderValue=0)
    crop[inside & (core == 0)] = colour


def _draw_boxes(picture: Image.Image, instances: Instances, class_names: Sequence[str], line: int) -> None:
    pen = ImageDraw.Draw(picture, "RGB")
    pen.font = ImageFont.load_default(max(11, max(picture.size) // 55))
    usable = np.flatnonzero(instances.usable).tolist()
    boxes = [(index, pixel_window(instances.xyxy[index], *picture.size)) for index in usable]
    for index, box in boxes:
        pen.rectangle((box.x0, box.y0, box.x1 - 1, box.y1 - 1), outline=_colour(index), width=line)
    for index, box in boxes if class_names else ():
        caption = _caption(instances, index, class_names)
        *_, width, height = pen.textbbox((0, 0), caption)
        x, y = max(0, min(box.x0, picture.width - width - 6)), max(0, box.y0 - height - 3)
        pen.rectangle((x, y, x + width + 5, y + height + 2), fill=_colour(index))
        pen.text((x + 3, y), caption, fill="black")


def _caption(instances: Instances, index: int, class_names: Sequence[str]) -> str:
    # Pillow's own font has only ASCII: accents are dropped, and a name in another script gives way to its number.
    class_id = instances.class_id[index]
    name = " ".join(unicodedata.normalize("NFKD", class_names[class_id]).encode("ascii", "ignore").decode().split())
    return (name or f"class {class_id}") + (f" {instances.score[index]:.2f}" if instances.is_scored else "")
