"""Several datasets as one. The first decides the classes, and the others' are matched to them by name."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import yaml

from wsis_jax.core.dataset import Category, Dataset, Sample, Segmentation, plain_name
from wsis_jax.core.errors import InputError
from wsis_jax.core.progress import log
from wsis_jax.formats.text import read_text

ClassNames = Mapping[str, str | None]  # a class's new name, or None to leave it out
_COCO_AND_VOC = {"airplane": "aeroplane", "motorcycle": "motorbike", "couch": "sofa", "tv": "tvmonitor"}


def read_class_map(path: Path) -> ClassNames:
    """A YAML or JSON mapping. Every value is read as text, so that a class may be called "no" or "1"."""
    try:
        names = yaml.load(read_text(path).expandtabs(), yaml.BaseLoader)
    except yaml.YAMLError as error:
        raise InputError(f"{path}: not valid YAML or JSON ({error})") from None
    if not isinstance(names, dict) or not all(isinstance(name, str) for name in names.values()):
        raise InputError(f'{path}: a class map must have the form {{"their name": "our name", "left out": null}}')
    return {old: None if new in ("", "null", "~") else new for old, new in names.items()}


def join_datasets(first: Dataset, others: Sequence[Dataset], class_map: ClassNames) -> Dataset:
    """A class that `class_map` gives a new name is added. Any other that the first dataset lacks is left out, and so
    are the images that then have nothing left."""
    if unused := class_map.keys() - {name for other in others for name in other.class_names}:
        raise InputError(f"--class-map: none of the further datasets has a class {min(unused)!r}")
    if len({bool(dataset.made_by) for dataset in (first, *others)}) > 1:
        raise InputError("--data: give outputs of wsis label for all the datasets, or for none of them")
    known = {_key(name) for name in first.class_names}
    added = {_key(name): Category(name) for name in class_map.values() if name and _key(name) not in known}
    categories, samples = (*first.categories, *added.values()), first.samples
    numbers = {_key(category.name): number for number, category in enumerate(categories)}
    for place, other in enumerate(others, 2):
        names = (class_map.get(name, name) for name in other.class_names)
        samples += _matched(other, np.array([numbers.get(_key(n), -1) if n else -1 for n in names]), f"{place}/")
    joined = replace(first, samples=samples, categories=categories)
    box_only = all(dataset.made_by.get("box_only") for dataset in (first, *others))
    return joined.with_made_by(box_only=box_only) if first.made_by else joined


def _key(name: str) -> str:
    key = plain_name(name).replace(" ", "").replace("-", "")
    return _COCO_AND_VOC.get(key, key)


def _matched(dataset: Dataset, numbers: np.ndarray, prefix: str) -> tuple[Sample, ...]:
    lost = Counter(dataset.class_names[c] for s in dataset for c in s.instances.class_id.tolist() if numbers[c] < 0)
    useful = [s for s in dataset if not len(s.instances) or (numbers[s.instances.class_id] >= 0).any()]
    if not any(len(sample.instances) for sample in useful):
        raise InputError(f"{dataset.source}: none of its classes is in the first dataset; --class-map matches them")
    if lost:
        names = ", ".join(name for name, _ in lost.most_common(5)) + ", ..." * (len(lost) > 5)
        message = "%s: %d of its %d images are used; %d objects of %d other classes (%s) are background"
        log.warning(message, dataset.source, len(useful), len(dataset), lost.total(), len(lost), names)
    return tuple(_renumbered(sample, numbers, prefix) for sample in useful)


def _renumbered(sample: Sample, numbers: np.ndarray, prefix: str) -> Sample:
    class_id = numbers[sample.instances.class_id]
    instances = replace(sample.instances, class_id=class_id)[class_id >= 0]
    read = sample.read_segmentation and partial(_some_masks, sample, np.flatnonzero(class_id >= 0))
    return Sample(prefix + sample.file_name, sample.path, sample.width, sample.height, instances, read, sample.split)


def _some_masks(sample: Sample, kept: np.ndarray) -> Segmentation:
    assert sample.read_segmentation
    whole = sample.read_segmentation()
    return Segmentation(tuple(whole.masks[index] for index in kept), whole.void)
