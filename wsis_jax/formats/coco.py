"""Reading COCO dataset files and results lists, and the ids that they go by."""

import math
import os
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import count
from pathlib import Path
from typing import Any, cast

from wsis_jax.core.dataset import Category, Dataset, Problem, Sample
from wsis_jax.core.errors import InputError
from wsis_jax.core.rle import Rle
from wsis_jax.formats.export import object_extras
from wsis_jax.formats.locate import ImageFinder, folders_near, relative_name
from wsis_jax.formats.shapes import bounds, draw_polygons, draw_rle, to_points
from wsis_jax.formats.source import NO_BOX, Draw, Part, RawImage, RawObject, Request, Source, by_split, split_name
from wsis_jax.formats.text import blaming, read_json, to_flag, to_name, to_number, to_size

Json = dict[str, Any]

_IMAGE_FIELDS = ("id", "file_name", "width", "height", "split", "image_folder")
_OBJECT_FIELDS = frozenset(("image_id", "category_id", "bbox", "segmentation", "iscrowd", "score", "ignore_region"))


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
        categories = {_key(id): item for id, item in zip(category_ids(truth), truth.categories, strict=True)}
        found = _by_image(read_json(path))
    entries = []
    for id, sample in zip(image_ids(truth), truth, strict=True):
        # Ultralytics gives an image's file stem as its id.
        records = found.pop(_key(id), None) or (found.pop(Path(sample.file_name).stem, []) if not sample.id else [])
        entries.append(partial(_result_image, path, sample, records, categories))
    return Source(entries, categories=categories, problems=_strays(path, found, "result for another image"))


def _source(data: Json, part: Part, request: Request) -> Source:
    categories = _categories(data.get("categories") or [])
    info = dict(data["info"]) if isinstance(data.get("info"), dict) else {}
    finder = _finders(part, request, info.pop("image_folders", []))
    found = _by_image(data.get("annotations") or [])
    _refuse_repeats([_key(image["id"]) for image in data["images"]], "images")
    entries = [
        (_split(image), partial(_image, part.path, image, found.pop(_key(image["id"]), []), categories, finder))
        for image in data["images"]
    ]
    extra = {key: value for key, value in data.items() if key not in ("images", "annotations", "categories", "info")}
    problems = _strays(part.path, found, "annotation without an image")
    return Source([entry for _, entry in entries], by_split(entries), categories, sorted, info, extra, problems)


def _key(id: Any) -> Hashable:
    """One form for 7, 7.0 and "7", which files mix."""
    return int(id) if isinstance(id, str) and id.isdecimal() and (id[0] != "0" or id == "0") else id


def _refuse_repeats(ids: Sequence[Hashable], what: str) -> None:
    seen = set()
    for id in ids:
        if id in seen:
            raise ValueError(f"two {what} have the id {id!r}")
        seen.add(id)


def _categories(records: list[Json]) -> dict[Hashable, Category]:
    _refuse_repeats([_key(record["id"]) for record in records], "categories")
    return {
        _key(record["id"]): Category(to_name(record["name"]), record["id"], _without(record, ("id", "name")))
        for record in records
    }


def _by_image(records: list[Json]) -> dict[Hashable, list[Json]]:
    found = defaultdict(list)
    for record in records:
        found[_key(record["image_id"])].append(record)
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
    label = _key(record["category_id"])
    if label not in categories:
        raise ValueError(f"no category has the id {label!r}")
    crowd = bool(record.get("iscrowd")) and to_flag(record["iscrowd"]) and not _is_brush_mask(record)
    score = None if record.get("score") is None else to_number(record["score"], "a score")
    if score is not None and not math.isfinite(score):
        raise ValueError(f"a score is {score}")
    return RawObject(
        label, _box(record), _with_ignored(_draw(record), record), crowd, score, _without(record, _OBJECT_FIELDS)
    )


def _is_brush_mask(record: Json) -> bool:
    """CVAT exports every painted mask as a crowd in plain RLE, with its own attributes. True crowds say `is_crowd`."""
    attributes, shape = record.get("attributes"), record.get("segmentation")
    from_cvat = isinstance(attributes, dict) and "occluded" in attributes and not to_flag(attributes.get("is_crowd"))
    return from_cvat and isinstance(shape, dict) and isinstance(shape.get("counts"), list)


def _polygons(shape: list) -> list:
    return [polygon for polygon in shape if polygon] if isinstance(shape[0], list) else [shape]


def _draw(record: Json) -> Draw | None:
    shape = record.get("segmentation")
    if not shape:
        return None
    if isinstance(shape, dict):
        return partial(draw_rle, cast(Rle, shape)) if shape["counts"] else None
    if not isinstance(shape, list):
        raise ValueError(f"a segmentation is {shape!r:.40}, which is neither polygons nor RLE")
    return partial(draw_polygons, polygons) if (polygons := _polygons(shape)) else None


def _with_ignored(draw: Draw | None, record: Json) -> Draw | None:
    """`ignore_region` is this project's own field: the pixels that a labeller left undecided."""
    if not draw or not record.get("ignore_region"):
        return draw
    return lambda width, height: draw(width, height).with_ignored(draw_rle(record["ignore_region"], width, height))


def _box(record: Json) -> Sequence[float]:
    box, shape = record.get("bbox"), record.get("segmentation")
    if box:
        if not isinstance(box, list) or len(box) != 4:
            raise ValueError(f"a bbox is {box!r:.60}, not a list of four numbers")
        x, y, width, height = (math.nan if value is None else to_number(value, "a bbox value") for value in box)
        if any(box) or not shape:
            return x, y, x + width, y + height
    if isinstance(shape, dict):
        mask = draw_rle(cast(Rle, shape), int(shape["size"][1]), int(shape["size"][0]))
        return mask.window if mask.area else NO_BOX
    return bounds(to_points([value for polygon in _polygons(shape) for value in polygon])) if shape else NO_BOX


def _without(record: Json, fields: Iterable[str]) -> Json:
    return {key: value for key, value in record.items() if key not in fields}


def image_ids(dataset: Dataset) -> list[int | str]:
    return _unique_ids([sample.id for sample in dataset])


def category_ids(dataset: Dataset) -> list[int | str]:
    return _unique_ids([category.id for category in dataset.categories])


def object_ids(dataset: Dataset) -> list[int | str]:
    return _unique_ids([extra.get("id") for sample in dataset for extra in object_extras(sample)])


def with_ids(dataset: Dataset) -> Dataset:
    """With the ids that export would give, so that any part of it is numbered as it is in the whole."""
    ids = iter(object_ids(dataset))
    samples = tuple(
        replace(sample, id=id, object_extra=tuple({**extra, "id": next(ids)} for extra in object_extras(sample)))
        for id, sample in zip(image_ids(dataset), dataset, strict=True)
    )
    return replace(dataset, samples=samples)


def _unique_ids(ids: Sequence[Any]) -> list[int | str]:
    """The source's ids, with free numbers from 1 for those that it lacks or repeats."""
    taken, seen = set(map(_key, ids)), set()
    free = (number for number in count(1) if number not in taken)
    result = []
    for id in ids:
        result.append(next(free) if id is None or _key(id) in seen else id)
        seen.add(_key(id))
    return result
