"""Where an output may go: never over an input, or over a folder that holds anyone's work."""

import os
from collections.abc import Callable
from pathlib import Path

from wsis_jax.core.dataset import Dataset
from wsis_jax.core.errors import InputError
from wsis_jax.core.files import folder_key, replaced_folder

MARKER = ".wsis"  # in a folder that we wrote: a digest of its files as we left them


def write_folder(out: Path | str, make: Callable[[Path], None]) -> None:
    """Have a folder made under a free name, and put it in place of nothing, or of one that we wrote."""
    with replaced_folder(Path(out).resolve()) as draft:
        make(draft)
        (draft / MARKER).write_text(folder_key(draft, MARKER))
        check_folder(Path(out))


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


def check_folder(out: Path) -> None:
    marker = out / MARKER
    if out.is_file():
        raise InputError(f"{out}: a folder is to be written, and this is a file")
    if out.is_dir() and any(out.iterdir()) and not (marker.is_file() and marker.read_text() == folder_key(out, MARKER)):
        raise InputError(f"{out}: it holds files that wsis did not write, or that have changed; choose another path")
