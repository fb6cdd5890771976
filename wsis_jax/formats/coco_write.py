"""Writing COCO dataset files and results lists."""

import json
import os
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any, TextIO

import numpy as np

from wsis_jax.core import rle
from wsis_jax.core.dataset import Dataset, Sample
from wsis_jax.core.geometry import box_area, xyxy_to_xywh
from wsis_jax.core.masks import Mask
from wsis_jax.formats.coco import Json
from wsis_jax.formats.coco_ids import category_ids, image_ids, object_ids
from wsis_jax.formats.export import object_extras, with_masks

_AT_ONCE = 256  # a call of NumPy or of the encoder costs more than one small record does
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
    classes, ids, measures = category_ids(dataset), iter(object_ids(dataset)), _measures(dataset)
    for image_id, (sample, masks) in zip(image_ids(dataset), with_masks(dataset), strict=True):
        objects = sample.instances
        scores = objects.score.tolist() if objects.is_scored else [None] * len(masks)
        columns = masks, object_extras(sample), objects.class_id.tolist(), objects.crowd.tolist(), scores
        for mask, extra, class_id, crowd, score in zip(*columns, strict=True):
            *box, area = next(measures)
            record = {
                **extra,
                "id": next(ids),
                "image_id": image_id,
                "category_id": classes[class_id],
                "bbox": box,
                "area": mask.area if mask else area,
                "iscrowd": int(crowd),
                "segmentation": _segmentation(mask, sample, rle.encode if crowd else outline) if mask else [],
            }
            if score is not None:
                record["score"] = score
            if mask and (region := mask.ignored()):
                record["ignore_region"] = rle.encode(region, sample.height, sample.width)
            yield record


def _measures(dataset: Dataset) -> Iterator[list[float]]:
    """Each object's x, y, width, height and box area."""
    for start in range(0, len(dataset), _AT_ONCE):
        boxes = np.concatenate([sample.instances.xyxy for sample in dataset.samples[start : start + _AT_ONCE]])
        yield from np.c_[xyxy_to_xywh(boxes), box_area(boxes)].round(6).tolist()


def _segmentation(mask: Mask, sample: Sample, outline: Outline) -> Any:
    # The COCO API fails on an empty list of polygons, and reads an empty RLE.
    return outline(mask, sample.height, sample.width) or rle.encode(mask, sample.height, sample.width)


def _write_list(file: TextIO, records: Iterable[Json]) -> None:
    encode, records = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode, iter(records)
    file.write("[")
    for index, line in enumerate(iter(lambda: list(islice(records, _AT_ONCE)), [])):
        file.write((",\n" if index else "\n") + encode(line)[1:-1])
    file.write("\n]")
