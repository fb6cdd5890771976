"""Instance segmentation from boxes alone. Each name is imported on first use, so that JAX loads only when needed."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from wsis_jax.configs.load import load_config as load_config
    from wsis_jax.core.errors import InputError as InputError
    from wsis_jax.core.errors import WsisError as WsisError
    from wsis_jax.core.images import read_image as read_image
    from wsis_jax.formats.read import read_dataset as read_dataset
    from wsis_jax.formats.write import write_dataset as write_dataset
    from wsis_jax.inference.predictor import Predictor as Predictor
    from wsis_jax.labeling.image import label_image as label_image
    from wsis_jax.workflows.check import check as check
    from wsis_jax.workflows.label import label as label
    from wsis_jax.workflows.label import merge as merge
    from wsis_jax.workflows.predict import export as export
    from wsis_jax.workflows.predict import predict as predict
    from wsis_jax.workflows.review import evaluate as evaluate
    from wsis_jax.workflows.review import report as report
    from wsis_jax.workflows.train import train as train
    from wsis_jax.workflows.validate import evaluate_run as evaluate_run

_HOMES = {
    "InputError": "core.errors",
    "Predictor": "inference.predictor",
    "WsisError": "core.errors",
    "check": "workflows.check",
    "evaluate": "workflows.review",
    "evaluate_run": "workflows.validate",
    "export": "workflows.predict",
    "label": "workflows.label",
    "label_image": "labeling.image",
    "load_config": "configs.load",
    "merge": "workflows.label",
    "predict": "workflows.predict",
    "read_dataset": "formats.read",
    "read_image": "core.images",
    "report": "workflows.review",
    "train": "workflows.train",
    "write_dataset": "formats.write",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)
