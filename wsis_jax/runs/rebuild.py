"""A trained network from its run folder."""

import jax
from flax import nnx

from wsis_jax.configs.load import blaming_config
from wsis_jax.models.devices import start_jax
from wsis_jax.models.table import task_class
from wsis_jax.models.task import Network, Task
from wsis_jax.runs.checkpoints import Checkpoints
from wsis_jax.runs.folder import Run


def rebuild(run: Run, step: int | None = None) -> tuple[Task, Network]:
    """The network at a checkpoint, by default the last. Where training kept a moving average, that is its weights."""
    checkpoints = Checkpoints(run.folder)
    step = checkpoints.choose(step)
    start_jax()
    with blaming_config(run.folder / "config.json"):
        config = run.self_contained_config()
        task = task_class(config.task)(config, run.class_names)
        network, item = task.build(), "teacher" if config.train.teacher_decay else "weights"
    nnx.update(network, jax.device_put(checkpoints.restore(step, item, nnx.state(network, nnx.Param))))
    return task, network
