"""Reading COCO dataset files and results lists."""

import math
import os
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from functools import cache, partial
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Any, cast

from wsis_jax.core.dataset import Category, Dataset, Problem, Sample
from wsis_jax.core.errors import InputError
from wsis_jax.core.rle import Rle
from wsis_jax.formats.coco_ids import category_ids, id_key, image_ids
from wsis_jax.formats.locate import ImageFinder, folders_near, relative_name
from wsis_jax.formats.shapes import bounds, draw_polygons, draw_rle, to_points
from wsis_jax.formats.source import NO_BOX, Draw, Part, RawImage, RawObject, Request, Source, by_split, split_name
from wsis_jax.formats.text import blaming, read_json, to_flag, to_name, to_number, to_size

Json = dict[str, Any]

_IMAGE_FIELDS = ("id", "file_name", "width", "height", "split", "image_folder")


def open_source(part: Part, request: Request) -> Source:
    data = read_json(part.path)
    if not isinstance(data, dict) or not isinstance(data.get("images"), list):
        what = "a results list, which names no images" if isinstance(data, list) else 'JSON without an "images" list'
        raise InputError(f"{part.path}: not a COCO dataset file, but {what}")
    with blaming(part.path):
        return _source(data, part, request)


def is_results_list(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(4096).lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n").startswith(b"[")


def open_results(path: Path, truth: Dataset) -> Source:
    """Results for the images of `truth`, numbered as it would be on export. Those for other images are counted."""
    with blaming(path):
        categories = {id_key(id): item for id, item in zip(category_ids(truth), truth.categories, strict=True)}
        found = _by_image(read_json(path))
    entries = []
    for id, sample in zip(image_ids(truth), truth, strict=True):
        # Ultralytics gives an image's file stem as its id.
        records = found.pop(id_key(id), None) or (found.pop(Path(sample.file_name).stem, []) if not sample.id else [])
        entries.append(partial(_result_image, path, sample, records, categories))
    return Source(entries, categories=categories, problems=_strays(path, found, "result for another image"))


def _source(data: Json, part: Part, request: Request) -> Source:
    categories = _categories(data.get("categories") or [])
    info = dict(data["info"]) if isinstance(data.get("info"), dict) else {}
    finder = _finders(part, request, info.pop("image_folders", []))
    found = _by_image(data.get("annotations") or [])
    _refuse_repeats([id_key(image["id"]) for image in data["images"]], "images")
    entries = [
        (_split(image), partial(_image, part.path, image, found.pop(id_key(image["id"]), []), categories, finder))
        for image in data["images"]
    ]
    extra = {key: value for key, value in data.items() if key not in ("images", "annotations", "categories", "info")}
    problems = _strays(part.path, found, "annotation without an image")
    return Source([entry for _, entry in entries], by_split(entries), categories, sorted, info, extra, problems)


def _refuse_repeats(ids: Sequence[Hashable], what: str) -> None:
    seen = set()
    for id in ids:
        if id in seen:
            raise ValueError(f"two {what} have the id {id!r}")
        seen.add(id)


def _categories(records: list[Json]) -> dict[Hashable, Category]:
    _refuse_repeats([id_key(record["id"]) for record in records], "categories")
    return {
        id_key(record["id"]): Category(to_name(record["name"]), record["id"], _without(record, ("id", "name")))
        for record in records
    }


def _by_image(records: list[Json]) -> dict[Hashable, list[Json]]:
    found = defaultdict[Hashable, list[Json]](list)
    for id, group in groupby(records, itemgetter("image_id")):
        found[id_key(id)] += group
    return dict(found)


def _strays(path: Path, found: Mapping[Hashable, list[Json]], kind: str) -> list[Problem]:
    return [Problem(str(path), kind, f"no image has the id {id!r}") for id, records in found.items() for _ in records]


def _finders(part: Part, request: Request, recorded: list[str]) -> Callable[[int, str | None], ImageFinder]:
    """The finder for the images of one recorded folder and split."""
    named = part.path.stem.removeprefix("instances_")

    @cache
    def finder(folder: int, split: str | None) -> ImageFinder:
        homes = [Path(os.path.normpath(part.path.resolve().parent / name)) for name in recorded[folder : folder + 1]]
        near = folders_near(part.path.parent, named, split or part.split)
        return ImageFinder([*homes, *near], request.images, split or part.split)

    return finder


def _split(image: Json) -> str | None:
    return split_name(image["split"]) if isinstance(image.get("split"), str) and image["split"] else None


def _image(
    path: Path,
    image: Json,
    records: list[Json],
    categories: Mapping[Hashable, Category],
    finder: Callable[[int, str | None], ImageFinder],
) -> RawImage:
    with blaming(f"{path}: image {image['id']!r}"):
        name, split = image.get("file_name") or image.get("coco_url") or image["file_name"], _split(image)
        objects = [_object(record, categories) for record in records]
        size = to_size(image.get("width"), image.get("height"))
        location = finder(image.get("image_folder", 0), split).locate(name)
    brushed = [record for record in records if record.get("iscrowd") and _is_brush_mask(record)]
    message = f"a mask of {name} has iscrowd 1 only because CVAT marks every brush mask so"
    problems = [Problem(str(path), "CVAT mask read as one object", message)] * len(brushed)
    extra = _without(image, _IMAGE_FIELDS)
    return RawImage(path, relative_name(name), location, size, objects, split, image["id"], extra, None, problems)


def _result_image(path: Path, sample: Sample, records: list[Json], categories: Mapping[Hashable, Category]) -> RawImage:
    with blaming(f"{path}: {sample.file_name}"):
        objects = [_object(record, categories) for record in records]
    size = sample.width, sample.height
    return RawImage(path, sample.file_name, sample.path, size, objects, sample.split, sample.id)


def _object(record: Json, categories: Mapping[Hashable, Category]) -> RawObject:
    """A large file has a million of these, so the usual record costs as few calls as it can."""
    extra = record.copy()
    del extra["image_id"]
    if (label := extra.pop("category_id")) not in categories and (label := id_key(label)) not in categories:
        raise ValueError(f"no category has the id {label!r}")
    box, shape, crowd = extra.pop("bbox", None), extra.pop("segmentation", None), extra.pop("iscrowd", False)
    ignored, score = extra.pop("ignore_region", None), extra.pop("score", None)
    if score is not None and not math.isfinite(score := to_number(score, "a score")):
        raise ValueError(f"a score is {score}")
    draw = _with_ignored(_draw(shape), ignored) if shape else None
    crowd = bool(crowd) and to_flag(crowd) and not _is_brush_mask(record)
    return RawObject(label, _box(box, shape), draw, crowd, score, extra)


def _is_brush_mask(record: Json) -> bool:
    """CVAT exports every painted mask as a crowd in plain RLE, with its own attributes. True crowds say `is_crowd`."""
    attributes, shape = record.get("attributes"), record.get("segmentation")
    from_cvat = isinstance(attributes, dict) and "occluded" in attributes and not to_flag(attributes.get("is_crowd"))
    return from_cvat and isinstance(shape, dict) and isinstance(shape.get("counts"), list)


def _polygons(shape: list) -> list:
    return [polygon for polygon in shape if polygon] if isinstance(shape[0], list) else [shape]


def _draw(shape: Any) -> Draw | None:
    if isinstance(shape, dict):
        return partial(draw_rle, cast(Rle, shape)) if shape["counts"] else None
    if not isinstance(shape, list):
        raise ValueError(f"a segmentation is {shape!r:.40}, which is neither polygons nor RLE")
    return partial(draw_polygons, polygons) if (polygons := _polygons(shape)) else None


def _with_ignored(draw: Draw | None, region: Rle | None) -> Draw | None:
    """`ignore_region` is this project's own field: the pixels that a labeller left undecided."""
    if not draw or not region:
        return draw
    return lambda width, height: draw(width, height).with_ignored(draw_rle(region, width, height))


def _box(box: Any, shape: Any) -> Sequence[float]:
    if box:
        if not isinstance(box, list) or len(box) != 4:
            raise ValueError(f"a bbox is {box!r:.60}, not a list of four numbers")
        try:
            x, y, width, height = map(float, box)
        except (TypeError, ValueError):
            x, y, width, height = (math.nan if value is None else to_number(value, "a bbox value") for value in box)
        if not shape or any(box):
            return x, y, x + width, y + height
    if isinstance(shape, dict):
        mask = draw_rle(cast(Rle, shape), int(shape["size"][1]), int(shape["size"][0]))
        return mask.window if mask.area else NO_BOX
    return bounds(to_points([value for polygon in _polygons(shape) for value in polygon])) if shape else NO_BOX


def _without(record: Json, fields: Iterable[str]) -> Json:
    return {key: value for key, value in record.items() if key not in fields}
