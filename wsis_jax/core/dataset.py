"""A dataset in memory: every box, and a way to fetch each image's pixels and masks when they are needed."""

import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
from jaxtyping import Bool, Int

from wsis_jax.core.cache import content_key, file_key
from wsis_jax.core.errors import InputError
from wsis_jax.core.images import Rgb, read_image, verify_image
from wsis_jax.core.instances import Instances
from wsis_jax.core.masks import Mask
from wsis_jax.core.progress import progress
from wsis_jax.core.threads import thread_map


@dataclass(frozen=True, eq=False)
class Segmentation:
    """Everything pixel-wise that is known about one image."""

    masks: tuple[Mask | None, ...]  # one entry per object
    void: Bool[np.ndarray, "h w"] | None = None  # pixels that scoring leaves out
    # Where the format has its own class map: 0 for background, class id + 1 for objects, -1 for void.
    semantic: Int[np.ndarray, "h w"] | None = None


@dataclass(frozen=True)
class Category:
    name: str
    id: int | str | None = None  # the source file's, restored on export
    extra: Mapping[str, Any] = field(default_factory=dict)


def plain_name(name: str) -> str:
    """A class's name without what only case, spacing or the Unicode form would tell apart."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().replace("_", " ").split())


@dataclass(frozen=True)
class Problem:
    """Something wrong in a file that did not stop it being read."""

    file: str
    kind: str  # the same for all of its sort, so that they can be counted
    message: str


@dataclass(frozen=True, eq=False)
class Sample:
    """One image and its boxes. Masks come only through `read_segmentation`, which box-only code never calls."""

    file_name: str  # as outputs name the image: relative, with forward slashes
    path: Path  # where the pixels should be; scoring works without them
    width: int
    height: int
    instances: Instances  # without masks
    read_segmentation: Callable[[], Segmentation] | None = None  # None if no object has a mask
    split: str | None = None
    id: int | str | None = None  # the source file's, restored on export
    extra: Mapping[str, Any] = field(default_factory=dict)  # the source's other fields for the image
    object_extra: tuple[Mapping[str, Any], ...] = ()  # the same for each object (with its "id"), or empty

    def read_image(self, scale: float = 1) -> Rgb:
        return read_image(self.path, (self.width, self.height), scale)

    def image_key(self) -> str:
        """A digest of its pixels. The stated size is part of it, because it decides on EXIF rotation."""
        return content_key(file_key(self.path), self.width, self.height)

    def read_masks(self) -> tuple[Mask | None, ...]:
        """One for each object, and None for one that has none."""
        return self.read_segmentation().masks if self.read_segmentation else (None,) * len(self.instances)

    def read_instances(self) -> Instances:
        """The objects with their masks."""
        return replace(self.instances, masks=self.read_masks())


@dataclass(frozen=True, eq=False)
class Dataset:
    """Annotations, labels and predictions alike."""

    samples: tuple[Sample, ...]
    categories: tuple[Category, ...]  # Instances.class_id indexes this
    source: Path | None = None  # the file or folder that it was read from
    format: str | None = None
    info: Mapping[str, Any] = field(default_factory=dict)  # COCO's "info"; info["wsis"] says what made the masks
    extra: Mapping[str, Any] = field(default_factory=dict)  # the source's other top-level fields
    problems: tuple[Problem, ...] = ()
    files: frozenset[Path] = frozenset()  # the annotation files, which no output may replace

    def __len__(self) -> int:
        return len(self.samples)

    def __iter__(self) -> Iterator[Sample]:
        return iter(self.samples)

    @property
    def class_names(self) -> tuple[str, ...]:
        return tuple(category.name for category in self.categories)

    @property
    def splits(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(sample.split for sample in self.samples if sample.split is not None))

    @property
    def made_by(self) -> dict[str, Any]:
        """What made the masks, if `wsis label` or `wsis predict` did."""
        record = self.info.get("wsis")
        return record if isinstance(record, dict) else {}

    @property
    def is_semantic(self) -> bool:
        """Whether each of its objects is all of one class in its image."""
        return bool(self.made_by.get("semantic"))

    def check_not_semantic(self, source: object) -> None:
        if self.is_semantic:
            raise InputError(f"{source}: it gives class maps, which do not tell objects apart")

    def with_made_by(self, **facts: Any) -> "Dataset":
        return replace(self, info={**self.info, "wsis": {**self.made_by, **facts}})

    def without_masks(self) -> "Dataset":
        return replace(self, samples=tuple(replace(sample, read_segmentation=None) for sample in self))

    def without_confidence(self) -> "Dataset":
        samples = (replace(sample, instances=replace(sample.instances, confidence=None)) for sample in self)
        return replace(self, samples=tuple(samples))

    def with_ids_of(self, categories: Iterable[Category]) -> "Dataset":
        """With the ids that other categories of the same names have. If there are any, the rest lose theirs."""
        ids = {category.name: category.id for category in categories}
        renumbered = tuple(replace(category, id=ids.get(category.name)) for category in self.categories)
        return replace(self, categories=renumbered) if any(id is not None for id in ids.values()) else self

    def verify_images(self) -> None:
        """Raise InputError for the first image that is missing, corrupt or not of its stated size."""
        checks = thread_map(lambda sample: verify_image(sample.path, (sample.width, sample.height)), self.samples)
        for _ in progress(checks, "checking images", len(self)):
            pass
