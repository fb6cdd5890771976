"""From raw annotations to a Dataset: the one place that numbers classes and repairs boxes."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import partial
from itertools import chain, pairwise
from pathlib import Path

import numpy as np
from jaxtyping import Bool, Float

from wsis_jax.core.dataset import Category, Dataset, Problem, Sample, Segmentation
from wsis_jax.core.errors import InputError
from wsis_jax.core.geometry import Boxes, box_area, clean_boxes
from wsis_jax.core.images import MAX_PIXELS, image_size
from wsis_jax.core.instances import Instances
from wsis_jax.formats.source import Draw, RawImage, Source
from wsis_jax.formats.text import blaming, number_text

MAX_OBJECTS = 20_000
UNUSABLE = "unusable box"
_ROUNDING = 0.5  # pixels past the edge that come from rounding, and are not worth reporting

Parsed = Sequence[tuple[Source, Sequence[RawImage]]]


def with_size(image: RawImage) -> RawImage:
    """An image whose size is known, and within the limits."""
    width, height = size = image.size or image_size(image.path)
    if width * height > MAX_PIXELS:
        raise InputError(f"{_name(image)} has over {MAX_PIXELS // 10**6} megapixels; cut it into tiles")
    if len(image.objects) > MAX_OBJECTS:
        raise InputError(f"{_name(image)} has {len(image.objects):,} boxes, over {MAX_OBJECTS:,}; cut it into tiles")
    return image if image.size else image._replace(size=size)


def assemble(parsed: Parsed, path: Path, format: str) -> Dataset:
    """Join images that have been through `with_size`. All their boxes are repaired in one pass."""
    categories, class_id = _number_classes(parsed)
    images = _with_unique_names([image for _, part in parsed for image in part])
    first = parsed[0][0]
    boxes, problems = _repair_boxes(images)
    made_by = first.info.get("wsis")
    is_quality = isinstance(made_by, dict) and made_by.get("score") == "quality"
    names = tuple(category.name for category in categories)
    samples = tuple(map(partial(_sample, names), images, _instances(images, boxes, class_id, is_quality)))
    noted = chain(*(source.problems for source, _ in parsed), (p for image in images for p in image.problems))
    files = frozenset(image.origin for image in images)
    return Dataset(samples, categories, path, format, first.info, first.extra, (*noted, *problems), files)


def _number_classes(parsed: Parsed) -> tuple[tuple[Category, ...], np.ndarray]:
    """The classes of all the parts, joined by name, and each object's index among them."""
    joined: dict[tuple[str, int], tuple[int, Category]] = {}

    def index(category: Category, seen: Counter[str]) -> int:
        seen[category.name] += 1  # one file may use a name twice, as Roboflow does for its unused category 0
        return joined.setdefault((category.name, seen[category.name]), (len(joined), category))[0]

    tables: list[dict[Hashable, int]] = []
    for source, _ in parsed:
        seen: Counter[str] = Counter()
        tables.append({label: index(category, seen) for label, category in source.categories.items()})
    labels = [[item.label for image in images for item in image.objects] for _, images in parsed]
    new = {str(label) for table, used in zip(tables, labels, strict=True) for label in set(used) - table.keys()}
    added = {name: index(Category(name), Counter()) for name in parsed[0][0].name_classes(new)}
    ids = [map((added | table).__getitem__, used) for table, used in zip(tables, labels, strict=True)]
    return tuple(category for _, category in joined.values()), np.fromiter(chain(*ids), np.int64)


def _with_unique_names(images: list[RawImage]) -> list[RawImage]:
    """Where two splits use one file name, put the split in front of it."""
    uses = Counter(name for name, _ in {(image.file_name, image.split) for image in images})
    return [
        image._replace(file_name=f"{image.split}/{image.file_name}")
        if image.split and uses[image.file_name] > 1
        else image
        for image in images
    ]


def _repair_boxes(images: Sequence[RawImage]) -> tuple[Boxes, list[Problem]]:
    raw = np.fromiter(chain.from_iterable([item.box for image in images for item in image.objects]), float).reshape(
        -1, 4
    )
    owner = np.repeat(np.arange(len(images)), [len(image.objects) for image in images])
    sizes = np.array([image.size for image in images], float).reshape(-1, 2)[owner]
    boxes = clean_boxes(raw, sizes[:, 0], sizes[:, 1])
    place = np.arange(len(owner)) - np.searchsorted(owner, owner)
    problems = [
        _box_problem(images[owner[row]], place[row], kind, cause)
        for kind, cause, found in _faults(raw, boxes, sizes)
        for row in np.flatnonzero(found)
    ]
    return boxes, problems


def _faults(
    raw: Boxes, boxes: Boxes, sizes: Float[np.ndarray, "n 2"]
) -> Iterator[tuple[str, str, Bool[np.ndarray, " n"]]]:
    finite, usable = np.isfinite(raw).all(axis=1), box_area(boxes) > 0
    beyond = ((raw < -_ROUNDING) | (raw > np.tile(sizes, 2) + _ROUNDING)).any(axis=1)
    yield UNUSABLE, "is missing or not a finite number", ~finite
    yield UNUSABLE, "lies outside the image", finite & ~usable
    yield "clipped box", "reaches past the image's edge", usable & beyond
    yield "reordered box", "has its corners swapped", usable & (raw[:, 2:] < raw[:, :2]).any(axis=1)
    yield "widened box", "has no width or no height", usable & (raw[:, 2:] == raw[:, :2]).any(axis=1)


def _box_problem(image: RawImage, place: int, kind: str, cause: str) -> Problem:
    corners = ", ".join(number_text(value, 2) for value in image.objects[place].box)
    return Problem(str(image.origin), kind, f"box {place + 1} of {image.file_name} ({corners}) {cause}")


def _instances(images: Sequence[RawImage], boxes: Boxes, class_id: np.ndarray, is_quality: bool) -> Iterator[Instances]:
    objects = [item for image in images for item in image.objects]
    crowd = np.array([item.crowd for item in objects], bool)
    scored = any(item.score is not None for item in objects)
    scores = np.array([1.0 if item.score is None else item.score for item in objects]) if scored else None
    for start, stop in pairwise(np.cumsum([0, *(len(image.objects) for image in images)]).tolist()):
        score = None if scores is None else scores[start:stop]
        confidence, quality = (None, score) if is_quality else (score, None)
        yield Instances(boxes[start:stop], class_id[start:stop], crowd[start:stop], confidence, quality)


def _sample(class_names: tuple[str, ...], image: RawImage, instances: Instances) -> Sample:
    assert image.size is not None
    extras = tuple(item.extra for item in image.objects)
    return Sample(
        image.file_name,
        image.path,
        *image.size,
        instances,
        _mask_reader(image, image.size, class_names),
        image.split,
        image.id,
        image.extra,
        extras if any(extras) else (),
    )


def _mask_reader(
    image: RawImage, size: tuple[int, int], class_names: tuple[str, ...]
) -> Callable[[], Segmentation] | None:
    if image.read_maps is not None:
        return partial(image.read_maps, *size, class_names)
    draws = [item.draw for item in image.objects]
    return partial(_draw_all, image.origin, image.file_name, draws, size) if any(draws) else None


def _draw_all(origin: Path, file_name: str, draws: Sequence[Draw | None], size: tuple[int, int]) -> Segmentation:
    with blaming(f"{origin}: {file_name}"):
        return Segmentation(tuple(draw(*size) if draw else None for draw in draws))


def _name(image: RawImage) -> str:
    return f"{image.origin}: {image.file_name}"
