import cv2
import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.special import softmax

from wsis_jax.baselines.crf import CrfSettings, DenseCrf, refine_map
from wsis_jax.baselines.lattice import Lattice
from wsis_jax.workflows.scenes import draw_scene


def problem(labels, seed=0, side=36):
    rng = np.random.default_rng(seed)
    image = cv2.resize(draw_scene(rng)[0], (side + 4, side), interpolation=cv2.INTER_AREA)
    return image, cv2.resize(rng.normal(0, 2, (5, 5, labels)).astype(np.float32), (side + 4, side))


def brute_force(image, logits, settings):
    places, colours = np.indices(image.shape[:2]).reshape(2, -1).T, image.reshape(-1, 3)
    kernels = [
        (settings.smooth_weight, places / settings.smooth_sigma),
        (settings.colour_weight, np.c_[places / settings.place_sigma, colours / settings.colour_sigma]),
    ]
    links = 0
    for weight, points in kernels:
        kernel = np.exp(cdist(points, points, "sqeuclidean") / -2)
        links += weight * kernel / np.sqrt(kernel.sum(0) * kernel.sum(1)[:, None])
    unary = logits.reshape(len(places), -1)
    chances = softmax(unary, axis=1)
    for _ in range(settings.steps):
        chances = softmax(unary + links @ chances, axis=1)
    return chances.reshape(logits.shape)


@pytest.mark.parametrize("labels", [2, 8, 21])
def test_it_is_the_brute_force_mean_field(labels):
    (image, logits), settings = problem(labels, labels), CrfSettings(5, colour_sigma=13.0)
    ours, exact = DenseCrf(image, settings).infer(logits), brute_force(image, logits, settings)
    assert np.mean(ours.argmax(-1) == exact.argmax(-1)) > 0.95 > np.mean(logits.argmax(-1) == exact.argmax(-1))
    np.testing.assert_allclose(ours.sum(-1), 1, atol=1e-5)


def test_no_steps_leave_a_softmax():
    image, logits = problem(11)
    np.testing.assert_allclose(DenseCrf(image, CrfSettings(0)).infer(8 * logits), softmax(8 * logits, -1), atol=1e-4)


def test_it_gives_pydensecrfs_labels():
    pytest.importorskip("pydensecrf")
    from scripts.timing.peers import pydensecrf_labels

    image, logits = problem(21, side=100)
    assert np.mean(DenseCrf(image).infer(logits).argmax(-1) == pydensecrf_labels(image, logits, CrfSettings())) > 0.999


def test_scattered_points_outgrow_the_first_table():
    lattice = Lattice.of(np.random.default_rng(0).uniform(-1e3, 1e3, (5, 300)))
    assert lattice.vertices == 6 * 300 + 1
    assert (lattice.weights >= 0).all()


def test_a_class_map_moves_to_the_colour_edge():
    image, labels = np.zeros((40, 60, 3), np.uint8), np.zeros((40, 60), np.int8)
    image[:, 30:], labels[:, 33:] = 200, 17
    assert np.array_equal(refine_map(image, labels), np.where(image[..., 0], 17, 0))
