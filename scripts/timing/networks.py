"""Networks to time, whose weights need no training, and for VGG-16 no download."""

import functools
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
from ml_collections import ConfigDict

from scripts.timing.inputs import Input
from scripts.timing.ours import DETECTIONS
from wsis_jax import load_config, train
from wsis_jax.core.files import atomic_path
from wsis_jax.models.table import task_class
from wsis_jax.training.examples import Examples
from wsis_jax.training.features import FeatureStore

_VGG = dict(
    zip((0, 2, 5, 7, 10, 12, 14, 17, 19, 21, 24, 26, 28), (64, 64, 128, 128, 256, 256, 256, *[512] * 6), strict=True)
)


def offline_config(input: Input, preset: str) -> ConfigDict:
    config = load_config(preset)
    config.data.method, config.train.pipeline = "given", "threads"
    if config.backbone.name.startswith("vgg16"):
        config.backbone.weights = str(_random_vgg(input.root / "vgg16"))
    if "detections" in config.get("test", ()):
        config.test.detections = DETECTIONS
    return config


@functools.cache
def examples_of(input: Input, preset: str, build: bool = True) -> tuple[Examples, Any]:
    """With the network, unless it is not needed: only a frozen backbone has a part in the input pipeline."""
    config, dataset = offline_config(input, preset), input.read()
    task_class(config.task).fit(config, dataset)
    task = task_class(config.task)(config, dataset.class_names)
    if not build:
        return Examples(task, dataset, None), None
    network = task.build()
    examples = Examples(task, dataset, FeatureStore.of(network, config))
    examples.compute_features()
    return examples, network


def run_of(input: Input, preset: str) -> Path:
    """After one update. Every shape in prediction is fixed, so its time does not depend on the weights."""
    if not (run := input.root / "runs" / preset).with_suffix(".done").exists():
        config = offline_config(input, preset)
        config.train.steps = 1
        train(config, run, Input(input.root, "10").file("truth.json"))
        run.with_suffix(".done").touch()
    return run


def _random_vgg(folder: Path) -> Path:
    if not folder.exists():
        inputs = [3, *_VGG.values()]
        shapes = {f"features.{n}": (width, inputs[place], 3, 3) for place, (n, width) in enumerate(_VGG.items())}
        shapes |= {"pre_logits.fc1": (4096, 512, 7, 7), "pre_logits.fc2": (4096, 4096, 1, 1)}
        rng, tensors = np.random.default_rng(0), {}
        for name, shape in shapes.items():
            tensors[f"{name}.weight"] = rng.standard_normal(shape, np.float32) * float(np.prod(shape[1:])) ** -0.5
            tensors[f"{name}.bias"] = np.zeros(shape[0], np.float32)
        with atomic_path(folder) as draft:
            draft.mkdir()
            (draft / "config.json").write_text("{}")
            safetensors.numpy.save_file(tensors, draft / "model.safetensors")
    return folder
