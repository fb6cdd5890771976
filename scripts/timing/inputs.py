"""The benchmark's inputs, made on first use from a dataset with masks, or from generated scenes."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import cycle, islice, pairwise
from pathlib import Path

import numpy as np
from PIL import Image

from wsis_jax import read_dataset, write_dataset
from wsis_jax.core.dataset import Category, Dataset, Sample
from wsis_jax.core.files import atomic_path
from wsis_jax.core.images import Rgb
from wsis_jax.core.instances import Instances
from wsis_jax.core.masks import Mask
from wsis_jax.core.packed import with_objects
from wsis_jax.formats.labelmaps import mask_boxes

Scene = tuple[Rgb, Instances]
PHOTOS, CROWDED, CLASSES, HUGE = "12 MP", "700 boxes", "300 classes", "100,000 images"


@dataclass(frozen=True)
class Input:
    """`name` is a number of images, or one of the four above."""

    root: Path
    name: str

    @property
    def folder(self) -> Path:
        return self.root / "inputs" / self.name.replace(" ", "-").replace(",", "")

    def file(self, kind: str) -> Path:
        """One of the names in _MAKERS."""
        if not (path := self.folder / kind).exists():
            with atomic_path(path) as draft:
                _MAKERS[kind](self, draft)
        return path

    def read(self, kind: str = "truth.json") -> Dataset:
        return read_dataset(self.file(kind))


def _truth(input: Input, out: Path) -> None:
    if input.name == HUGE:
        return _write_huge(out)
    base, count = read_dataset(input.root / "base.json"), int(input.name) if input.name.isdecimal() else 100
    if input.name == PHOTOS:
        samples = [_saved(input, n, _scaled(sample, 4000, 3000)) for n, sample in enumerate(base.samples[:2])]
    elif input.name == CROWDED:
        samples = [_saved(input, 0, _collage(base.samples))]
    else:
        samples = [_copied(input, n, sample) for n, sample in enumerate(islice(cycle(base), count))]
    dataset = Dataset(tuple(samples), base.categories)
    write_dataset(_with_many_classes(dataset) if input.name == CLASSES else dataset, out)


def _copied(input: Input, number: int, sample: Sample) -> Sample:
    """Bytes after an image's end are not read, and keep a cache from taking two copies for one."""
    path = input.folder / f"{number:05}{sample.path.suffix}"
    path.write_bytes(sample.path.read_bytes() + str(number).encode())
    return Sample(path.name, path, sample.width, sample.height, sample.instances, sample.read_segmentation)


def _saved(input: Input, number: int, scene: Scene) -> Sample:
    (image, objects), path = scene, input.folder / f"{number:05}.jpg"
    Image.fromarray(image).save(path, quality=92)
    return with_objects(Sample(path.name, path, image.shape[1], image.shape[0], objects), objects)


def _scaled(sample: Sample, width: int, height: int, left: int = 0, top: int = 0) -> Scene:
    import cv2

    objects = sample.read_instances()
    planes = objects.dense_masks(sample.height, sample.width).view(np.uint8)
    masks = tuple(Mask.tight(cv2.resize(plane, (width, height)), left, top) for plane in planes)
    objects = replace(objects, xyxy=mask_boxes(masks), masks=masks)
    return cv2.resize(sample.read_image(), (width, height), interpolation=cv2.INTER_CUBIC), objects[objects.usable]


def _collage(samples: Sequence[Sample]) -> Scene:
    places = [(x, y) for y in range(0, 1680, 84) for x in range(0, 2240, 112)]
    image, masks, classes = np.zeros((1680, 2240, 3), np.uint8), list[Mask](), list[int]()
    for (x, y), sample in zip(places, cycle(samples)):
        image[y : y + 84, x : x + 112], objects = _scaled(sample, 112, 84, x, y)
        masks += filter(None, objects.masks or ())
        classes += objects.class_id.tolist()
    return image, replace(Instances.from_boxes(mask_boxes(masks), classes), masks=tuple(masks))[:700]


def _with_many_classes(dataset: Dataset) -> Dataset:
    starts = pairwise(np.cumsum([0, *(len(sample.instances) for sample in dataset)]))
    samples = (
        replace(sample, instances=replace(sample.instances, class_id=np.arange(*span) % 300))
        for sample, span in zip(dataset, starts, strict=True)
    )
    return Dataset(tuple(samples), tuple(Category(f"class {number}") for number in range(300)))


def _write_huge(out: Path, count: int = 100_000) -> None:
    """Seven boxes an image, as COCO has, and no image files."""
    rng = np.random.default_rng(0)
    boxes, classes = rng.uniform(10, 230, (7 * count, 4)).round(2).tolist(), rng.integers(1, 81, 7 * count).tolist()
    images = [{"id": n + 1, "file_name": f"{n:012}.jpg", "width": 640, "height": 480} for n in range(count)]
    objects = [
        {"id": n + 1, "image_id": n // 7 + 1, "category_id": c, "bbox": box, "area": box[2] * box[3], "iscrowd": 0}
        for n, (box, c) in enumerate(zip(boxes, classes, strict=True))
    ]
    categories = [{"id": n, "name": f"class {n}"} for n in range(1, 81)]
    out.write_text(json.dumps({"images": images, "annotations": objects, "categories": categories}))


def _found(input: Input, out: Path) -> None:
    """A results list with three guesses at each object, or one in the largest file, each moved by a few pixels."""
    truth, rng, copies = input.read(), np.random.default_rng(0), 1 if input.name == HUGE else 3

    def guessed(sample: Sample) -> Sample:
        objects = sample.read_instances()[np.repeat(np.arange(len(sample.instances)), copies)]
        shifts = np.minimum(rng.integers(8, size=(len(objects), 2)), objects.xyxy[:, :2].astype(int))
        masks = [
            m and Mask(m.pixels, max(m.x0 - x, 0), max(m.y0 - y, 0))
            for m, (x, y) in zip(objects.masks or (), shifts.tolist(), strict=True)
        ]
        moved = replace(objects, xyxy=objects.xyxy - np.tile(shifts, 2), confidence=rng.random(len(objects)))
        return with_objects(sample, replace(moved, masks=tuple(masks) if any(masks) else None))

    write_dataset(replace(truth, samples=tuple(map(guessed, truth))), out, "coco-results")


def _labelme(input: Input, out: Path) -> None:
    out.mkdir()
    dataset = input.read()
    for sample in dataset:
        pairs = zip(sample.instances.class_id, sample.instances.xyxy.reshape(-1, 2, 2).tolist(), strict=True)
        shapes = [{"label": dataset.class_names[c], "points": box, "shape_type": "rectangle"} for c, box in pairs]
        size = {"imageWidth": sample.width, "imageHeight": sample.height}
        record = {"shapes": shapes, "imagePath": f"../{sample.file_name}", **size}
        (out / f"{sample.path.stem}.json").write_text(json.dumps(record))


def _sbd(input: Input, out: Path) -> None:
    import scipy.io  # at the top, this would add to the peers' start-up

    (out / "inst").mkdir(parents=True)
    (out / "img").mkdir()
    for sample in input.read():
        numbers = np.zeros((sample.height, sample.width), np.uint8)
        for number, mask in enumerate(filter(None, sample.read_masks()), 1):
            numbers[mask.window.slices][mask.foreground] = number
        record = {"Segmentation": numbers, "Categories": sample.instances.class_id % 20 + 1}
        scipy.io.savemat(out / f"inst/{sample.path.stem}.mat", {"GTinst": record}, do_compression=True)
        (out / "img" / f"{sample.path.stem}.jpg").hardlink_to(sample.path)


def _boxes_as(format: str) -> Callable[[Input, Path], None]:
    return lambda input, out: write_dataset(input.read().without_masks(), out, format)


_MAKERS: dict[str, Callable[[Input, Path], None]] = {
    "truth.json": _truth,
    "found.json": _found,
    "coco.json": _boxes_as("coco"),
    "cvat.xml": _boxes_as("cvat"),
    "voc": _boxes_as("voc"),
    "yolo": _boxes_as("yolo"),
    "labelme": _labelme,
    "sbd": _sbd,
}
