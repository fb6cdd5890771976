"""The Tasks by name."""

import pkgutil
from typing import Any

from wsis_jax.core.errors import InputError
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
    if name not in TASKS:
        raise InputError(f"there is no task {name!r}; choose one of {', '.join(TASKS)}, or add yours to TASKS")
    return pkgutil.resolve_name(TASKS[name]) if isinstance(TASKS[name], str) else TASKS[name]
