import jax
import jax.numpy as jnp
import numpy as np
import pytest
from flax import nnx

from tests.samples import scenes
from wsis_jax import load_config
from wsis_jax.models.convolution import Conv
from wsis_jax.models.yolo.loss import yolo_loss
from wsis_jax.models.yolo.network import Grid
from wsis_jax.models.yolo.task import YoloTask


def test_the_loss_by_hand():
    """A 2 x 2 grid. The second object shares the first one's cell, and the third is padding."""
    values = np.zeros((1, 2, 2, 12), np.float32)
    values[0, 0, 1] = [0, 0, 0.1, 0.1, 0.2, *(0, 0, 0.5, 0.4, 0.5), 0.3, 0.6]
    grid, labels = Grid.of(jnp.asarray(values), 2), jnp.array([2, 1, 0])
    boxes = jnp.array([[0.625, 0.125, 0.875, 0.375], [0.7, 0.2, 0.8, 0.3], [0, 0, 0, 0]])
    terms = yolo_loss(Grid(*(part[0] for part in grid)), grid.boxes()[0], boxes, labels, load_config("yolo").yolo)
    wanted = {"box": 5 * 0.1**2, "object": (0.64 - 0.5) ** 2, "no_object": 0.5 * 0.2**2, "class": 0.3**2 + 0.4**2}
    assert {name: float(value) for name, value in terms.items()} == pytest.approx(wanted, abs=1e-5)


def test_the_published_network_has_24_convolutions_and_a_7_by_7_grid():
    config = load_config("yolo")
    config.yolo.hidden = 8
    task = YoloTask(config, [str(number) for number in range(20)])
    network = task.build()
    sizes = [len(module.kernel[...]) for _, module in nnx.iter_modules(network) if isinstance(module, Conv)]
    assert (len(sizes), sizes.count(1)) == (24, 9)
    images = jax.ShapeDtypeStruct((1, 448, 448, 3), np.uint8)
    assert jax.eval_shape(lambda x: network.head(network.features(x)), images).shape == (1, 7, 7, 30)


@pytest.mark.parametrize("seed", range(6))
def test_boxes_follow_their_pixels_through_zoom_flip_and_shift(tmp_path, seed):
    config, rng, sample = load_config("yolo"), np.random.default_rng(seed), scenes(tmp_path, 1).samples[0]
    config.yolo.max_objects, sample = 1, type(sample)(**{**vars(sample), "instances": sample.instances[:1]})
    image, task, (x0, y0, x1, y1) = np.zeros((128, 128, 3), np.uint8), YoloTask(config, "abc"), sample.instances.xyxy[0]
    image[int(y0) : int(y1), int(x0) : int(x1)] = 255
    view = task.jitter(task.views(sample)[seed % 2], rng)
    example = task.make_example(sample, 0, view, view.pixels(image), rng)
    lit = example["inputs"][..., 0] > 127
    assert lit.sum() / 448**2 == pytest.approx(np.prod(np.diff(example["boxes"].reshape(2, 2), axis=0)), abs=0.003)
    if lit.any():
        np.testing.assert_allclose(np.argwhere(lit).min(axis=0)[::-1] / 448, example["boxes"][0, :2], atol=0.005)
