"""Predicting from files to files, and exporting the model that does it."""

from functools import partial
from pathlib import Path

from PIL import Image

from wsis_jax.core.dataset import Dataset, Sample
from wsis_jax.core.errors import InputError
from wsis_jax.core.progress import log, progress
from wsis_jax.core.threads import thread_map
from wsis_jax.evaluation.overlay import draw_sample
from wsis_jax.formats.export import unique_stems
from wsis_jax.formats.outputs import check_folder, check_not_input, write_folder
from wsis_jax.formats.read import read_images
from wsis_jax.formats.write import check_output, write_dataset
from wsis_jax.inference.export import write_export
from wsis_jax.inference.predictor import Predictor
from wsis_jax.models.table import task_class
from wsis_jax.runs.folder import Run


def predict(
    run: Path | str,
    data: Path | str,
    out: Path | str,
    *,
    min_score: float = 0.0,
    step: int | None = None,
    format: str | None = None,
    overlays: Path | str | None = None,
    images: Path | str | None = None,
    split: str | None = None,
    limit: int | None = None,
) -> Dataset:
    """`wsis predict`: write what a run finds in a dataset, a folder of images or one image, and return it."""
    opened = Run.open(run)
    semantic = task_class(opened.config.task).semantic
    if semantic and min_score:
        raise InputError(f"{run}: a semantic model gives every pixel a class, so it takes no --min-score")
    format = format or ("maps" if semantic else "coco")
    dataset = read_images(data, images=images, split=split, limit=limit)
    check_output(out, format, dataset, *opened.files())
    if overlays is not None:
        check_not_input(overlays, dataset, *opened.files())
        check_folder(Path(overlays))
        if Path(out).resolve().is_relative_to(Path(overlays).resolve()):
            raise InputError(f"{overlays}: --overlays is a folder of its own, which cannot hold --out")
    found = Predictor(opened, step).predict_dataset(dataset, min_score)
    if format == "coco-results":  # such a list has no names, so its ids must be those of the data
        found = found.with_ids_of(dataset.categories)
    write_dataset(found, out, format)
    log.info("wrote the predictions for %d images to %s", len(found), out)
    if overlays is not None:
        write_folder(overlays, partial(_draw_all, found, min_score or 0.5))
    return found


def export(run: Path | str, out: Path | str, *, step: int | None = None, batch: int = 1) -> None:
    """`wsis export`: write a run's model to a folder, from which JAX alone can run it."""
    opened = Run.open(run)
    check_folder(Path(out))
    write_folder(out, partial(write_export, opened, step=step, batch=batch))
    log.info("wrote %s", out)


def _draw_all(found: Dataset, min_score: float, folder: Path) -> None:
    def draw(named: tuple[Sample, str]) -> None:
        Image.fromarray(draw_sample(named[0], found.class_names, min_score)).save(
            folder / f"{named[1]}.jpg", quality=90
        )

    folder.mkdir()
    list(progress(thread_map(draw, zip(found, unique_stems(found.samples), strict=True)), "drawing", len(found)))
