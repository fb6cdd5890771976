"""Starting a network from an earlier run's weights, whose classes may be others."""

import jax
import numpy as np
from flax import nnx

from wsis_jax.core.errors import InputError
from wsis_jax.models.task import Network, Task
from wsis_jax.runs.checkpoints import by_path
from wsis_jax.runs.folder import Run
from wsis_jax.runs.rebuild import rebuild


def start_from(run: Run, task: Task, network: Network) -> None:
    """A class that the run has by name keeps what it learned, and any other keeps its random weights."""
    state, advice = nnx.state(network, nnx.Param), "give the --config that it was trained with"
    ours, theirs = (
        (config.task, config.backbone.name, tuple(config.backbone.layers)) for config in (task.config, run.config)
    )
    if ours != theirs:
        raise InputError(f"--init {run.folder}: its network is {theirs}, and this one {ours}; {advice}")
    weights, earlier = by_path(state), by_path(nnx.state(rebuild(run)[1], nnx.Param))
    for name, old in earlier.items():
        layout = next((each for start, each in task.class_layers().items() if name.startswith(start)), None)
        if name not in weights or old.shape[: -1 if layout else None] != weights[name].shape[: -1 if layout else None]:
            raise InputError(f"--init {run.folder}: its {name} does not fit this network; {advice}")
        new = np.array(weights[name])
        weights[name] = _by_class(new, np.asarray(old), task.class_names, run.class_names, *layout) if layout else old
    nnx.update(network, jax.tree.unflatten(jax.tree.structure(state), jax.device_put(list(weights.values()))))


def _by_class(
    new: np.ndarray, old: np.ndarray, names: tuple[str, ...], old_names: tuple[str, ...], shared: int, each: int
) -> np.ndarray:
    target = new.reshape(*new.shape[:-1], -1, shared + each * len(names))
    source = old.reshape(*old.shape[:-1], -1, shared + each * len(old_names))
    target[..., :shared] = source[..., :shared]
    for place, name in enumerate(names):
        if name in old_names:
            start, old_start = shared + each * place, shared + each * old_names.index(name)
            target[..., start : start + each] = source[..., old_start : old_start + each]
    return new
