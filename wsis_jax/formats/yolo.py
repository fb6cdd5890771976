"""Reading YOLO labels: Ultralytics with its YAML, Darknet with its .data file, or a bare folder."""

import operator
import os
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path, PurePosixPath

import numpy as np

from wsis_jax.core.dataset import Category, Problem
from wsis_jax.core.images import IMAGE_SUFFIXES, image_size
from wsis_jax.formats.locate import ImageFinder, folders_near, stem
from wsis_jax.formats.shapes import polygon_object
from wsis_jax.formats.source import Entry, Part, RawImage, RawObject, Request, Source
from wsis_jax.formats.text import blaming, files_under, read_lines, read_text, to_number
from wsis_jax.formats.yolo_layout import NOT_LABELS, Layout, read_layout, swap_folder

Pair = tuple[Path, Path | None]  # an image and its label file
_MOST_CLASSES = 100_000


def open_source(part: Part, request: Request) -> Source:
    layout = read_layout(part.path)
    pairing = _Pairing(layout, request)
    splits = {
        split: [partial(_image, layout, *pair, split) for place in places for pair in pairing.at(place, split)]
        for split, places in layout.splits.items()
    }
    # An image that several splits list counts once, and for test or val before train.
    order = sorted(splits, key=lambda split: split != "train")
    entries: dict[Path, Entry] = {entry.args[1]: entry for split in order for entry in splits[split]}
    categories: dict[Hashable, Category] = {str(number): Category(name) for number, name in enumerate(layout.names)}
    named = {split: listed for split, listed in splits.items() if split}
    return Source(entries.values(), named, categories, _numbered_classes, problems=pairing.problems)


def _numbered_classes(used: set[str]) -> Sequence[str]:
    return [str(number) for number in range(max(map(int, used), default=-1) + 1)]


@dataclass(frozen=True)
class _Pairing:
    layout: Layout
    request: Request
    problems: list[Problem] = field(default_factory=list)

    def at(self, place: Path, split: str | None) -> Iterator[Pair]:
        return self._listed(place, split) if place.is_file() else self._in_folder(place, split)

    def _in_folder(self, folder: Path, split: str | None) -> Iterator[Pair]:
        home = next((path for path in (swap_folder(folder, "images", "labels"), folder) if path.is_dir()), folder)
        files = [file for file in files_under(home, ".txt") if file.name.lower() not in NOT_LABELS]
        labels = {_name(file, home): file for file in files}
        images = files_under(folder, *IMAGE_SUFFIXES) if self.request.images is None else []
        for image in images:
            yield image, labels.get(_name(image, folder)) or _beside(image)
        finder = ImageFinder([folder, *folders_near(self.layout.root, split)], self.request.images, split)
        for name in sorted(labels.keys() - {_name(image, folder) for image in images}):
            if images and not finder.find(name):
                self.problems.append(Problem(str(labels[name]), "labels without an image", "no image has its name"))
            else:
                yield finder.find(name) or finder.locate(f"{name}.jpg"), labels[name]

    def _listed(self, file: Path, split: str | None) -> Iterator[Pair]:
        root = self.layout.root
        homes = [file.parent, root, root / "obj_train_data", root / "obj", root / "labels"]
        finder = ImageFinder([*homes[:-1], *folders_near(root, split)], self.request.images, split)
        for line in read_lines(file):
            image = finder.locate(line)
            parts = PurePosixPath(stem(line.replace("\\", "/")) + ".txt").parts
            endings = [Path(*parts[start:]) for start in range(len(parts))]
            guesses = (home / ending for ending in endings for home in homes)
            labels = (path for guess in guesses for path in (swap_folder(guess, "images", "labels"), guess))
            yield image, _beside(image) or next(filter(Path.is_file, labels), None)


def _name(file: Path, folder: Path) -> str:
    return "/".join([*file.parts[len(folder.parts) : -1], file.stem])


def _beside(image: Path) -> Path | None:
    label = image.with_suffix(".txt")
    return next(filter(Path.is_file, (swap_folder(label, "images", "labels"), label)), None)


def _image(layout: Layout, image: Path, label: Path | None, split: str | None) -> RawImage:
    size, objects = image_size(image), []
    for number, line in enumerate(read_text(label).split("\n") if label else (), 1):
        if words := line.split():
            with blaming(f"{label}: line {number}"):
                objects.append(_object(words[:5] if layout.has_keypoints else words, size, len(layout.names)))
    inside = Path(os.path.relpath(image, layout.root)).parts
    # Folders below a split's own are part of the name, because they may be all that tells two images apart.
    named = [index for index, part in enumerate(inside[:-1]) if part in ("images", "..", split)]
    name = "/".join(inside[named[-1] + 1 :]) if named and ".." not in inside else image.name
    return RawImage(label or image, name, image, size, objects, split)


def _object(words: list[str], size: tuple[int, int], classes: int) -> RawObject:
    """A class and a box or a polygon, in shares of the image. A number left over is a confidence."""
    label, *values = (to_number(word, "a value") for word in words)
    if len(values) < 4:
        raise ValueError(f"it has {len(words)} values, and a class with a box has 5")
    if not label.is_integer() or not 0 <= label < (classes or _MOST_CLASSES):
        raise ValueError(f"the class is {words[0]}, but classes run from 0" + (f" to {classes - 1}" if classes else ""))
    score = values.pop() if len(values) % 2 else None
    if score is not None and not 0 <= score <= 1:
        raise ValueError(f"its last value, {words[-1]}, is neither a coordinate of a pair nor a confidence")
    if min(values) > 2:
        raise ValueError("its values are in pixels, where YOLO has shares of the image from 0 to 1")
    if len(values) > 4:
        return polygon_object(str(int(label)), np.array(values).reshape(-1, 2) * size)._replace(score=score)
    x, y, width, height = map(operator.mul, values, size * 2)
    return RawObject(str(int(label)), (x - width / 2, y - height / 2, x + width / 2, y + height / 2), score=score)
