"""Running a labeller over a dataset, on all cores."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from jaxtyping import Bool
from threadpoolctl import threadpool_limits

from wsis_jax.core.dataset import Dataset, Sample, Segmentation
from wsis_jax.core.images import Rgb
from wsis_jax.core.masks import Mask
from wsis_jax.core.progress import log, progress
from wsis_jax.core.threads import core_count, thread_map
from wsis_jax.core.version import VERSION
from wsis_jax.labeling.finish import Claim, finish
from wsis_jax.labeling.labeller import Labeller, Prompts
from wsis_jax.labeling.store import StoredMasks

_FEW = 10  # cached images that are not worth a message, such as those that a time estimate labels


def label_dataset(dataset: Dataset, labeller: Labeller, *, keep_masks: bool = False) -> Dataset:
    """The dataset with a mask and its quality for every box. The masks stay in the cache until they are read.

    Crowds pass through, and with `keep_masks` so does every mask that the dataset has. An unusable box gets an
    empty mask.
    """
    dataset.verify_images()
    jobs = _plan(dataset, labeller, keep_masks)
    with threadpool_limits(1, "blas"):  # boxes are on threads already, and BLAS's own would spin
        _fill_cache(jobs, labeller)
    kept = any((job.kept & ~job.sample.instances.crowd).any() for job in jobs)
    score = "confidence" if any(sample.instances.confidence is not None for sample in dataset) else "quality"
    made_by = {"score": score, **provenance(labeller), "box_only": not (labeller.pretrained_on_masks or kept)}
    info = {**dataset.info, "wsis": made_by}
    return replace(dataset, samples=tuple(job.result() for job in jobs), info=info)


def count_unlabelled(dataset: Dataset, labeller: Labeller) -> int:
    """The images that `label_dataset` would have to work on if it kept the dataset's masks."""
    return sum(bool(job.stored and not job.stored.exists()) for job in _plan(dataset, labeller, keep_masks=True))


def claim_boxes(labeller: Labeller, scenes: Iterable[tuple[Rgb, Prompts]]) -> Iterator[list[Claim]]:
    """Each image's claims. Threads take single boxes, so one crowded image fills the cores as many plain ones do."""

    def tasks() -> Iterator[tuple[Any, Prompts, int]]:
        for image, prompts in scenes:
            prepared = labeller.prepare(image, prompts)
            yield from ((prepared, prompts, index) for index in range(len(prompts.xyxy)))

    def claim(prepared: Any, prompts: Prompts, index: int) -> tuple[Claim, int]:
        mask = labeller.segment(prepared, index)
        return Claim.of(mask if prompts.sure[index] else replace(mask, hold=1.0)), len(prompts.xyxy)

    results = thread_map(lambda task: claim(*task), tasks())
    for first, count in results:
        yield [first, *(other for other, _ in itertools.islice(results, count - 1))]


@dataclass(frozen=True, eq=False)
class _Job:
    """Where each of one image's masks comes from."""

    sample: Sample
    prompts: Prompts
    kept: Bool[np.ndarray, " n"]  # the objects whose masks pass through
    stored: StoredMasks | None  # None if no box needs a mask

    @classmethod
    def plan(cls, sample: Sample, class_names: Sequence[str], labeller_key: str, keep_masks: bool) -> "_Job":
        kept = sample.instances.crowd
        if keep_masks and sample.read_segmentation:
            kept = kept | np.array([bool(mask and mask.area) for mask in sample.read_segmentation().masks], bool)
        needed, prompts = (sample.instances.usable & ~kept).any(), Prompts.of(sample.instances, class_names)
        return cls(sample, prompts, kept, StoredMasks.of(sample, prompts, labeller_key) if needed else None)

    def scene(self) -> tuple[Rgb, Prompts]:
        return self.sample.read_image(), self.prompts

    def result(self) -> Sample:
        instances = self.sample.instances
        quality = np.zeros(len(instances))
        if self.stored:
            quality[instances.usable] = self.stored.quality().round(4)
        quality = np.where(self.kept, 1.0 if instances.quality is None else instances.quality, quality)
        instances = replace(instances, quality=quality)
        return replace(self.sample, instances=instances, read_segmentation=self.read_segmentation)

    def read_segmentation(self) -> Segmentation:
        made: dict[int, Mask | None] = {}
        if self.stored:
            made = dict(zip(np.flatnonzero(self.sample.instances.usable), self.stored.masks(), strict=True))
        given = self.sample.read_masks() if self.kept.any() else ()
        return Segmentation(tuple(given[i] if kept else made.get(i, Mask.empty()) for i, kept in enumerate(self.kept)))


def _plan(dataset: Dataset, labeller: Labeller, keep_masks: bool) -> list[_Job]:
    plan = partial(_Job.plan, class_names=dataset.class_names, labeller_key=labeller.key, keep_masks=keep_masks)
    return list(thread_map(plan, dataset))


def _fill_cache(jobs: Sequence[_Job], labeller: Labeller) -> None:
    wanted = {job.stored: job for job in jobs if job.stored}
    missing = {stored: job for stored, job in wanted.items() if not stored.exists()}
    if len(wanted) - len(missing) > _FEW:
        log.info("the masks of %d of %d images are in the cache", len(wanted) - len(missing), len(wanted))
    scenes = thread_map(_Job.scene, missing.values(), ahead=core_count())
    for stored, claims in progress(zip(missing, claim_boxes(labeller, scenes), strict=True), "labelling", len(missing)):
        stored.write(finish(claims), [claim.quality for claim in claims])


def provenance(labeller: Labeller) -> dict[str, Any]:
    return {
        "method": labeller.name,
        "pretrained_on_masks": labeller.pretrained_on_masks,
        "labeller_key": labeller.key,
        "version": VERSION,
    }
