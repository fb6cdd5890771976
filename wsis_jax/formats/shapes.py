"""Polygons, RLE and other drawn shapes as masks and boxes."""

import math
from collections.abc import Sequence
from functools import partial

import numpy as np
from jaxtyping import Float
from pycocotools import mask as coco_mask

from wsis_jax.core import rle
from wsis_jax.core.geometry import Window
from wsis_jax.core.masks import Mask
from wsis_jax.formats.source import NO_BOX, Draw, RawObject

Points = Float[np.ndarray, "n 2"]


def to_points(values: Sequence | np.ndarray) -> Points:
    points = np.asarray(values, float)
    if points.size % 2:
        raise ValueError(f"a polygon has {points.size} coordinates, which is not a number of points")
    return points.reshape(-1, 2)


def bounds(points: Points) -> Sequence[float]:
    x, y = points.T.tolist()  # NumPy's own take ten times as long for a few points
    return NO_BOX if not x or math.isnan(sum(x) + sum(y)) else (min(x), min(y), max(x), max(y))


def draw_polygons(polygons: Sequence[Sequence | np.ndarray], width: int, height: int) -> Mask:
    """The union of some polygons, pixel for pixel as the COCO API draws it."""
    reach = 4 * max(width, height)  # the API's memory follows the perimeter, so a wild vertex is pulled in
    rings = [to_points(polygon) for polygon in polygons]
    flat = [ring.clip(-reach, reach).ravel().tolist() for ring in rings if len(ring) > 2 and np.isfinite(ring).all()]
    if not flat:
        return Mask.empty()
    return draw_rle(coco_mask.merge(coco_mask.frPyObjects(flat, height, width)), width, height)


def polygon_object(label: str, points: Points) -> RawObject:
    return RawObject(label, bounds(points), partial(draw_polygons, [points]))


def draw_rle(runs: rle.Rle, width: int, height: int) -> Mask:
    if [int(side) for side in runs["size"]] != [height, width]:
        raise ValueError(f"a mask is {runs['size'][1]} x {runs['size'][0]}, but its image is {width} x {height}")
    counts = runs["counts"]
    return rle.decode({"size": [height, width], "counts": counts.decode() if isinstance(counts, bytes) else counts})


def inside_image(mask: Mask, width: int, height: int) -> Mask:
    x0, y0, x1, y1 = mask.window
    if min(x0, y0, width - x1, height - y1) >= 0:
        return mask
    window = mask.window.intersect(Window(0, 0, width, height))
    return Mask.tight(mask.crop(window), window.x0, window.y0)


def ellipse(centre: Sequence[float], radii: Sequence[float]) -> Points:
    angles = np.linspace(0, 2 * np.pi, 128, endpoint=False)
    return np.stack([np.cos(angles), np.sin(angles)], axis=1) * radii + centre


def rotate(points: Points, degrees: float) -> Points:
    """Turn a symmetric shape clockwise about its centre."""
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    return (points - points.mean(axis=0)) @ np.array([[cos, sin], [-sin, cos]]) + points.mean(axis=0)


def join_groups(shapes: Sequence[tuple[object, RawObject]]) -> list[RawObject]:
    """One object for the shapes of one group and class. A shape whose group is None stands alone."""
    if all(group is None for group, _ in shapes):
        return [shape for _, shape in shapes]
    groups: dict[object, list[RawObject]] = {}
    for index, (group, shape) in enumerate(shapes):
        groups.setdefault(index if group is None else (group, shape.label), []).append(shape)
    return [joined for group in groups.values() for joined in _join(group)]


def _join(group: list[RawObject]) -> list[RawObject]:
    boxes = [shape for shape in group if shape.draw is None]
    draws = [shape.draw for shape in group if shape.draw is not None]
    if len(group) == 1 or len(boxes) > 1:  # several boxes are several objects that someone grouped
        return group
    box = boxes[0].box if boxes else bounds(to_points([shape.box for shape in group]))
    return [(boxes or group)[0]._replace(box=box, draw=partial(_draw_union, draws))]


def _draw_union(draws: Sequence[Draw], width: int, height: int) -> Mask:
    masks = [mask for draw in draws if (mask := draw(width, height)).window.area]
    if not masks:
        return Mask.empty()
    window = Window.around(mask.window for mask in masks)
    pixels = np.zeros((window.height, window.width), np.uint8)
    for mask in masks:
        pixels[mask.window.relative_to(window).slices] |= mask.pixels
    return Mask(pixels, window.x0, window.y0)
