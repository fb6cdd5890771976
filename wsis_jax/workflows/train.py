"""The main job: label the boxes, write the records, train, and score; in rounds, if the config asks for them."""

import contextlib
import copy
from dataclasses import replace
from pathlib import Path
from typing import Any

import jax
from ml_collections import ConfigDict

from wsis_jax.configs.base import base_config
from wsis_jax.configs.load import blaming_config, check_config, load_config
from wsis_jax.core.dataset import Dataset
from wsis_jax.core.errors import InputError
from wsis_jax.core.progress import log
from wsis_jax.labeling.table import DEFAULT_LABELLER
from wsis_jax.models.devices import start_jax
from wsis_jax.models.table import task_class
from wsis_jax.runs.checkpoints import Checkpoints
from wsis_jax.runs.folder import Run, claim_folder
from wsis_jax.training import hosts
from wsis_jax.workflows.fit import fit_weights
from wsis_jax.workflows.rounds import can_relabel, later_round
from wsis_jax.workflows.selection import Data, Selection
from wsis_jax.workflows.supervision import Supervision
from wsis_jax.workflows.validate import is_scored, validate


def default_preset() -> str:
    return "best_cpu" if jax.default_backend() == "cpu" else "best"


def default_config() -> ConfigDict:
    """For the best result, whatever it is learned from: the device's preset, any true masks, and the best labeller."""
    config = load_config(default_preset())
    config.data.update(method=DEFAULT_LABELLER, keep_masks=True)
    log.info("no --config was given, so this is %s, the preset for this device", default_preset())
    return config


def train(
    config: ConfigDict | Path | str | None,
    workdir: Path | str,
    data: Data = None,
    *,
    class_map: Path | str | None = None,
    images: Path | str | None = None,
    train_split: str | None = None,
    val_data: Path | str | None = None,
    val_split: str | None = None,
    limit: int | None = None,
    method: str | None = None,
    masks: Path | str | None = None,
    init: Path | str | None = None,
) -> dict[str, Any]:
    """`wsis train`: train a preset, a config file, a config or the default in `workdir`, or resume there.

    Of several datasets, the first decides the classes and is scored on. It gives metrics.json;
    of several processes, only the first does.
    """
    settings = default_config() if config is None else _own_copy(config)
    settings.data.method = method or settings.data.method
    check_config(settings)
    source = None if init is None else Run.open(init)
    if source and Path(workdir).resolve() == source.folder.resolve():
        raise InputError(f"{workdir}: --init must be another run than the one that trains; give a new --workdir")
    selection = Selection.of(data, images, train_split, val_data, val_split, limit, class_map)
    dataset, val = selection.read(settings)
    if not any(sample.instances.usable.any() for sample in dataset):
        raise InputError(f"{dataset.source}: the training images have no usable boxes")
    log.info("training on %d images, scoring on %d", len(dataset), len(val))
    dataset.verify_images()
    val.verify_images()
    start_jax()
    supervision = Supervision.choose(dataset, settings.data, masks, method is not None).after(source)
    if supervision.origin.get("semantic") and not task_class(settings.task).semantic:
        raise InputError(f"{masks or dataset.source}: it holds class maps, which only a semantic preset can learn from")
    with blaming_config("--config"):
        task_class(settings.task).fit(settings, supervision.dataset)
    run = Run(Path(workdir), settings, supervision.dataset.categories, {}, selection.stored())
    with claim_folder(run.folder) if hosts.is_first() else contextlib.nullcontext():
        return _train_rounds(run, supervision, source, val)


def _own_copy(config: ConfigDict | Path | str) -> ConfigDict:
    return copy.deepcopy(config) if isinstance(config, ConfigDict) else load_config(config)


def _train_rounds(run: Run, first: Supervision, source: Run | None, val: Dataset) -> dict[str, Any]:
    """Each round goes on from the weights of the one before it, on that one's masks. The last is the run itself."""
    count, supervision, metrics = run.config.rounds.count, first, {}
    if count > 1 and not can_relabel(run.config.task):
        raise InputError(f"rounds.count is {count}, but the task {run.config.task} cannot relabel")
    if count > 1 and Checkpoints(run.folder).steps():  # refuse another training before any round is spent on it
        earlier = Run.open(run.folder)
        replace(run, keys=earlier.keys).check_continues(earlier)
    for number in range(1, count + 1):
        if count > 1:
            log.info("round %d of %d", number, count)
        source = fit_weights(replace(_round(run, number), masks=supervision.origin), supervision, source)
        if hosts.is_first() and (number == count or not is_scored(source)):
            metrics = validate(source, val)
        hosts.meet()
        if number < count:
            supervision = later_round(first, replace(source, config=run.config), number + 1)
    return metrics


def first_round(config: ConfigDict) -> ConfigDict:
    """No rule of relabelling touches the first round, so it is a plain run, which serves for any rules."""
    config = copy.deepcopy(config)
    config.rounds.update(base_config().rounds)
    return config


def _round(run: Run, number: int) -> Run:
    if number == run.config.rounds.count:
        return run
    config = first_round(run.config) if number == 1 else run.config
    return replace(run, folder=run.folder / "rounds" / str(number), config=config)
