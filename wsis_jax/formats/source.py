"""What a format's reader hands over: the annotations as the file has them, before any repair."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from wsis_jax.core.dataset import Category, Problem, Segmentation
from wsis_jax.core.masks import Mask

Draw = Callable[[int, int], Mask]  # an object's mask, given the image's width and height
NO_BOX = (float("nan"),) * 4
_USUAL_SPLIT = re.compile(r"(trainval|train|val|test)(?:ing|id|idation)?(?:[-_]?20\d\d)?", re.IGNORECASE)


class RawObject(NamedTuple):
    label: Hashable  # a key of the source's categories, or the name of a class that it does not declare
    box: Sequence[float]  # continuous xyxy; it may be swapped, outside the image or NaN
    draw: Draw | None = None
    crowd: bool = False
    score: float | None = None
    extra: Mapping[str, Any] = {}


class RawImage(NamedTuple):
    origin: Path  # the annotation file, for messages
    file_name: str
    path: Path
    size: tuple[int, int] | None  # width and height; None if the image must give them
    objects: Sequence[RawObject]
    split: str | None = None
    id: int | str | None = None
    extra: Mapping[str, Any] = {}
    # For formats that keep an image's masks in one file. It takes the width, the height and the dataset's class names.
    read_maps: Callable[[int, int, tuple[str, ...]], Segmentation] | None = None
    problems: Sequence[Problem] = ()


# Images are parsed on demand, so that a split or a limit costs only its share and `check` can go past a bad file.
Entry = Callable[[], RawImage]


@dataclass(frozen=True)
class Part:
    """One annotation file or folder of a dataset."""

    format: str
    path: Path
    split: str | None = None  # what its name or its folder's name says
    others: frozenset[Path] = frozenset()  # files in its folder that are of another format


@dataclass(frozen=True)
class Request:
    """The options that readers need."""

    images: Path | None = None
    split: str | None = None
    need_masks: bool = False


@dataclass(frozen=True)
class Source:
    """A part, opened."""

    entries: Iterable[Entry]  # every image, once
    splits: Mapping[str, Iterable[Entry]] = field(default_factory=dict)  # these may overlap
    categories: Mapping[Hashable, Category] = field(default_factory=dict)
    name_classes: Callable[[set[str]], Sequence[str]] = sorted  # the classes to add, given the undeclared names
    info: Mapping[str, Any] = field(default_factory=dict)
    extra: Mapping[str, Any] = field(default_factory=dict)
    problems: Sequence[Problem] = ()


def usual_split(name: str) -> str | None:
    """`train`, `val`, `test` or `trainval` for their common spellings, such as `valid` and `train2017`."""
    match = _USUAL_SPLIT.fullmatch(name)
    return match[1].lower() if match else None


def split_name(name: str) -> str:
    return usual_split(name) or name


def by_split(entries: Iterable[tuple[str | None, Entry]]) -> dict[str, list[Entry]]:
    splits = defaultdict(list)
    for split, entry in entries:
        if split is not None:
            splits[split].append(entry)
    return dict(splits)


def named_categories(names: Iterable[str]) -> dict[Hashable, Category]:
    return {name: Category(name) for name in names}
