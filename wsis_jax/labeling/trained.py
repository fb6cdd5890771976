"""The network of a labeller that this project trains: the shipped one, or that of a run."""

from pathlib import Path
from typing import Any

from wsis_jax.configs.load import load_config
from wsis_jax.core.cache import content_key, file_key
from wsis_jax.core.errors import InputError
from wsis_jax.models.devices import start_jax
from wsis_jax.models.pretrained import Pretrained
from wsis_jax.models.table import task_class
from wsis_jax.models.task import Network
from wsis_jax.runs.checkpoints import Checkpoints
from wsis_jax.runs.folder import Run
from wsis_jax.runs.rebuild import rebuild


class Trained:
    def __init__(self, preset: str, shipped: Path, weights: str | None) -> None:
        """`weights` is a run of the preset, or a copy of its backbone to put under the shipped head."""
        is_backbone = weights is None or (Path(weights) / "model.safetensors").exists()
        self.run = None if is_backbone else Run.open(weights or "")
        self.config = self.run.self_contained_config() if self.run else load_config(preset)
        if self.config.task != load_config(preset).task:
            raise InputError(f"{weights}: this method needs a run of the {preset} preset, and this is another")
        if weights and is_backbone:
            self.config.backbone.weights = weights
        head = Checkpoints(self.run.folder).key() if self.run else file_key(shipped)
        self.key = content_key(head, Pretrained(self.config.backbone.weights).key())

    def build(self) -> tuple[Any, Network]:
        """The Task and its network. Without a run, the head is as the preset starts it."""
        if self.run:
            return rebuild(self.run)
        start_jax()
        task = task_class(self.config.task)(self.config, ())
        return task, task.build()


class RunLabeller:
    """The start of a labeller that has no shipped weights."""

    def __init__(self, name: str, weights: str | None = None) -> None:
        if weights is None or task_class((run := Run.open(weights)).config.task).labeller != name:
            raise InputError(f"the method {name} needs a run of wsis train that has its network, as --weights")
        self.name, self.run, self.pretrained_on_masks = name, run, not run.masks.get("box_only")
        self.key = content_key(name, 1, Checkpoints(run.folder).key(), run.keys)
