"""Keeping the photos of training and validation apart."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from pathlib import PurePosixPath

from wsis_jax.core.cache import file_key
from wsis_jax.core.dataset import Dataset, Sample
from wsis_jax.core.errors import InputError
from wsis_jax.core.progress import log

_ROBOFLOW_COPY = re.compile(r"(.+?)(?:_(?:jpe?g|png|bmp|webp|tiff?))?\.rf\.[0-9a-z]+", re.IGNORECASE)


def photo_name(sample: Sample) -> str:
    """The name that a photo shares with Roboflow's augmented copies of it (`name_jpg.rf.HASH.jpg`)."""
    stem = PurePosixPath(sample.file_name).stem
    copy = _ROBOFLOW_COPY.fullmatch(stem)
    return copy[1] if copy else stem


def without_overlap(train: Dataset, val: Dataset) -> Dataset:
    """`train` without the photos that `val` has too, under any name; it says how many it left out."""
    by_name, by_bytes = defaultdict(list), defaultdict(list)
    for sample in val:
        by_name[photo_name(sample)].append(sample)
        by_bytes[_byte_count(sample)].append(sample)
    by_bytes.pop(None, None)
    digests: dict[int | None, set[str]] = {}

    def is_copy(sample: Sample) -> bool:
        # Only files of equal length are read.
        if (length := _byte_count(sample)) not in by_bytes:
            return False
        if length not in digests:
            digests[length] = {file_key(other.path) for other in by_bytes[length]}
        return file_key(sample.path) in digests[length]

    kept = [s for s in train if not (any(_same_photo(s, v) for v in by_name.get(photo_name(s), ())) or is_copy(s))]
    if not kept:
        raise InputError(f"{train.source}: every training image is also a validation image; choose other splits")
    if len(kept) < len(train):
        log.warning("left %d images out of training, because they are validation images too", len(train) - len(kept))
    return _subset(train, kept)


def hold_aside(dataset: Dataset, share: float, seed: int = 0) -> tuple[Dataset, Dataset]:
    """The rest, and about `share` of the photos, each with all its copies. Names and the seed alone decide."""
    names = sorted(
        {photo_name(s) for s in dataset}, key=lambda name: hashlib.sha256(f"{seed}/{name}".encode()).digest()
    )
    if len(names) < 2:
        raise InputError(f"{dataset.source}: one photo cannot serve for both training and validation")
    held = set(names[: min(max(round(share * len(names)), 1), len(names) - 1)])
    rest = _subset(dataset, (sample for sample in dataset if photo_name(sample) not in held))
    return rest, _subset(dataset, (sample for sample in dataset if photo_name(sample) in held))


def _same_photo(first: Sample, second: Sample) -> bool:
    """For two samples of one photo name. Splits often number their files alike, so a plain name proves nothing."""
    if any(_ROBOFLOW_COPY.fullmatch(PurePosixPath(sample.file_name).stem) for sample in (first, second)):
        return True
    same_size = (first.width, first.height) == (second.width, second.height)
    boxes, others = first.instances.xyxy, second.instances.xyxy
    same_boxes = boxes.size > 0 and boxes.shape == others.shape and bool(abs(boxes - others).max() <= 1.01)
    return first.path == second.path or (same_size and same_boxes)


def _byte_count(sample: Sample) -> int | None:
    return sample.path.stat().st_size if sample.path.is_file() else None


def _subset(dataset: Dataset, samples: Iterable[Sample]) -> Dataset:
    return replace(dataset, samples=tuple(samples))
