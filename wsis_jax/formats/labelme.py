"""LabelMe: one JSON file for each image."""

import base64
import io
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np
from PIL import Image

from wsis_jax.core.cache import cache_dir, content_key
from wsis_jax.core.dataset import Problem
from wsis_jax.core.files import write_atomically
from wsis_jax.core.masks import Mask
from wsis_jax.formats.locate import ImageFinder, folders_near, relative_name
from wsis_jax.formats.shapes import bounds, ellipse, inside_image, join_groups, polygon_object, to_points
from wsis_jax.formats.source import Part, RawImage, RawObject, Request, Source
from wsis_jax.formats.text import blaming, files_in, read_json, to_name, to_size

_WITHOUT_AREA = ("point", "points", "line", "linestrip")


def open_source(part: Part, request: Request) -> Source:
    folder = part.path if part.path.is_dir() else part.path.parent
    files = (
        [file for file in files_in(folder, ".json") if file not in part.others] if part.path.is_dir() else [part.path]
    )
    finder = ImageFinder(folders_near(folder, part.split), request.images, part.split)
    return Source([partial(_image, file, finder) for file in files])


def _image(file: Path, finder: ImageFinder) -> RawImage:
    data = read_json(file)
    with blaming(file):
        shapes = [shape for shape in data["shapes"] if shape.get("shape_type") not in _WITHOUT_AREA]
        objects = join_groups([(shape.get("group_id"), _object(shape)) for shape in shapes])
        stated = data.get("imagePath") or f"{file.stem}.jpg"
        # Files get renamed in pairs, and imagePath does not follow.
        path = finder.find(file.stem + PurePosixPath(stated).suffix, stated) or _embedded(data, stated)
        path, size = path or finder.locate(stated), to_size(data.get("imageWidth"), data.get("imageHeight"))
    problem = Problem(str(file), "shape without an area", "a point or a line is left out")
    return RawImage(file, path.name, path, size, objects, problems=[problem] * (len(data["shapes"]) - len(shapes)))


def _embedded(data: dict[str, Any], name: str) -> Path | None:
    """The copy of the image that LabelMe keeps in the JSON, as a file in the cache."""
    if not data.get("imageData"):
        return None
    path = cache_dir("datasets") / "labelme" / content_key(data["imageData"]) / PurePosixPath(relative_name(name)).name
    if not path.exists():
        write_atomically(path, base64.b64decode(data["imageData"]))
    return path


def _object(shape: dict[str, Any]) -> RawObject:
    label, kind = to_name(shape["label"]).strip(), shape.get("shape_type") or "polygon"
    points = to_points(shape["points"])
    if kind == "rectangle":
        return RawObject(label, bounds(points))
    if kind == "circle":
        return polygon_object(label, ellipse(points[0], [np.hypot(*(points[1] - points[0]))] * 2))
    if kind == "mask":  # its corners are the first and the last pixel
        x0, y0, x1, y1 = map(int, bounds(points))
        return RawObject(label, (x0, y0, x1 + 1, y1 + 1), partial(_draw_mask, shape["mask"], x0, y0))
    return polygon_object(label, points)


def _draw_mask(encoded: str, x0: int, y0: int, width: int, height: int) -> Mask:
    try:
        pixels = np.asarray(Image.open(io.BytesIO(base64.b64decode(encoded))).convert("L")) > 0
    except OSError:
        raise ValueError("a mask is not a PNG") from None
    return inside_image(Mask.tight(pixels, x0, y0), width, height)
