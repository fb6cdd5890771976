"""Semantic segmentation as a folder of palette PNGs, one for each image, with their class names in an index."""

import json
from dataclasses import replace
from pathlib import Path

from wsis_jax.core.classmaps import labelled_map, predicted_map
from wsis_jax.core.dataset import Category, Dataset, Sample
from wsis_jax.core.errors import InputError
from wsis_jax.core.images import image_size
from wsis_jax.core.instances import Instances
from wsis_jax.core.packed import with_objects
from wsis_jax.core.progress import progress
from wsis_jax.core.threads import thread_map
from wsis_jax.formats.export import Masks, write_each
from wsis_jax.formats.labelmaps import class_regions, read_label_map, write_label_map
from wsis_jax.formats.text import blaming, files_under, read_json, to_name

INDEX = "maps.json"
_MIN_CONFIDENCE = 0.5  # of a detection that is painted


def write(dataset: Dataset, folder: Path) -> None:
    def write_one(stem: str, sample: Sample, masks: Masks) -> None:
        detected = sample.instances.confidence is not None
        classes = predicted_map(sample, masks, _MIN_CONFIDENCE) if detected else labelled_map(sample, masks)
        write_label_map(folder / f"{stem}.png", classes)

    if any(len(sample.instances) for sample in dataset) and not any(sample.read_segmentation for sample in dataset):
        raise InputError("--format maps needs masks, and there are only boxes")
    folder.mkdir()
    stems = write_each(dataset.samples, write_one)
    files = {f"{stem}.png": sample.file_name for stem, sample in zip(stems, dataset, strict=True)}
    index = {"classes": ["background", *dataset.class_names], "files": files, "wsis": dataset.made_by}
    (folder / INDEX).write_bytes(json.dumps(index, indent=1, ensure_ascii=False).encode())


def read_maps(folder: Path, truth: Dataset) -> Dataset:
    """One object for each class of each map. Without an index, the numbers are those of the truth's classes."""
    categories, images, made_by = truth.categories, dict[str, str](), {}
    if (folder / INDEX).exists():
        with blaming(folder / INDEX):
            index = read_json(folder / INDEX)
            categories, made_by = tuple(Category(to_name(name)) for name in index["classes"][1:]), dict(index["wsis"])
            images = {name: str(image) for name, image in index["files"].items()}

    def read_one(path: Path) -> Sample:
        name, size = path.relative_to(folder).as_posix(), image_size(path)
        classes = read_label_map(path, *size)
        if classes.max() > len(categories):
            raise InputError(f"{path}: it has the value {classes.max()}, but there are only {len(categories)} classes")
        bare = Sample(images.get(name, name), path, *size, Instances.from_boxes([]))
        return with_objects(bare, class_regions(classes))

    files = files_under(folder, ".png")
    samples = tuple(progress(thread_map(read_one, files), "reading", len(files)))
    dataset = Dataset(samples, categories, folder, "maps", files=frozenset([*files, folder / INDEX]))
    return replace(dataset, info={"wsis": {**made_by, "semantic": True}})
