"""Writing a YOLO folder that Ultralytics can train on: for segmentation, or without masks for detection."""

from collections import defaultdict
from functools import partial
from itertools import compress
from pathlib import Path

import numpy as np
import yaml

from wsis_jax.core.dataset import Dataset, Sample
from wsis_jax.core.progress import log
from wsis_jax.formats.export import Masks, copy_image, write_each
from wsis_jax.formats.outlines import bridge, part_polygons
from wsis_jax.formats.splits import hold_aside, photo_name

_HELD_ASIDE = 0.1


def write(dataset: Dataset, out: Path) -> None:
    splits = _splits(dataset)
    has_masks = any(any(compress(sample.read_masks(), sample.instances.usable)) for sample in dataset)
    for split, samples in splits.items():
        (out / "labels" / split).mkdir(parents=True)
        write_each(samples, partial(_write_one, out, split, has_masks))
    if crowds := sum(int(sample.instances.crowd.sum()) for sample in dataset):
        log.warning("YOLO has no crowd regions, so %d are left out", crowds)
    folders = {split: f"images/{split}" for split in splits}
    first = next(iter(folders.values()), "images")
    # Without a `path`, Ultralytics looks beside the YAML, so the folder can move.
    config = {
        "train": first,
        "val": folders.get("test", first),
        **folders,
        "names": dict(enumerate(dataset.class_names)),
    }
    out.mkdir(exist_ok=True)
    (out / "data.yaml").write_text(yaml.safe_dump(config, sort_keys=False, allow_unicode=True), encoding="utf-8")


def _write_one(out: Path, split: str, as_polygons: bool, name: str, sample: Sample, masks: Masks) -> None:
    copy_image(sample, out / "images" / split, name)
    (out / "labels" / split / f"{name}.txt").write_text(_rows(sample, masks, as_polygons))


def _splits(dataset: Dataset) -> dict[str, list[Sample]]:
    """Training needs a train and a val. Splits of other names are training images."""
    splits = defaultdict(list)
    for sample in dataset:
        splits[sample.split if sample.split in ("val", "test") else "train"].append(sample)
    if list(splits) == ["train"] and len({photo_name(sample) for sample in dataset}) > 1:
        train, val = hold_aside(dataset, _HELD_ASIDE)
        log.info("YOLO needs a validation split, so %d images are held aside as val", len(val))
        return {"train": list(train), "val": list(val)}
    if len(splits) == 1:
        log.warning("there is one split only, so data.yaml names it as both train and val")
    return splits


def _rows(sample: Sample, masks: Masks, as_polygons: bool) -> str:
    instances, rows = sample.instances, []
    for index in np.flatnonzero(instances.usable):
        box, mask = instances.xyxy[index], masks[index]
        if not as_polygons:
            points = np.array([(box[:2] + box[2:]) / 2, box[2:] - box[:2]])
        elif not mask:  # Ultralytics cannot read a box among polygons
            points = box[[0, 1, 2, 1, 2, 3, 0, 3]].reshape(4, 2)
        elif parts := part_polygons(mask):
            points = bridge(parts)
        else:
            continue
        shares = (points / (sample.width, sample.height)).ravel().tolist()
        rows.append(("%d" + " %.6f" * len(shares) + "\n") % (instances.class_id[index], *shares))
    return "".join(rows)
