"""The one training loop: resume, update, watch the losses, checkpoint."""

import time
from collections.abc import Callable, Sequence
from pathlib import Path

import jax
import numpy as np
from tensorboardX import SummaryWriter

from wsis_jax.core.errors import WsisError
from wsis_jax.core.progress import log, progress
from wsis_jax.runs.checkpoints import Checkpoints
from wsis_jax.training.examples import Batches
from wsis_jax.training.hosts import agreed, is_first, meet
from wsis_jax.training.optimizer import learning_rate
from wsis_jax.training.update import Outcome, State, Updater

FileNames = Callable[[int], Sequence[str]]  # the images of a step's batch
_CLOCK_STEPS = 5  # between looks at the clock, for which several hosts must wait for each other


def run_loop(updater: Updater, batches: Batches, file_names: FileNames, folder: Path) -> None:
    """Train from the last checkpoint in `folder` up to `updater.steps`."""
    settings = updater.task.config.train
    checkpoints = Checkpoints(folder, settings.keep_checkpoints)
    start, state = _resume(updater, checkpoints)
    rate = learning_rate(updater.task.config.optimizer, updater.steps)
    outcomes: list[Outcome] = []
    saved_at = time.monotonic()
    bar = progress(batches(start), "training", updater.steps, initial=start, unit="step")
    writer = SummaryWriter(str(folder / "tensorboard"), purge_step=start + 1, flush_secs=20, write_to_disk=is_first())
    with bar, writer:
        for done, batch in enumerate(bar, start + 1):
            state, outcome = updater(state, batch, done - 1)
            # Waiting for the update before this one keeps the device busy, and the queue of batches short.
            outcomes = [*jax.block_until_ready(outcomes), outcome]
            overdue = time.monotonic() - saved_at > 60 * settings.checkpoint_minutes
            save = done % settings.checkpoint_every == 0 or done == updater.steps
            save |= done % min(settings.log_every, _CLOCK_STEPS) == 0 and bool(agreed(overdue))
            if save or done % settings.log_every == 0:
                means = _means(jax.device_get(outcomes), done, file_names)
                for name, value in {**means, "learning_rate": float(rate(done - 1))}.items():
                    writer.add_scalar(name, value, done)
                bar.set_postfix(loss=f"{means['loss/total']:.3f}", refresh=False)
                outcomes = []
            if save:
                if is_first():
                    checkpoints.save(done, jax.device_get(state)._asdict())
                meet()
                saved_at = time.monotonic()


def _resume(updater: Updater, checkpoints: Checkpoints) -> tuple[int, State]:
    if not checkpoints.steps():
        return 0, updater.first_state()
    step = checkpoints.choose()
    log.info("resuming from step %d", step)
    shapes = jax.eval_shape(updater.first_state)._asdict()
    return step, updater.replicate(State(**{name: checkpoints.restore(step, name, shapes[name]) for name in shapes}))


def _means(outcomes: Sequence[Outcome], done: int, file_names: FileNames) -> dict[str, float]:
    """The mean of each term over the last steps. One that is not finite stops the training before it is saved."""
    for step, outcome in enumerate(outcomes, done - len(outcomes)):
        _check_finite(outcome, step, file_names)
    means = {f"loss/{name}": float(np.mean([each.terms[name] for each in outcomes])) for name in outcomes[0].terms}
    norm = float(np.mean([each.gradient_norm for each in outcomes]))
    return {"loss/total": sum(means.values()), **means, "gradient_norm": norm}


def _check_finite(outcome: Outcome, step: int, file_names: FileNames) -> None:
    bad = {f"the loss {name}": ~np.isfinite(values) for name, values in outcome.terms.items()}
    bad["the gradient"] = np.full(len(next(iter(bad.values()))), not np.isfinite(outcome.gradient_norm))
    for what, examples in bad.items():
        if examples.any():
            images = ", ".join(dict.fromkeys(np.array(file_names(step))[examples]))
            raise WsisError(
                f"{what} is not finite at step {step + 1}, on {images}. Training stopped, and earlier checkpoints are "
                "kept; a lower --config.optimizer.learning_rate usually helps"
            )
