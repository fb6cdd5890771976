"""`--boxes`: a detector's boxes in place of a dataset's own."""

from dataclasses import replace
from pathlib import Path

from wsis_jax.core.dataset import Dataset, Sample
from wsis_jax.core.errors import InputError
from wsis_jax.core.instances import Instances
from wsis_jax.evaluation.alignment import align
from wsis_jax.formats.read import read_predictions, summarise_problems
from wsis_jax.runs.marker import is_run


def with_boxes(dataset: Dataset, source: Path | str, min_score: float = 0.0) -> Dataset:
    """The dataset's images with the boxes, classes and confidences of a run, or of a file of detections."""
    if is_run(source):
        from wsis_jax.inference.predictor import Predictor  # JAX is slow to load

        found = Predictor(source).predict_dataset(dataset, min_score)
    else:
        found = read_predictions(source, dataset)
        summarise_problems(found)
    found.check_not_semantic(source)
    bare = tuple(replace(sample, instances=Instances.from_boxes([]), read_segmentation=None) for sample in dataset)
    alignment = align(replace(dataset, samples=bare, categories=found.categories), found)
    if alignment.missing:
        raise InputError(
            f"{source}: it lacks {len(alignment.missing)} of the images, the first being "
            f"{alignment.missing[0].file_name}; --split or --limit takes a part of them"
        )
    named = {category.name: category for category in found.categories}
    samples = tuple(_with_detections(*pair, min_score) for pair in alignment.pairs)
    result = replace(dataset, samples=samples, categories=tuple(named[name] for name in alignment.class_names))
    return result.with_ids_of(dataset.categories).with_made_by(**found.made_by)


def _with_detections(image: Sample, found: Sample, min_score: float) -> Sample:
    instances = replace(found.instances, confidence=found.instances.score, quality=None)
    return replace(image, instances=instances[(instances.score >= min_score) & ~instances.crowd], object_extra=())
