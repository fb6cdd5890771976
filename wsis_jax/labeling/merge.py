"""Splitting a job into shards, and joining shards and corrections into one dataset."""

from collections.abc import Sequence
from dataclasses import replace

from wsis_jax.core.cache import content_key
from wsis_jax.core.dataset import Category, Dataset, Sample
from wsis_jax.core.errors import InputError
from wsis_jax.evaluation.alignment import align, source_of
from wsis_jax.formats.coco_ids import with_ids


def take_shard(dataset: Dataset, index: int, count: int) -> tuple[Dataset, dict[str, int | str]]:
    """Every `count`th image from `index`, numbered as in the whole, and the record by which `join_shards` knows it."""
    if not 0 <= index < count:
        raise InputError(f"--shard {index}/{count}: shards count from 0, so the first number must be under the second")
    whole = with_ids(dataset)
    job = content_key([(sample.file_name, sample.instances.xyxy) for sample in whole])
    record: dict[str, int | str] = {"index": index, "count": count, "job": job, "images": len(whole)}
    return replace(whole, samples=whole.samples[index::count]), record


def join_shards(parts: Sequence[Dataset]) -> Dataset:
    """What one machine would have made, from all the shards of a job in any order."""
    first, by_index = parts[0], {part.made_by["shard"]["index"]: part for part in parts}
    for part in parts:
        if _job(part) != _job(first):
            raise InputError(f"{part.source}: it is a shard of other data or options than {first.source}")
    count = first.made_by["shard"]["count"]
    if missing := [str(index) for index in range(count) if index not in by_index]:
        raise InputError(
            f"{first.source}: its job has {count} shards, and these are missing: {', '.join(missing[:20])}"
        )
    placed = {index + count * n: sample for index, part in by_index.items() for n, sample in enumerate(part)}
    if len(placed) != first.made_by["shard"]["images"]:
        raise InputError(f"{first.source}: the shards hold {len(placed)} images, which is not the job's number")
    made_by = {name: value for name, value in first.made_by.items() if name != "shard"}
    samples = tuple(placed[place] for place in sorted(placed))
    return replace(first, samples=samples, info={**first.info, "wsis": made_by})


def corrected(dataset: Dataset, corrections: Dataset) -> Dataset:
    """The dataset with the objects of `corrections` on the images that both have. Classes are matched by name."""
    alignment = align(dataset, corrections)
    if not alignment.pairs:
        raise InputError(f"{source_of(corrections)}: none of its images is in {dataset.source}")
    categories = (*dataset.categories, *map(Category, alignment.unknown_classes))
    names = [category.name for category in categories]
    # Where two categories share a name, as in Roboflow's files, the later is the one in use.
    numbers = [len(names) - 1 - names[::-1].index(name) for name in alignment.class_names]
    changed = {pair.true.file_name: pair.found for pair in alignment.pairs}
    samples = tuple(_with_objects(s, changed[s.file_name], numbers) if s.file_name in changed else s for s in dataset)
    return replace(dataset, samples=samples, categories=categories)


def _with_objects(sample: Sample, source: Sample, numbers: list[int]) -> Sample:
    instances = replace(source.instances, class_id=source.instances.class_id.copy())
    instances.class_id[:] = [numbers[class_id] for class_id in source.instances.class_id]
    return replace(
        sample, instances=instances, read_segmentation=source.read_segmentation, object_extra=source.object_extra
    )


def _job(part: Dataset) -> dict[str, object]:
    return {**part.made_by, "shard": {**part.made_by["shard"], "index": None}, "version": None}
