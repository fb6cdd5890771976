"""Reading a dataset in any format."""

import importlib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path

from wsis_jax.core.dataset import Dataset, Problem
from wsis_jax.core.errors import InputError
from wsis_jax.core.images import IMAGE_SUFFIXES
from wsis_jax.core.memory import collector_paused
from wsis_jax.core.progress import log
from wsis_jax.formats import coco, maps
from wsis_jax.formats.assemble import UNUSABLE, assemble, with_size
from wsis_jax.formats.layout import find_parts
from wsis_jax.formats.source import Entry, Part, RawImage, Request, Source, split_name
from wsis_jax.formats.text import files_under

_NAMED_PROBLEMS = 5


def read_dataset(
    path: Path | str,
    *,
    images: Path | str | None = None,
    split: str | None = None,
    limit: int | None = None,
    need_masks: bool = False,
) -> Dataset:
    """The boxes of a folder or an annotation file. Masks are decoded only when a sample is asked for them.

    `need_masks` makes a bare VOC split name mean its Segmentation list, where it has one.
    """
    dataset = _read(Path(path), Request(_folder(images), split, need_masks), limit)
    summarise_problems(dataset)
    return dataset


def read_leniently(
    path: Path | str, *, images: Path | str | None = None, split: str | None = None, limit: int | None = None
) -> tuple[Dataset, list[InputError]]:
    """The images whose annotations can be read, and the errors of the others."""
    failures: list[InputError] = []
    return _read(Path(path), Request(_folder(images), split), limit, failures), failures


@collector_paused()
def _read(path: Path, request: Request, limit: int | None, failures: list[InputError] | None = None) -> Dataset:
    parts = _parts(path)
    parsed: list[tuple[Source, list[RawImage]]] = []
    for part, source, entries in _select(path, parts, request):
        room = None if limit is None else limit - sum(len(images) for _, images in parsed)
        parsed.append((source, list(islice(_parse(entries, part, failures), room))))
    # A shard of a small job, or the doubtful share of a good one, may rightly be empty.
    is_ours = not request.split and any("wsis" in source.info for source, _ in parsed)
    if not any(images for _, images in parsed) and not failures and not is_ours:
        raise _no_such_split(path, request) if request.split else InputError(f"{path}: the annotations name no images")
    dataset = assemble(parsed, path, parts[0].format)
    return replace(dataset, files=dataset.files | {part.path for part in parts})


def list_splits(path: Path | str) -> tuple[str, ...]:
    """The bare names of the splits that hold images."""
    return tuple(name for name in _split_names(Path(path), Request()) if "/" not in name)


def read_images(
    path: Path | str, *, images: Path | str | None = None, split: str | None = None, limit: int | None = None
) -> Dataset:
    """The images of a dataset, of a plain folder, or one image."""
    path = Path(path)
    if find_parts(path):
        return _read(path, Request(_folder(images), split), limit)
    root, files = (path, files_under(path, *IMAGE_SUFFIXES)) if path.is_dir() else (path.parent, [path])
    if split is not None:
        files = [file for file in files if split_name(split) in map(split_name, file.relative_to(root).parts[:-1])]
    if not files:
        raise InputError(f"{path}: holds no images" + (f" in a folder named {split}" if split else ""))
    found = [with_size(RawImage(file, file.relative_to(root).as_posix(), file, None, ())) for file in files[:limit]]
    return assemble([(Source(()), found)], path, "images")


@collector_paused()
def read_predictions(path: Path | str, truth: Dataset | None, *, images: Path | str | None = None) -> Dataset:
    """Predictions in any format, or a bare COCO results list, whose ids are those of `truth`, or class maps."""
    path = Path(path)
    if truth is not None and path.is_dir() and not find_parts(path) and files_under(path, ".png"):
        return maps.read_maps(path, truth)
    if truth is not None and coco.is_results_list(path):
        source = coco.open_results(path, truth)
        return assemble([(source, [with_size(entry()) for entry in source.entries])], path, "coco-results")
    return _read(path, Request(_folder(images)), None)


def _folder(images: Path | str | None) -> Path | None:
    if images is not None and not Path(images).is_dir():
        raise InputError(f"{images}: --images must name a folder")
    return None if images is None else Path(images)


def _parts(path: Path) -> list[Part]:
    if parts := find_parts(path):
        return parts
    raise InputError(f"{path}: found no VOC, SBD, COCO, YOLO, CVAT XML or LabelMe annotations")


def _open(part: Part, request: Request) -> Source:
    # A format's module is imported when it is used, because some need libraries that are slow to load.
    return importlib.import_module(f"wsis_jax.formats.{part.format}").open_source(part, request)


def _select(path: Path, parts: Sequence[Part], request: Request) -> Iterator[tuple[Part, Source, Iterable[Entry]]]:
    """Each part that has images of the split, with those images. A part named for another split is not opened."""
    wanted = request.split and split_name(request.split)
    for part in parts:
        if wanted is None or wanted == part.split:
            source = _open(part, request)
            yield part, source, source.splits.get(wanted or "", source.entries)
        elif part.split is None or len(parts) == 1:
            source = _open(part, request)
            yield part, source, source.splits.get(wanted, ())


def _parse(entries: Iterable[Entry], part: Part, failures: list[InputError] | None) -> Iterator[RawImage]:
    for entry in entries:
        try:
            image = with_size(entry())
        except InputError as error:
            if failures is None:
                raise
            failures.append(error)
        else:
            yield image._replace(split=part.split) if part.split and not image.split else image


def _split_names(path: Path, request: Request) -> list[str]:
    names: list[str] = []
    for part in _parts(path):
        splits = {part.split: [part]} if part.split else _open(part, request).splits
        names += [name for name, entries in splits.items() if any(True for _ in entries)]
    return list(dict.fromkeys(names))


def _no_such_split(path: Path, request: Request) -> InputError:
    names = _split_names(path, replace(request, split=None))
    choices = f"its splits are {', '.join(names)}" if names else "it has no splits"
    return InputError(f"{path}: the split {request.split!r} is unknown or empty; {choices}")


def summarise_problems(dataset: Dataset) -> None:
    unusable: list[Problem] = [problem for problem in dataset.problems if problem.kind == UNUSABLE]
    for problem in unusable[:_NAMED_PROBLEMS]:
        log.warning("%s: %s", problem.file, problem.message)
    if counts := Counter(problem.kind for problem in dataset.problems):
        found = ", ".join(f"{kind}: {count:,}" for kind, count in counts.items())
        log.warning("%s: %s; `wsis check` lists them", dataset.source, found)
