"""The Tasks by name."""

import pkgutil
from typing import Any

from wsis_jax.core.tables import look_up
from wsis_jax.models.task import Task

# A class, or where to import it from. A config file may add its own; a run folder only ever names an entry.
TASKS: dict[str, Any] = {
    "cascade": "wsis_jax.models.cascade.task:CascadeTask",
    "yolo": "wsis_jax.models.yolo.task:YoloTask",
    "semantic": "wsis_jax.models.deeplab.semantic:SemanticTask",
    "deeplab-box": "wsis_jax.models.deeplab.box:DeepLabBoxTask",
    "deepmask": "wsis_jax.models.deepmask.task:DeepMaskTask",
    "boundaries": "wsis_jax.models.boundaries.task:BoundaryTask",
    "labeler": "wsis_jax.models.labeler.task:LabelerTask",
}


def task_class(name: str) -> type[Task]:
    entry = look_up(TASKS, name, "task")
    return pkgutil.resolve_name(entry) if isinstance(entry, str) else entry
