"""Scoring and reporting, from files."""

from pathlib import Path

from wsis_jax.core.dataset import Dataset
from wsis_jax.core.errors import InputError
from wsis_jax.core.memory import collector_paused
from wsis_jax.core.progress import log
from wsis_jax.evaluation import evaluate as scoring
from wsis_jax.evaluation.alignment import align
from wsis_jax.evaluation.protocol import DEFAULT_PROTOCOL, Protocol
from wsis_jax.formats.outputs import check_not_input
from wsis_jax.formats.read import read_dataset, read_predictions

MIN_SHOWN = 0.3


@collector_paused()
def evaluate(
    data: Path | str,
    predictions: Path | str,
    protocol: Protocol = DEFAULT_PROTOCOL,
    *,
    images: Path | str | None = None,
    split: str | None = None,
    limit: int | None = None,
) -> scoring.Evaluation:
    """`wsis evaluate`."""
    truth = read_dataset(data, images=images, split=split, limit=limit, need_masks=True)
    if truth.made_by:
        log.warning("%s is model-labelled, so these figures measure agreement and not accuracy", data)
    return scoring.evaluate(truth, read_predictions(predictions, truth), protocol)


def report(
    data: Path | str,
    predictions: Path | str,
    out: Path | str,
    protocol: Protocol = DEFAULT_PROTOCOL,
    *,
    min_score: float = MIN_SHOWN,
    images: Path | str | None = None,
    split: str | None = None,
    limit: int | None = None,
) -> None:
    """`wsis report`: one page for the images of `data` that `predictions` has."""
    from wsis_jax.evaluation.report import write_report  # OpenCV and Jinja are slow to load

    truth: Dataset = read_dataset(data, images=images, split=split, limit=limit)
    found = read_predictions(predictions, truth)
    check_not_input(out, truth, *found.files, predictions)
    alignment = align(truth.without_masks() if truth.made_by else truth, found)
    if not alignment.pairs:
        raise InputError(f"{predictions}: none of its images is in {data}")
    write_report(
        scoring.Evaluation.of(alignment, protocol), Path(out), Path(predictions).name, found.made_by, min_score
    )
    log.info("wrote %d images to %s", len(alignment.pairs), out)
