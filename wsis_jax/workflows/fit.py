"""One round of training: from a source of masks to the checkpoints of one folder."""

import dataclasses
from functools import partial

import jax
from ml_collections import ConfigDict

from wsis_jax.configs.load import blaming_config
from wsis_jax.core.cache import content_key
from wsis_jax.core.errors import InputError
from wsis_jax.core.progress import log
from wsis_jax.models.pretrained import Pretrained
from wsis_jax.models.table import task_class
from wsis_jax.models.task import Task
from wsis_jax.runs.checkpoints import Checkpoints
from wsis_jax.runs.folder import Run
from wsis_jax.runs.transfer import start_from
from wsis_jax.training import hosts
from wsis_jax.training.examples import Batches, Examples
from wsis_jax.training.features import FeatureStore
from wsis_jax.training.loop import run_loop
from wsis_jax.training.update import Updater
from wsis_jax.workflows.estimate import announce_costs
from wsis_jax.workflows.supervision import Supervision


def fit_weights(run: Run, supervision: Supervision, init: Run | None) -> Run:
    """Train, or resume, up to the end of the schedule. `init` gives the first weights."""
    start = max(Checkpoints(run.folder).steps(), default=0)
    if hosts.agreed(start) != start:
        raise InputError(f"{run.folder}: the hosts see different checkpoints here; give a --workdir that they share")
    earlier = Run.open(run.folder) if start else None
    with blaming_config("--config"):
        task = _task(run, earlier)
        network = task.build()
        features = FeatureStore.of(network, task.config)
        examples = Examples(task, supervision.dataset, features)
    run = dataclasses.replace(run, keys=_keys(task, supervision, examples, init))
    if earlier:
        run.check_continues(earlier)
    elif init:
        start_from(init, task, network)
    updater = Updater(task, network, _count_steps(task.config.train, examples))
    if start >= updater.steps:
        log.info("%s is already trained to step %d", run.folder, start)
        return run
    announce_costs(supervision, examples, updater, start, run.folder)
    if hosts.is_first():
        run.save()
        if task.config.backbone.weights and not earlier:
            Pretrained(task.config.backbone.weights).copy_to(run.backbone_folder)
    if jax.process_count() > 1:  # where the hosts share a cache, each then finds the others' work done
        own = slice(jax.process_index(), None, jax.process_count())
        supervision.labelled(own)
        examples.compute_features(own)
        hosts.meet()
    examples = Examples(task, supervision.labelled(), features)
    examples.compute_features()
    run_loop(updater, _batches(examples, updater.steps), examples.file_names, run.folder)
    return run


def _task(run: Run, earlier: Run | None) -> Task:
    """A resumed run reads its own copy of the backbone, so that it goes on offline."""
    same_source = earlier is not None and earlier.config.backbone.weights == run.config.backbone.weights
    return task_class(run.config.task)(run.self_contained_config() if same_source else run.config, run.class_names)


def _keys(task: Task, supervision: Supervision, examples: Examples, init: Run | None) -> dict[str, str]:
    objects = [sample.instances for sample in supervision.dataset]
    weights = task.config.backbone.weights
    return {
        "training images": content_key(examples.image_keys),
        "boxes": content_key([(each.xyxy, each.class_id, each.crowd) for each in objects]),
        "classes": content_key(task.class_names),
        "masks": supervision.key(),
        "pretrained weights": Pretrained(weights).key() if weights else "",
        "starting weights": Checkpoints(init.folder).key() if init else "",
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
