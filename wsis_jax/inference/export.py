"""A trained model as StableHLO, which runs with JAX alone."""

import copy
import json
from dataclasses import replace
from pathlib import Path

import jax
import numpy as np

from wsis_jax.inference.predictor import Predictor
from wsis_jax.runs.folder import Run

PLATFORMS = ("cpu", "cuda", "tpu")


def write_export(run: Run, folder: Path, step: int | None = None, batch: int = 1) -> None:
    """One file for each canvas, with the weights in it, and model.json. A precision of "auto" becomes float32."""
    config = copy.deepcopy(run.config)
    config.precision = config.precision.replace("auto", "float32")
    predictor = Predictor(replace(run, config=config), step)

    def forward(images: jax.Array, sizes: jax.Array) -> dict[str, jax.Array]:
        return {name: value for name, value in predictor.compiled(images, sizes)._asdict().items() if value is not None}

    folder.mkdir()
    files = {f"{width}x{height}.jaxexport": (width, height) for width, height in config.view.canvases}
    for name, (width, height) in files.items():
        inputs = jax.ShapeDtypeStruct((batch, height, width, 3), np.uint8), jax.ShapeDtypeStruct((batch, 2), np.float32)
        (folder / name).write_bytes(jax.export.export(jax.jit(forward), platforms=PLATFORMS)(*inputs).serialize())
    description = {
        "classes": predictor.class_names,
        "canvases": files,
        "view": {name: config.view[name] for name in ("stretch", "short_side", "long_side")},
        "mask_threshold": config.test.get("mask_threshold"),
        "step": predictor.step,
        "masks": run.masks,
    }
    (folder / "model.json").write_text(json.dumps(description, indent=2) + "\n")
