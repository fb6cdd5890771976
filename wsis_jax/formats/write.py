"""Writing a dataset in any format."""

import os
import pkgutil
from functools import partial
from pathlib import Path
from typing import NamedTuple

from wsis_jax.core.dataset import Dataset
from wsis_jax.core.errors import InputError
from wsis_jax.core.files import atomic_path
from wsis_jax.core.memory import collector_paused
from wsis_jax.formats.outputs import check_folder, check_not_input, write_folder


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
        with atomic_path(Path(os.path.abspath(out)), alone=True) as draft:  # noqa: PTH100 - unlike resolve, it follows no link
            write(draft)


def check_output(out: Path | str, format: str, dataset: Dataset, *other_inputs: Path | str) -> None:
    """Refuse, before any long work, an output that cannot be written or that would replace an input."""
    check_not_input(out, dataset, *other_inputs)
    _check_place(Path(out), format)


def _check_place(out: Path, format: str) -> None:
    if format not in FORMATS:
        raise InputError(f"there is no format {format!r}; choose one of {', '.join(FORMATS)}")
    if out.exists() and out.is_dir() != FORMATS[format].is_folder:
        raise InputError(f"{out}: the format {format} is a {'file' if out.is_dir() else 'folder'}, and this is not one")
    if out.is_dir():
        check_folder(out)
