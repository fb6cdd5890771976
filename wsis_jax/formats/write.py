"""Writing a dataset in any format, without harming what is already there."""

import os
import pkgutil
import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from wsis_jax.core.dataset import Dataset
from wsis_jax.core.errors import InputError
from wsis_jax.core.files import atomic_path, folder_key
from wsis_jax.core.memory import collector_paused

MARKER = ".wsis"  # in a folder that we wrote: a digest of its files as we left them


class Format(NamedTuple):
    writer: str  # of this package; imported when it is used
    is_folder: bool = False


FORMATS = {
    "coco": Format("coco_write:write"),
    "coco-polygons": Format("coco_write:write_polygons"),
    "coco-results": Format("coco_write:write_results"),
    "cvat": Format("cvat:write"),
    "maps": Format("maps:write", is_folder=True),
    "voc": Format("voc_write:write", is_folder=True),
    "yolo": Format("yolo_write:write", is_folder=True),
}


@collector_paused()
def write_dataset(dataset: Dataset, out: Path | str, format: str = "coco") -> None:
    """The output appears whole or not at all."""
    _check_place(Path(out), format)
    write = partial(pkgutil.resolve_name(f"wsis_jax.formats.{FORMATS[format].writer}"), dataset)
    if FORMATS[format].is_folder:
        write_folder(out, write)
    else:
        with atomic_path(_absolute(out)) as draft:
            write(draft)


def write_folder(out: Path | str, make: Callable[[Path], None]) -> None:
    """Have a folder made under a free name, and put it in place of nothing, or of one that we wrote."""
    out = _absolute(out)
    with atomic_path(out) as draft:
        make(draft)
        (draft / MARKER).write_text(folder_key(draft, MARKER))
        if out.exists():
            check_folder(out)
            shutil.rmtree(out)


def _absolute(path: Path | str) -> Path:
    return Path(os.path.abspath(path))  # noqa: PTH100 - unlike resolve, it follows no link


def check_output(out: Path | str, format: str, dataset: Dataset, *other_inputs: Path | str) -> None:
    """Refuse, before any long work, an output that cannot be written or that would replace an input."""
    check_not_input(out, dataset, *other_inputs)
    _check_place(Path(out), format)


def check_not_input(out: Path | str, dataset: Dataset, *other_inputs: Path | str) -> None:
    out = Path(out)
    if out.exists():
        inputs = {*dataset.files, *(sample.path for sample in dataset), *map(Path, other_inputs)}
        for path in filter(Path.exists, inputs | {dataset.source or out / MARKER / MARKER}):
            if path.samefile(out) or (out.is_dir() and path.resolve().is_relative_to(out.resolve())):
                raise InputError(f"{out}: --out would replace the input {path}; choose another path")
    parent = next(folder for folder in out.absolute().parents if folder.exists())
    if not parent.is_dir() or not os.access(parent, os.W_OK):
        raise InputError(f"{out}: {parent} is not a folder that can be written to; choose another --out")


def _check_place(out: Path, format: str) -> None:
    if format not in FORMATS:
        raise InputError(f"there is no format {format!r}; choose one of {', '.join(FORMATS)}")
    if out.exists() and out.is_dir() != FORMATS[format].is_folder:
        raise InputError(f"{out}: the format {format} is a {'file' if out.is_dir() else 'folder'}, and this is not one")
    if out.is_dir():
        check_folder(out)


def check_folder(out: Path) -> None:
    marker = out / MARKER
    if out.is_file():
        raise InputError(f"{out}: a folder is to be written, and this is a file")
    if out.is_dir() and any(out.iterdir()) and not (marker.is_file() and marker.read_text() == folder_key(out, MARKER)):
        raise InputError(f"{out}: it holds files that wsis did not write, or that have changed; choose another path")
