"""Labelling from files to files."""

from pathlib import Path

from wsis_jax.core.dataset import Dataset
from wsis_jax.formats.read import read_dataset
from wsis_jax.formats.write import check_output, write_dataset
from wsis_jax.labeling.run import label_dataset
from wsis_jax.labeling.table import DEFAULT_LABELLER, make_labeller


def label(
    data: Path,
    out: Path,
    *,
    method: str = DEFAULT_LABELLER,
    weights: str | Path | None = None,
    size: int | None = None,
    keep_masks: bool = False,
    format: str = "coco",
    images: Path | None = None,
    split: str | None = None,
    limit: int | None = None,
) -> Dataset:
    """`wsis label`: write a mask for every box of `data` to `out`, and return what was written."""
    check_output(out, format, [data])
    dataset = read_dataset(data, images=images, split=split, limit=limit)
    labelled = label_dataset(dataset, make_labeller(method, weights=weights, size=size), keep_masks=keep_masks)
    write_dataset(labelled, out, format)
    return labelled
