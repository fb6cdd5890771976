"""The main job: label the boxes, write the records, train, and score."""

import copy
import dataclasses
from functools import partial
from pathlib import Path
from typing import Any

from ml_collections import ConfigDict

from wsis_jax.configs.load import check_config, load_config
from wsis_jax.core.cache import content_key
from wsis_jax.core.errors import InputError
from wsis_jax.core.progress import log
from wsis_jax.models.devices import start_jax
from wsis_jax.models.pretrained import Pretrained
from wsis_jax.models.table import task_class
from wsis_jax.models.task import Task
from wsis_jax.runs.checkpoints import Checkpoints
from wsis_jax.runs.folder import Run, claim_folder
from wsis_jax.training.examples import Batches, Examples
from wsis_jax.training.features import FeatureStore
from wsis_jax.training.loop import run_loop
from wsis_jax.training.update import Updater
from wsis_jax.workflows.estimate import announce_costs
from wsis_jax.workflows.selection import Selection
from wsis_jax.workflows.supervision import Supervision
from wsis_jax.workflows.validate import validate


def train(
    config: ConfigDict | Path | str,
    workdir: Path | str,
    data: Path | str | None = None,
    *,
    images: Path | str | None = None,
    train_split: str | None = None,
    val_data: Path | str | None = None,
    val_split: str | None = None,
    limit: int | None = None,
    method: str | None = None,
    masks: Path | str | None = None,
) -> dict[str, Any]:
    """`wsis train`: train a preset, a config file or a config in `workdir`, or resume there. It gives metrics.json."""
    config = copy.deepcopy(config) if isinstance(config, ConfigDict) else load_config(config)
    config.data.method = method or config.data.method
    check_config(config)
    selection = Selection(data, images, train_split, val_data, val_split, limit)
    dataset, val = selection.read(config)
    if not any(sample.instances.usable.any() for sample in dataset):
        raise InputError(f"{dataset.source}: the training images have no usable boxes")
    log.info("training on %d images, scoring on %d", len(dataset), len(val))
    dataset.verify_images()
    val.verify_images()
    start_jax()
    supervision = Supervision.choose(dataset, config.data, masks, method is not None)
    task_class(config.task).fit(config, supervision.dataset)
    with claim_folder(Path(workdir)):
        run = Run(Path(workdir), config, supervision.dataset.categories, {}, selection.stored(), supervision.origin)
        return validate(_fit_weights(run, supervision), val)


def _fit_weights(run: Run, supervision: Supervision) -> Run:
    start = max(Checkpoints(run.folder).steps(), default=0)
    earlier = Run.open(run.folder) if start else None
    task = _task(run, earlier)
    network = task.build()
    features = FeatureStore(network.backbone, task.config.backbone) if task.config.backbone.frozen else None
    examples = Examples(task, supervision.dataset, features)
    run = dataclasses.replace(run, keys=_keys(task, supervision, examples))
    if earlier:
        run.check_continues(earlier)
    updater = Updater(task, network, _count_steps(task.config.train, examples))
    if start >= updater.steps:
        log.info("%s is already trained to step %d", run.folder, start)
        return run
    announce_costs(supervision, examples, updater, start, run.folder)
    run.save()
    if task.config.backbone.weights and not earlier:
        Pretrained(task.config.backbone.weights).copy_to(run.backbone_folder)
    examples = Examples(task, supervision.labelled(), features)
    examples.compute_features()
    run_loop(updater, _batches(examples, updater.steps), examples.file_names, run.folder)
    return run


def _task(run: Run, earlier: Run | None) -> Task:
    """A resumed run reads its own copy of the backbone, so that it goes on offline."""
    same_source = earlier is not None and earlier.config.backbone.weights == run.config.backbone.weights
    return task_class(run.config.task)(run.self_contained_config() if same_source else run.config, run.class_names)


def _keys(task: Task, supervision: Supervision, examples: Examples) -> dict[str, str]:
    objects = [sample.instances for sample in supervision.dataset]
    weights = task.config.backbone.weights
    return {
        "training images": content_key(examples.image_keys),
        "boxes": content_key([(each.xyxy, each.class_id, each.crowd) for each in objects]),
        "classes": content_key(task.class_names),
        "masks": supervision.key(),
        "pretrained weights": Pretrained(weights).key() if weights else "",
    }


def _count_steps(settings: ConfigDict, examples: Examples) -> int:
    return settings.steps or max(settings.min_steps, round(settings.epochs * examples.order.steps_per_epoch), 1)


def _batches(examples: Examples, steps: int) -> Batches:
    if examples.task.config.train.pipeline == "threads":
        return partial(examples.batches, stop=steps)
    # TensorFlow takes seconds to load, and the other pipeline runs where it is not installed.
    from wsis_jax.training.pipeline import Pipeline
    from wsis_jax.training.records import write_records

    return partial(Pipeline(examples, write_records(examples.dataset, examples.image_keys)).batches, stop=steps)
