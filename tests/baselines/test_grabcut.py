from functools import partial

import numpy as np
import pytest
from scipy.stats import multivariate_normal

from wsis_jax.baselines.barrier import barrier_distance
from wsis_jax.baselines.grabcut import grabcut
from wsis_jax.baselines.mixture import SAMPLES, Mixture
from wsis_jax.baselines.smoothing import colour_contrast, graph_cut
from wsis_jax.core.geometry import Window


def test_one_component_is_scipys_gaussian():
    points = (np.array([[3, 0], [2, 5]]) @ np.random.default_rng(0).normal(size=(2, SAMPLES))).astype(np.float32)
    cost = Mixture.fit(points, np.ones(SAMPLES, np.float32), 1).cost(points)
    density = multivariate_normal(points.mean(axis=1), np.cov(points, bias=True) + np.eye(2)).logpdf(points.T)
    np.testing.assert_allclose(cost + np.log(2 * np.pi), -density, atol=1e-2)


def test_a_barrier_is_a_range_and_not_a_sum():
    colours, start = np.zeros((1, 5, 3), np.float32), np.array([[0, 99, 99, 99, 99]], np.float32)
    colours[0, :, 0] = 5, 7, 5, 7, 1
    assert barrier_distance(colours, start).tolist() == [[0, 2, 2, 2, 6]]


@pytest.mark.parametrize("side", [30, 300])
def test_a_cross_leaves_its_corners(side):
    places = np.abs(np.mgrid[-1 : 1 : 2j * side, -1 : 1 : 2j * side])
    cross, box = (
        (places.min(axis=0) < 0.17) & (places.max(axis=0) < 0.5),
        Window(*[side // 2] * 2, *[side * 3 // 2] * 2),
    )
    image = np.where(cross[..., None], (200, 40, 40), (60, 120, 60)).astype(np.uint8)
    assert np.mean((grabcut(image, box).probability >= 0.5) == cross[box.slices]) > 0.97


def test_the_pairwise_term_is_an_argument():
    image, box = np.random.default_rng(0).integers(256, size=(60, 60, 3), dtype=np.uint8), Window(10, 10, 50, 50)
    terms = (lambda crop: 0 * colour_contrast(crop), colour_contrast)
    loose, stiff = (grabcut(image, box, smoothing=partial(graph_cut, pairwise=t)).probability >= 0.5 for t in terms)
    assert np.count_nonzero(np.diff(loose)) > 3 * np.count_nonzero(np.diff(stiff))
