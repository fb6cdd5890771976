"""A later round's labels, from the network of the round before. Masks that people drew or corrected stay."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from wsis_jax.baselines.crf import CrfSettings
from wsis_jax.core.cache import cache_dir, content_key
from wsis_jax.core.classmaps import VOID, ClassMap, labelled_map
from wsis_jax.core.dataset import Dataset, Sample
from wsis_jax.core.files import atomic_path
from wsis_jax.core.packed import with_objects
from wsis_jax.core.progress import progress
from wsis_jax.core.threads import thread_map
from wsis_jax.formats.labelmaps import class_regions, read_label_map, write_label_map
from wsis_jax.inference.predictor import Predictor
from wsis_jax.labeling.cues import WithBoxCues, reset_undersized
from wsis_jax.labeling.map_cues import boxes_enforced, outliers_reset
from wsis_jax.labeling.table import make_labeller
from wsis_jax.models.deeplab.scores import ClassScores, likely_labels
from wsis_jax.models.table import task_class
from wsis_jax.runs.checkpoints import Checkpoints
from wsis_jax.runs.folder import Run
from wsis_jax.training.features import FeatureStore
from wsis_jax.workflows.supervision import Supervision


def can_relabel(task: str) -> bool:
    return bool(task_class(task).labeller) or task_class(task).semantic


def later_round(first: Supervision, run: Run, number: int) -> Supervision:
    rules, origin = run.config.rounds, {**first.origin, "round": number}
    drawn = origin.get("kept_masks") or origin.get("corrected") or origin.get("method") == "given"
    dataset = first.dataset if drawn else first.dataset.without_masks()
    if task_class(run.config.task).semantic:
        return MapRound(dataset, None, origin, first, run)
    labeller = WithBoxCues(make_labeller(weights=run.folder, crf=rules.crf), rules.enforce_boxes, rules.touch_sides)
    return MaskRound(dataset, labeller, origin, first, rules.least_fill)


@dataclass(frozen=True)
class MaskRound(Supervision):
    """A mask for each box, from the network as a labeller."""

    first: Supervision
    least_fill: float

    def key(self) -> str:
        return content_key(super().key(), self.first.key())

    def labelled(self, images: slice = slice(None)) -> Dataset:
        return reset_undersized(super().labelled(images), self.first.labelled(images), self.least_fill)


@dataclass(frozen=True)
class MapRound(Supervision):
    """A class map for each image, which without the cues may have any class anywhere. Its regions are the objects."""

    first: Supervision
    run: Run

    def key(self) -> str:
        return content_key(super().key(), self.first.key(), self._network_key)

    def labelled(self, images: slice = slice(None)) -> Dataset:
        pairs = zip(self.dataset.samples[images], self.first.labelled(images), strict=True)
        _ = self._model  # before the threads would each build it
        samples = thread_map(lambda pair: self._relabelled(*pair), pairs)
        return replace(self.dataset, samples=tuple(progress(samples, "relabelling", len(self.dataset.samples[images]))))

    @cached_property
    def _network_key(self) -> str:
        rules = {name: self.run.config.rounds[name] for name in ("enforce_boxes", "least_fill", "crf")}
        return content_key(Checkpoints(self.run.folder).key(), self.run.keys, rules)

    @cached_property
    def _model(self) -> tuple[Predictor, FeatureStore | None]:
        predictor = Predictor(self.run)
        return predictor, FeatureStore.of(predictor.network, self.run.config)

    def _relabelled(self, sample: Sample, first: Sample) -> Sample:
        before, pixels = labelled_map(first, first.read_masks()), sample.image_key()
        file = _stored(content_key(self._network_key, pixels, before, sample.instances.xyxy, sample.instances.class_id))
        if not file.exists():
            with atomic_path(file) as draft:
                write_label_map(draft, self._cleaned(sample, pixels, before))
        classes, drawn = read_label_map(file, sample.width, sample.height), sample.read_instances()
        if drawn.masks and any(drawn.masks):
            known = labelled_map(sample, drawn.masks)
            classes = np.where(known == VOID, classes, known)
        if crowds := drawn[drawn.crowd]:
            classes[(labelled_map(replace(sample, instances=crowds), crowds.masks or ()) == VOID) & (classes == 0)] = (
                VOID
            )
        return with_objects(sample, class_regions(classes))

    def _cleaned(self, sample: Sample, pixels: str, before: ClassMap) -> ClassMap:
        (predictor, store), rules = self._model, self.run.config.rounds
        view, image = predictor.task.test_view((sample.width, sample.height)), sample.read_image()
        inputs = store.read(pixels, view) if store and not store.missing(pixels, [view]) else view.pixels(image)
        [(grid,)] = predictor.compiled.each([(inputs, np.array(view.size, np.float32))], 1)
        boxed = sample.instances.class_id + 1
        scores = ClassScores.of(grid, view, boxed if rules.enforce_boxes else np.r_[boxed, likely_labels(grid, view)])
        scores = boxes_enforced(scores, sample) if rules.enforce_boxes else scores
        scores = outliers_reset(scores, sample, before, rules.least_fill) if rules.least_fill else scores
        scores = scores.refined(image, CrfSettings()) if rules.crf else scores
        return scores.class_map(sample.width, sample.height)


def _stored(key: str) -> Path:
    return cache_dir("masks") / key[:2] / f"{key}.png"
