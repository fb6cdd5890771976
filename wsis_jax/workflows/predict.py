"""Predicting from files to files."""

from pathlib import Path

from wsis_jax.core.dataset import Dataset
from wsis_jax.formats.read import read_images
from wsis_jax.formats.write import check_output, write_dataset
from wsis_jax.inference.predictor import Predictor
from wsis_jax.runs.folder import Run


def predict(
    run: Path | str,
    data: Path | str,
    out: Path | str,
    *,
    min_score: float = 0.0,
    step: int | None = None,
    format: str = "coco",
    images: Path | str | None = None,
    split: str | None = None,
    limit: int | None = None,
) -> Dataset:
    """`wsis predict`: write what a run finds in a dataset, a folder of images or one image, and return it."""
    opened = Run.open(run)
    dataset = read_images(data, images=images, split=split, limit=limit)
    check_output(out, format, dataset, *opened.files())
    found = Predictor(opened, step).predict_dataset(dataset, min_score)
    if format == "coco-results":  # such a list has no names, so its ids must be those of the data
        found = found.with_ids_of(dataset.categories)
    write_dataset(found, out, format)
    return found
