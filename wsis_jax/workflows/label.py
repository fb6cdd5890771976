"""Labelling from files to files, and joining the results."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from wsis_jax.core.dataset import Dataset
from wsis_jax.core.errors import InputError
from wsis_jax.core.progress import log
from wsis_jax.formats.coco_ids import with_ids
from wsis_jax.formats.read import read_dataset, read_images, read_predictions
from wsis_jax.formats.text import blaming
from wsis_jax.formats.write import check_output, write_dataset
from wsis_jax.labeling.merge import corrected, join_shards, take_shard
from wsis_jax.labeling.run import label_dataset
from wsis_jax.labeling.table import make_labeller
from wsis_jax.runs.marker import is_run
from wsis_jax.workflows.boxes import with_boxes


def label(
    data: Path | str,
    out: Path | str,
    *,
    method: str | None = None,
    weights: str | Path | None = None,
    size: int | None = None,
    voters: Sequence[str] = (),
    agree: int | None = None,
    crf: bool = False,
    boxes: Path | str | None = None,
    min_score: float = 0.0,
    keep_masks: bool = False,
    max_score: float | None = None,
    shard: tuple[int, int] | None = None,
    format: str = "coco",
    images: Path | str | None = None,
    split: str | None = None,
    limit: int | None = None,
) -> Dataset:
    """`wsis label`: write a mask for every box of `data` to `out`, and return what was written."""
    if shard and (format != "coco" or max_score is not None):
        raise InputError("a shard is a whole COCO file; give --format and --max-score to wsis merge instead")
    if (boxes and keep_masks) or (min_score and not boxes):
        raise InputError("--min-score goes with --boxes, and --keep-masks does not")
    dataset = (read_images if boxes else read_dataset)(data, images=images, split=split, limit=limit)
    if not boxes:
        dataset.check_not_semantic(data)
    check_output(out, format, dataset, *_files_of(boxes), *_files_of(weights))
    weights = weights or (boxes if method == "yolo-grid" and is_run(boxes) else None)
    labeller = make_labeller(method, weights=weights, size=size, voters=voters, agree=agree, crf=crf)
    if not method and not weights:
        log.info("labelling with %s, which was pretrained on masks; --method dino is box-only", labeller.name)
    dataset, record = take_shard(dataset, *shard) if shard else (dataset, None)
    dataset = with_boxes(dataset, boxes, min_score) if boxes else dataset.without_confidence()
    labelled = label_dataset(dataset, labeller, keep_masks=keep_masks)
    if boxes:
        box_only = labelled.made_by["box_only"] and dataset.made_by.get("masks", {}).get("box_only", True)
        labelled = labelled.with_made_by(boxes=Path(boxes).name, box_only=box_only)
    if record:
        labelled = labelled.with_made_by(shard=record)
    return _write(labelled, out, format, max_score)


def merge(
    parts: Sequence[Path | str],
    out: Path | str,
    *,
    corrections: Sequence[Path | str] = (),
    max_score: float | None = None,
    format: str = "coco",
    images: Path | str | None = None,
) -> Dataset:
    """`wsis merge`: join the shards of a job, or take one whole file, and put corrected images in place of its own."""
    datasets = [read_predictions(part, None, images=images) for part in parts]
    for dataset in datasets:
        check_output(out, format, dataset, *corrections)
        if len(datasets) > 1 and "shard" not in dataset.made_by:
            raise InputError(
                f"{dataset.source}: --shard did not write it; a file of corrections goes after --corrections"
            )
    with blaming(f"{parts[0]}: the records of its job's shards"):
        merged = join_shards(datasets) if "shard" in datasets[0].made_by else datasets[0]
    for file in corrections:
        fixed = read_predictions(file, merged)
        fixed.check_not_semantic(file)
        merged = corrected(merged, _trusted(fixed))
        merged = merged.with_made_by(box_only=False, corrected=True) if merged.made_by else merged
    return _write(merged, out, format, max_score)


def _files_of(source: Path | str | None) -> list[Path]:
    if is_run(source):
        from wsis_jax.runs.folder import Run

        return Run.open(source or "").files()
    return [] if source is None else [Path(source)]


def _trusted(corrections: Dataset) -> Dataset:
    samples = [
        replace(sample, instances=replace(sample.instances, confidence=None, quality=np.ones(len(sample.instances))))
        for sample in corrections
    ]
    return replace(corrections, samples=tuple(samples))


def _write(dataset: Dataset, out: Path | str, format: str, max_score: float | None) -> Dataset:
    if max_score is not None:
        doubtful = [s for s in with_ids(dataset) if (s.instances.score[~s.instances.crowd] <= max_score).any()]
        log.info("%d of %d images have a mask that scores %g or less", len(doubtful), len(dataset), max_score)
        dataset = replace(dataset, samples=tuple(doubtful))
    write_dataset(dataset, out, format)
    log.info("wrote %d objects in %d images to %s", sum(len(s.instances) for s in dataset), len(dataset), out)
    return dataset
