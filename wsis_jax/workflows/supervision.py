"""Where a run's training masks come from: a labeller, the dataset itself, or a file."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from ml_collections import ConfigDict

from wsis_jax.core.cache import content_key
from wsis_jax.core.dataset import Dataset, Sample, Segmentation
from wsis_jax.core.errors import InputError
from wsis_jax.core.geometry import pixel_window, widen
from wsis_jax.core.masks import Mask
from wsis_jax.core.packed import pack_masks
from wsis_jax.core.progress import log
from wsis_jax.core.threads import thread_map
from wsis_jax.formats.read import read_predictions
from wsis_jax.labeling.labeller import Labeller
from wsis_jax.labeling.merge import corrected
from wsis_jax.labeling.run import label_dataset, provenance
from wsis_jax.labeling.table import make_labeller
from wsis_jax.runs.folder import Run

_VOID_REACH = 6  # pixels past a box


@dataclass(frozen=True)
class Supervision:
    dataset: Dataset  # it has no mask that training may not see
    labeller: Labeller | None  # for the boxes that have none
    origin: dict[str, Any]  # for the run's records

    @classmethod
    def choose(
        cls, dataset: Dataset, config: ConfigDict, masks: Path | str | None, method_given: bool
    ) -> "Supervision":
        """A `wsis label` output brings its own masks, unless a method was asked for by name."""
        dataset = _with_void_ignored(dataset)
        if masks is not None:
            return cls._from_file(dataset, Path(masks), config)
        if config.method == "given" or (dataset.made_by and not method_given):
            if not any(sample.read_segmentation for sample in dataset):
                raise InputError(f"{dataset.source}: it has no masks to train on; choose a labeller with --method")
            log.info("training on the masks of %s", dataset.source)
            return cls(dataset, None, _origin(dataset))
        dataset = _with_chosen_masks(dataset, config)
        kept, boxes = sum(thread_map(_count_masks, dataset)), sum(int(s.instances.usable.sum()) for s in dataset)
        if kept == boxes:
            log.info("every box has a mask, so it trains on those")
            return cls(dataset, None, _origin(dataset))
        labeller = _labeller(config)
        own = f"keeping the dataset's {kept:,} masks; " if kept else ""
        note = ", and was pretrained on masks" * labeller.pretrained_on_masks
        log.info("%s%s labels %s boxes%s", own, labeller.name, f"{boxes - kept:,}", note)
        origin = {**provenance(labeller), "kept_masks": kept, "box_only": not (kept or labeller.pretrained_on_masks)}
        return cls(dataset, labeller, origin)

    @classmethod
    def _from_file(cls, dataset: Dataset, file: Path, config: ConfigDict) -> "Supervision":
        given = read_predictions(file, dataset)
        merged = corrected(dataset.without_masks(), given)
        bare = sum(sample.read_segmentation is None and sample.instances.usable.any() for sample in merged)
        if not any(sample.read_segmentation for sample in merged):
            raise InputError(f"{file}: it has no masks for any training image")
        if not bare or config.method == "given":
            return cls(merged, None, _origin(given))
        log.warning("%s has no masks for %d training images; %s labels those", file, bare, config.method)
        labeller = _labeller(config)
        return cls(merged, labeller, {**_origin(given), "rest": provenance(labeller), "box_only": False})

    def after(self, init: Run | None) -> "Supervision":
        """What starts from weights that saw masks is not box-only."""
        if init is None:
            return self
        box_only = bool(self.origin["box_only"] and init.masks.get("box_only"))
        return replace(self, origin={**self.origin, "init": init.masks, "box_only": box_only})

    def key(self) -> str:
        return content_key(list(thread_map(pack_masks, self.dataset)), self.labeller and self.labeller.key)

    def labelled(self, images: slice = slice(None)) -> Dataset:
        part = replace(self.dataset, samples=self.dataset.samples[images])
        return label_dataset(part.without_confidence(), self.labeller, keep_masks=True) if self.labeller else part


def _with_void_ignored(dataset: Dataset) -> Dataset:
    """VOC leaves a band along each outline void. As an ignore region of the masks, it is not taught as background."""

    def read(sample: Sample) -> Segmentation:
        assert sample.read_segmentation
        whole = sample.read_segmentation()
        if (void := whole.void) is None:
            return whole
        near = (pixel_window(box, sample.width, sample.height) for box in widen(sample.instances.xyxy, 0, _VOID_REACH))
        bands = (Mask.tight(void[window.slices], window.x0, window.y0) for window in near)
        return Segmentation(tuple(m and m.with_ignored(band) for m, band in zip(whole.masks, bands, strict=True)))

    samples = (replace(s, read_segmentation=s.read_segmentation and partial(read, s)) for s in dataset)
    return replace(dataset, samples=tuple(samples))


def _with_chosen_masks(dataset: Dataset, config: ConfigDict) -> Dataset:
    """With the masks of `mask_classes`, on `mask_share` of the images. Their names alone decide which."""
    if not config.keep_masks:
        return dataset.without_masks()
    if unknown := [name for name in config.mask_classes if name not in dataset.class_names]:
        raise InputError(f"data.mask_classes: {dataset.source} has no class {unknown[0]!r}")
    wanted = np.isin(dataset.class_names, config.mask_classes or dataset.class_names)
    having = [s for s in dataset if s.read_segmentation and wanted[s.instances.class_id].any()]
    chosen = set(sorted(having, key=lambda s: content_key(s.file_name))[: round(config.mask_share * len(dataset))])

    def read(sample: Sample) -> Segmentation:
        pairs = zip(sample.read_masks(), wanted[sample.instances.class_id], strict=True)
        return Segmentation(tuple(mask if keep else None for mask, keep in pairs))

    samples = (replace(s, read_segmentation=partial(read, s) if s in chosen else None) for s in dataset)
    return replace(dataset, samples=tuple(samples))


def _count_masks(sample: Sample) -> int:
    return sum(bool(mask and mask.area) for mask in sample.read_instances()[sample.instances.usable].masks or ())


def _labeller(config: ConfigDict) -> Labeller:
    return make_labeller(config.method, **{name: config[name] for name in ("weights", "crf", "voters", "agree")})


def _origin(given: Dataset) -> dict[str, Any]:
    made_by = given.made_by or {"method": "given"}
    return {**made_by, "file": given.source and given.source.name, "box_only": made_by.get("box_only", False)}
