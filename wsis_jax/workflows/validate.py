"""Scoring a run on its validation images."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from wsis_jax.configs.load import override
from wsis_jax.core.dataset import Dataset, Sample
from wsis_jax.core.errors import InputError
from wsis_jax.core.files import atomic_path
from wsis_jax.core.progress import log
from wsis_jax.core.resize import resize
from wsis_jax.evaluation.boundaries import boundary_scores
from wsis_jax.evaluation.evaluate import evaluate
from wsis_jax.evaluation.overlay import draw_sample
from wsis_jax.evaluation.tables import format_summary
from wsis_jax.formats.text import read_json
from wsis_jax.inference.predictor import Predictor
from wsis_jax.labeling.boundaries import BoundaryDetector
from wsis_jax.labeling.run import label_dataset
from wsis_jax.labeling.table import make_labeller
from wsis_jax.models.boundaries.task import BoundaryTask
from wsis_jax.models.table import task_class
from wsis_jax.models.whole import WholeImageTask
from wsis_jax.runs.checkpoints import Checkpoints
from wsis_jax.runs.folder import Run, write_json
from wsis_jax.workflows.selection import Selection

_OVERLAYS = 12
Scored = tuple[dict[str, Any], Iterable[np.ndarray]]  # the figures, and pictures to save


def evaluate_run(
    workdir: Path | str, step: int | None = None, selection: Selection | None = None, settings: Iterable[str] = ()
) -> dict[str, Any]:
    """`wsis train --mode eval`. The run's metrics.json is rewritten only by its own data, settings and last step."""
    run, settings = Run.open(workdir), list(settings)
    if fixed := [setting for setting in settings if not setting.startswith(("test.", "precision"))]:
        raise InputError(f"--config.{fixed[0]}: only precision and the fields of test can change after training")
    override(run.config, settings)
    asked = {name: value for name, value in vars(selection or Selection()).items() if value}
    stored = Selection() if asked.keys() & {"data", "val_data"} else Selection(**run.data)
    checkpoints = Checkpoints(run.folder)
    own = not asked and not settings and checkpoints.choose(step) == checkpoints.choose()
    return validate(run, replace(stored, **asked).read_val(run.config), step, save=own)


def validate(run: Run, val: Dataset, step: int | None = None, save: bool = True) -> dict[str, Any]:
    step, task = Checkpoints(run.folder).choose(step), task_class(run.config.task)
    if not issubclass(task, WholeImageTask) and step != Checkpoints(run.folder).choose():
        raise InputError(f"{run.folder}: a labeller's network is scored at its last step only")
    figures, pictures = _score_boundaries(run, val) if issubclass(task, BoundaryTask) else _score_masks(run, val, step)
    metrics = {"step": step, "masks": run.masks, **figures}
    if save:
        write_json(run.folder / "metrics.json", metrics)
        for number, picture in enumerate(pictures, 1):
            with atomic_path(run.folder / f"overlays/{number:02}.jpg") as draft:
                Image.fromarray(picture).save(draft, quality=90)
        log.info("wrote metrics.json and overlays to %s", run.folder)
    return metrics


def is_scored(run: Run) -> bool:
    file = run.folder / "metrics.json"
    return file.exists() and read_json(file).get("step") == Checkpoints(run.folder).choose()


def format_metrics(metrics: dict[str, Any]) -> str:
    if "boundary_f" in metrics:
        return "Boundaries: F {boundary_f:.1f}, at precision {precision:.1f} and recall {recall:.1f}".format(**metrics)
    return format_summary(metrics, whole_confusion=False)


def _score_masks(run: Run, val: Dataset, step: int) -> Scored:
    if issubclass(task_class(run.config.task), WholeImageTask):
        found = Predictor(run, step).predict_dataset(val)
        figures = evaluate(val, found).summary()
    else:  # its boxes are the true ones
        found = label_dataset(val.without_masks().without_confidence(), make_labeller(weights=run.folder))
        figures = evaluate(val, found).summary() | {"box_ap50": None, "coco_box": None}
    return figures, (draw_sample(sample, found.class_names) for sample in _shown(found))


def _score_boundaries(run: Run, val: Dataset) -> Scored:
    detector = BoundaryDetector.open(str(run.folder))

    def strength(sample: Sample) -> np.ndarray:
        return resize(detector(sample.read_image(), 2 * run.config.view.side), sample.width, sample.height)

    images = ((strength(s), list(s.read_instances().dense_masks(s.height, s.width))) for s in val)
    return boundary_scores(images), (((1 - strength(s)) * 255).astype(np.uint8) for s in _shown(val))


def _shown(dataset: Dataset) -> tuple[Sample, ...]:
    return dataset.samples[:: max(1, len(dataset) // _OVERLAYS)][:_OVERLAYS]
