"""Where a run's training masks come from: a labeller, the dataset itself, or a file."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ml_collections import ConfigDict

from wsis_jax.core.cache import content_key
from wsis_jax.core.dataset import Dataset, Sample
from wsis_jax.core.errors import InputError
from wsis_jax.core.progress import log
from wsis_jax.core.threads import thread_map
from wsis_jax.formats.read import read_predictions
from wsis_jax.labeling.labeller import Labeller
from wsis_jax.labeling.merge import corrected
from wsis_jax.labeling.run import label_dataset, provenance
from wsis_jax.labeling.table import make_labeller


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
        method = config.method
        if masks is not None:
            return cls._from_file(dataset, Path(masks), config)
        if method == "given" or (dataset.made_by and not method_given):
            if not any(sample.read_segmentation for sample in dataset):
                raise InputError(f"{dataset.source}: it has no masks to train on; choose a labeller with --method")
            log.info("training on the masks of %s", dataset.source)
            return cls(dataset, None, _origin(dataset))
        labeller = _labeller(config)
        kept = config.keep_masks and any(sample.read_segmentation for sample in dataset)
        origin = {**provenance(labeller), "kept_masks": kept, "box_only": not (kept or labeller.pretrained_on_masks)}
        return cls(dataset if kept else dataset.without_masks(), labeller, origin)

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

    def key(self) -> str:
        return content_key(list(thread_map(_mask_key, self.dataset)), self.labeller and self.labeller.key)

    def labelled(self, images: slice = slice(None)) -> Dataset:
        part = replace(self.dataset, samples=self.dataset.samples[images])
        return (
            part if self.labeller is None else label_dataset(part.without_confidence(), self.labeller, keep_masks=True)
        )


def _labeller(config: ConfigDict) -> Labeller:
    return make_labeller(config.method, **{name: config[name] for name in ("weights", "crf", "voters", "agree")})


def _origin(given: Dataset) -> dict[str, Any]:
    made_by = given.made_by or {"method": "given"}
    return {**made_by, "file": given.source and given.source.name, "box_only": made_by.get("box_only", False)}


def _mask_key(sample: Sample) -> str:
    return content_key([mask and (mask.x0, mask.y0, mask.pixels) for mask in sample.read_instances().masks or ()])
