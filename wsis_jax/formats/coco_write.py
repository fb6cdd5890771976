"""Writing COCO dataset files and results lists."""

import json
import os
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, TextIO

from wsis_jax.core import rle
from wsis_jax.core.dataset import Dataset, Sample
from wsis_jax.core.geometry import box_area, xyxy_to_xywh
from wsis_jax.core.masks import Mask
from wsis_jax.formats.coco import Json
from wsis_jax.formats.coco_ids import category_ids, image_ids, object_ids
from wsis_jax.formats.export import object_extras, with_masks

Outline = Callable[[Mask, int, int], Any]  # a mask as a "segmentation", given the image's height and width


def write(dataset: Dataset, out: Path, outline: Outline = rle.encode) -> None:
    """A dataset file. `info.image_folders` says where the images are, from the file's own folder."""
    folders = [_image_folder(sample) for sample in dataset]
    numbers = {folder: number for number, folder in enumerate(dict.fromkeys(folders))}
    recorded = [Path(os.path.relpath(Path(folder).resolve(), out.parent.resolve())).as_posix() for folder in numbers]
    categories = zip(category_ids(dataset), dataset.categories, strict=True)
    head = {"info": {"image_folders": recorded, **dataset.info}, "licenses": [], **dataset.extra}
    head["categories"] = [{"id": id, "name": category.name, **category.extra} for id, category in categories]
    with out.open("w", encoding="utf-8") as file:
        file.write(json.dumps(head).removesuffix("}") + ',\n"images": ')
        _write_list(file, map(_image_record, image_ids(dataset), dataset, map(numbers.__getitem__, folders)))
        file.write(',\n"annotations": ')
        _write_list(file, _annotations(dataset, outline))
        file.write("}\n")


def write_polygons(dataset: Dataset, out: Path) -> None:
    from wsis_jax.formats.outlines import part_polygons  # OpenCV is slow to load

    write(dataset, out, lambda mask, _, __: [polygon.ravel().tolist() for polygon in part_polygons(mask)])


def write_results(dataset: Dataset, out: Path) -> None:
    """A results list, which has no way to mark a crowd and so leaves crowds out."""
    fields = ("image_id", "category_id", "bbox", "segmentation", "score")
    records = (record for record in _annotations(dataset, rle.encode) if not record["iscrowd"])
    with out.open("w", encoding="utf-8") as file:
        _write_list(file, ({"score": 1.0} | {key: r[key] for key in fields if r.get(key, []) != []} for r in records))


def _image_folder(sample: Sample) -> str:
    path = sample.path.as_posix()
    return path.removesuffix(sample.file_name) if path.endswith("/" + sample.file_name) else str(sample.path.parent)


def _image_record(id: int | str, sample: Sample, folder: int) -> Json:
    record = {"id": id, "file_name": sample.file_name, "width": sample.width, "height": sample.height}
    optional = {"split": sample.split, "image_folder": folder}
    return {**record, **sample.extra, **{key: value for key, value in optional.items() if value}}


def _annotations(dataset: Dataset, outline: Outline) -> Iterator[Json]:
    classes = category_ids(dataset)
    ids = iter(object_ids(dataset))
    for image_id, (sample, instances) in zip(image_ids(dataset), with_masks(dataset), strict=True):
        boxes, areas = xyxy_to_xywh(instances.xyxy).round(6).tolist(), box_area(instances.xyxy).round(6).tolist()
        scores, crowds, class_ids = (each.tolist() for each in (instances.score, instances.crowd, instances.class_id))
        for index, (mask, extra) in enumerate(zip(instances.masks or (), object_extras(sample), strict=True)):
            crowd = int(crowds[index])
            record = {"id": next(ids), "image_id": image_id, "category_id": classes[class_ids[index]]}
            record |= {"bbox": boxes[index], "area": areas[index] if mask is None else mask.area, "iscrowd": crowd}
            record |= {"score": scores[index]} if instances.is_scored else {}
            if mask and (region := mask.ignored()):
                record["ignore_region"] = rle.encode(region, sample.height, sample.width)
            yield {**extra, **record, "segmentation": _segmentation(mask, sample, rle.encode if crowd else outline)}


def _segmentation(mask: Mask | None, sample: Sample, outline: Outline) -> Any:
    if mask is None:
        return []
    # The COCO API fails on an empty list of polygons, and reads an empty RLE.
    return outline(mask, sample.height, sample.width) or rle.encode(mask, sample.height, sample.width)


def _write_list(file: TextIO, records: Iterable[Json]) -> None:
    encode = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode
    file.write("[")
    for index, record in enumerate(records):
        file.write((",\n" if index else "\n") + encode(record))
    file.write("\n]")
