"""Writing a dataset in any format, without harming what is already there."""

from collections.abc import Sequence
from pathlib import Path

from wsis_jax.core.dataset import Dataset
from wsis_jax.core.errors import InputError
from wsis_jax.core.files import atomic_path
from wsis_jax.formats import coco

FORMATS = ("coco", "coco-polygons", "coco-results", "cvat", "voc", "yolo")


def write_dataset(dataset: Dataset, out: Path | str, format: str = "coco") -> None:
    with atomic_path(Path(out)) as draft:
        {"coco": coco.write, "coco-results": coco.write_results}[format](dataset, draft)


def check_output(out: Path | str, format: str, inputs: Sequence[Path]) -> None:
    if any(Path(out).resolve() == Path(path).resolve() for path in inputs):
        raise InputError(f"{out}: --out is an input; choose another path")
