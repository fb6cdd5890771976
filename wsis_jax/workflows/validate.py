"""Scoring a run on its validation images."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from PIL import Image

from wsis_jax.configs.load import override
from wsis_jax.core.dataset import Dataset
from wsis_jax.core.errors import InputError
from wsis_jax.core.files import atomic_path
from wsis_jax.core.progress import log
from wsis_jax.evaluation.evaluate import evaluate
from wsis_jax.evaluation.overlay import draw_overlay
from wsis_jax.inference.predictor import Predictor
from wsis_jax.labeling.run import label_dataset
from wsis_jax.labeling.table import make_labeller
from wsis_jax.models.table import task_class
from wsis_jax.runs.checkpoints import Checkpoints
from wsis_jax.runs.folder import Run, write_json
from wsis_jax.workflows.selection import Selection

_OVERLAYS = 12
_SHOWN_CONFIDENCE = 0.5


def evaluate_run(
    workdir: Path | str, step: int | None = None, selection: Selection | None = None, settings: Iterable[str] = ()
) -> dict[str, Any]:
    """`wsis train --mode eval`. The run's metrics.json is rewritten only by its own data, settings and last step."""
    run, settings = Run.open(workdir), list(settings)
    if fixed := [setting for setting in settings if not setting.startswith(("test.", "precision"))]:
        raise InputError(f"--config.{fixed[0]}: only precision and the fields of test can change after training")
    override(run.config, settings)
    asked = {name: value for name, value in vars(selection or Selection()).items() if value is not None}
    stored = Selection() if asked.keys() & {"data", "val_data"} else Selection(**run.data)
    checkpoints = Checkpoints(run.folder)
    own = not asked and not settings and checkpoints.choose(step) == checkpoints.choose()
    return validate(run, replace(stored, **asked).read_val(run.config), step, save=own)


def validate(run: Run, val: Dataset, step: int | None = None, save: bool = True) -> dict[str, Any]:
    step = Checkpoints(run.folder).choose(step)
    if method := task_class(run.config.task).labeller:
        if step != Checkpoints(run.folder).choose():
            raise InputError(f"{run.folder}: a labeller is scored at its last step only")
        found = label_dataset(val.without_masks(), make_labeller(method, weights=run.folder))
    else:
        found = Predictor(run, step).predict_dataset(val)
    metrics = {"step": step, "masks": run.masks, **evaluate(val, found).summary()}
    if save:
        write_json(run.folder / "metrics.json", metrics)
        _write_overlays(found, run.folder / "overlays")
        log.info("wrote metrics.json and overlays to %s", run.folder)
    return metrics


def _write_overlays(found: Dataset, folder: Path) -> None:
    for number, sample in enumerate(found.samples[:: max(1, len(found) // _OVERLAYS)][:_OVERLAYS], 1):
        instances = sample.read_instances()
        if instances.confidence is not None:
            instances = instances[instances.confidence >= _SHOWN_CONFIDENCE]
        with atomic_path(folder / f"{number:02}.jpg") as draft:
            Image.fromarray(draw_overlay(sample.read_image(), instances, found.class_names)).save(draft, quality=90)
