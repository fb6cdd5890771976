"""What the supplement's networks are shown, and the shapes of the published ones."""

from dataclasses import replace

import jax
import numpy as np
import pytest
from flax import nnx

from tests.samples import scenes
from wsis_jax import load_config
from wsis_jax.core.geometry import Window
from wsis_jax.core.views import PADDING, View
from wsis_jax.models.table import task_class
from wsis_jax.runs.checkpoints import by_path
from wsis_jax.training.examples import Examples
from wsis_jax.training.optimizer import make_optimizer


def built(preset, dataset):
    config = load_config(preset)
    config.train.batch_size = 4
    if preset != "deeplab_box":
        config.backbone.update(name="small", weights="")
        config.deeplab.update(width=8, detail=8)
    task = task_class(config.task)(config, dataset.class_names)
    return task, task.build()


def test_labels_follow_the_pixels_through_crops_and_flips(tmp_path):
    dataset = scenes(tmp_path)
    task, _ = built("semantic", dataset)
    for batch in Examples(task, dataset, None).batches(0, 3):
        colourful = np.ptp(batch["inputs"].astype(int), axis=-1) > 75  # the shapes are, and the ground is not
        assert batch["labels"].shape == (4, 320, 320) and np.mean((batch["labels"] > 0) == colourful) > 0.98


def test_deeplab_box_has_the_published_shapes_and_the_box_as_a_fourth_channel(tmp_path):
    dataset = scenes(tmp_path)
    task, network = built("deeplab_box", dataset)
    batch = next(Examples(task, dataset, None).batches(0, 1))
    for pixels, box, target in zip(batch["inputs"], batch["box"], batch["target"], strict=True):
        rows, columns = np.nonzero(pixels[..., 3])
        assert [columns.min(), rows.min(), columns.max() + 1, rows.max() + 1] == pytest.approx(320 * box, abs=0.6)
        rows, columns = np.nonzero(target[0] > 40)
        assert [columns.min(), rows.min(), columns.max() + 1, rows.max() + 1] == pytest.approx(40 * box, abs=1.5)
    assert jax.eval_shape(lambda x: network.head(network.features(x)), batch["inputs"]).shape == (4, 40, 40, 2)
    assert (network.head.fc6.kernel.shape, network.head.fc6.dilation) == ((3, 3, 512, 1024), 12)
    assert [conv.dilation for stage in network.backbone.stages[3:] for conv in stage] == [1, 1, 1, 2, 2, 2]


def test_the_supplements_schedule():
    config = load_config("semantic")
    config.optimizer.update(momentum=0.0, weight_decay=0.0)
    weights = nnx.State({"backbone": {"x": nnx.Param(np.ones(1))}, "head": {"classifier": nnx.Param(np.ones(1))}})
    rule = make_optimizer(config.optimizer, config.train.steps)
    step = jax.jit(lambda state, _: rule.update(weights, state, weights)[::-1])
    rates = by_path(jax.lax.scan(step, rule.init(weights), length=config.train.steps)[1])
    assert -rates["backbone.x"][np.array([0, 1999, 2000, 3999, 4000, 5999]), 0] == pytest.approx(
        np.repeat([1e-3, 1e-4, 1e-5], 2)
    )
    assert rates["head.classifier"] == pytest.approx(10 * rates["backbone.x"])
    assert (config.train.batch_size, config.train.steps) == (30, 6000)


def test_a_patch_past_the_image_is_padded():
    image, view = np.arange(12, dtype=np.uint8).reshape(2, 2, 3), View(Window(-1, 0, 2, 3), (3, 3), (3, 3))
    expected = np.full((3, 3, 3), PADDING)
    expected[:2, 1:] = image
    assert np.array_equal(view.pixels(image), expected)
    assert np.array_equal(replace(view, flip=True).pixels(image), expected[:, ::-1])
