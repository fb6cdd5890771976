"""A cascade small enough to train in a test. Tests keep to its shapes, so that it compiles once."""

import sys

import jax
import numpy as np
from flax import nnx

from wsis_jax import load_config
from wsis_jax.configs.load import override
from wsis_jax.runs.checkpoints import by_path
from wsis_jax.runs.folder import Run
from wsis_jax.runs.rebuild import rebuild

TINY = [
    *("train.steps=150", "train.batch_size=2", "train.checkpoint_every=50", "optimizer.warmup_steps=10"),
    *("cascade.max_objects=5", "cascade.rpn.anchor_scales=(24.0,48.0)", "cascade.rpn.anchor_ratios=(1.0,)"),
    *("cascade.stages=3", "precision=float32"),
]
MODERN = [
    *("cascade.outline.width=16", "cascade.outline.size=28", "cascade.outline.dilations=(1,)"),
    *("view.zoom=(0.9,1.1)", "optimizer.rate_factors=(('backbone',0.5),)", "train.pipeline=threads"),
]


def tiny(*settings):
    config = load_config("demo")
    override(config, [*TINY, *settings])
    return config


def command(data, workdir, *settings):
    options = [f"--config.{setting}" for setting in (*TINY, *settings)]
    return [sys.executable, "-m", "wsis_jax.main", "--config", "demo", "--data", data, "--workdir", workdir, *options]


def weights(folder):
    return by_path(nnx.state(rebuild(Run.open(folder))[1], nnx.Param))


def assert_same_weights(first, second):
    np.testing.assert_equal(*(jax.device_get(weights(folder)) for folder in (first, second)))


def light(preset, *settings):
    """A CPU preset of the supplement's, on the small backbone."""
    config = load_config(preset)
    config.backbone.update(name="small", weights="", layers=(), frozen=False)
    config.train.update(steps=120, batch_size=4, pipeline="threads")
    config.optimizer.update(warmup_steps=10, learning_rate=0.004)
    head = config.deepmask.neck if preset == "deepmask_cpu" else config.deeplab
    head.update(width=24, dilations=(1, 2), dropout=0.0)
    config.view.update({"canvases": ((128, 128),)} if preset == "semantic_cpu" else {"side": 96})
    override(config, ["data.method=grabcut", "precision=float32", *settings])
    return config
