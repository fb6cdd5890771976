"""What a training will cost on this machine, from timing a little of each step."""

import shutil
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import jax

from wsis_jax.configs.load import blaming_config
from wsis_jax.core.cache import cache_dir
from wsis_jax.core.errors import InputError
from wsis_jax.core.progress import byte_size, duration, log
from wsis_jax.labeling.run import count_unlabelled
from wsis_jax.training.examples import Examples
from wsis_jax.training.hosts import agreed
from wsis_jax.training.update import Updater
from wsis_jax.workflows.supervision import Supervision

_PROBE = 4  # images
_DAY = 86400


def announce_costs(supervision: Supervision, examples: Examples, updater: Updater, start: int, folder: Path) -> None:
    """Say how long the rest of the run takes and how much it writes. Refuse one that the disk cannot hold."""
    config, steps = updater.task.config, updater.steps - start
    seconds = {"labelling": _labelling(supervision), "features": _features(examples)}
    seconds[f"{steps:,} updates"] = steps * _update(supervision, examples, updater)
    state = sum(leaf.size * leaf.dtype.itemsize for leaf in jax.tree.leaves(jax.eval_shape(updater.first_state)))
    features, checkpoints = examples.missing_feature_bytes(), state * (config.train.keep_checkpoints + 1)
    parts = ", ".join(f"{name} {duration(value)}" for name, value in seconds.items() if value)
    device = f"{updater.mesh.size} x {jax.devices()[0].device_kind}"
    log.info("time: about %s on %s (%s)", duration(sum(seconds.values())), device, parts)
    log.info(
        "disk: %s of checkpoints in %s, %s of features in the cache",
        byte_size(checkpoints),
        folder,
        byte_size(features),
    )
    if sum(seconds.values()) > _DAY:
        advice = f"; for a CPU, use --config {config.cpu_preset}" if config.cpu_preset else ""
        log.warning("this run will take days on this device%s", advice)
    _check_room(cache_dir("features"), features, "set WSIS_CACHE_DIR to a larger disk")
    _check_room(folder, state, "give a --workdir on a larger disk")


def _timed(work: Callable[[], Any]) -> float:
    start = time.perf_counter()
    jax.block_until_ready(work())
    return time.perf_counter() - start


def _labelling(supervision: Supervision) -> float:
    """The first images also load and compile, so the next ones are timed."""
    if supervision.labeller is None:
        return 0
    supervision.labelled(slice(_PROBE))
    left = count_unlabelled(supervision.dataset, supervision.labeller)
    return left * _timed(lambda: supervision.labelled(slice(-_PROBE, None))) / _PROBE


def _features(examples: Examples) -> float:
    if not examples.missing_feature_bytes():
        return 0
    examples.compute_features(slice(_PROBE))
    before = examples.missing_feature_bytes()
    seconds = _timed(lambda: examples.compute_features(slice(-_PROBE, None)))
    after = examples.missing_feature_bytes()
    return seconds * after / max(before - after, 1) if before > after else 0


def _update(supervision: Supervision, examples: Examples, updater: Updater) -> float:
    first = next(index for index, views in enumerate(examples.views) if views)
    probe = Examples(examples.task, supervision.labelled(slice(first, first + 1)), examples.features)
    with blaming_config("--config"):
        probe.compute_features()
        state, arguments = updater.first_state(), updater.arguments(next(probe.batches(0, 1)), 0)
        update, times = updater.jitted.lower(state, *arguments).compile(), list[float]()
    while agreed(len(times) < 5 and sum(times) < 2):
        start = time.perf_counter()
        state, _ = jax.block_until_ready(update(state, *arguments))
        times.append(time.perf_counter() - start)
    return min(times)


def _check_room(folder: Path, needed: int, advice: str) -> None:
    existing = next(path for path in (folder.absolute(), *folder.absolute().parents) if path.exists())
    if needed > (free := shutil.disk_usage(existing).free):
        raise InputError(f"{folder}: the run needs {byte_size(needed)} here, and {byte_size(free)} are free; {advice}")
