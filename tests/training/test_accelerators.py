"""The presets' steps, lowered for devices that the tests need not have."""

import re
from pathlib import Path

import jax
import pytest

from tests.samples import scenes
from wsis_jax import load_config
from wsis_jax.configs.load import PRESETS
from wsis_jax.models.table import task_class
from wsis_jax.training.examples import Examples
from wsis_jax.training.update import Updater


@pytest.mark.parametrize(
    ("preset", "terms"), [("weak_grabcut", 10), ("labeler", 3), ("best", 12), ("semantic", 1), ("deepmask", 2)]
)
def test_train_and_predict_lower_for_cuda_and_tpu_and_never_wait_for_the_host(tmp_path, preset, terms):
    config, dataset = load_config(preset), scenes(tmp_path)
    config.precision = "bfloat16"
    if preset == "best":  # the same code as the base model's, and a smaller download
        config.backbone.update(weights="facebook/dinov2-small", layers=(1, 2), frozen_layers=1)
    task_class(config.task).fit(config, dataset)
    task = task_class(config.task)(config, dataset.class_names)
    network = task.build()
    updater, batch = Updater(task, network, 10), next(Examples(task, dataset, None).batches(0, 1))
    state = jax.eval_shape(updater.first_state)
    update = jax.export.export(updater.jitted, platforms=("cuda", "tpu"))(state, *updater.arguments(batch, 0))
    assert len(jax.eval_shape(updater.jitted, state, *updater.arguments(batch, 0))[1].terms) == terms
    predict = jax.jit(lambda net, images, more: task.predict(net.head, net.features(images), more))
    more = batch[{"cascade": "size", "labeler": "boxes", "semantic": "seed", "deepmask": "box"}[config.task]]
    for exported in (update, jax.export.export(predict, platforms=("cuda", "tpu"))(network, batch["inputs"], more)):
        assert exported.platforms == ("cuda", "tpu")
        assert "bf16" in exported.mlir_module()
        assert not re.search("callback|infeed|outfeed|stablehlo.send|stablehlo.recv", exported.mlir_module())
    traced = updater.jitted.trace(state, *updater.arguments(batch, 0)), predict.trace(network, batch["inputs"], more)
    for program in (str(each.jaxpr) for each in traced):
        # A loop of unknown length makes a GPU wait for its host at every turn. The longest here is suppression's.
        assert "while[" not in program and max(map(int, re.findall(r"\blength=(\d+)", program)), default=0) <= 300


@pytest.mark.parametrize("preset", PRESETS)
def test_each_preset_has_its_file(preset):
    assert load_config(Path(__file__).parents[2] / f"configs/{preset}.py") == load_config(preset)
