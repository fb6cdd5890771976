import numpy as np
import pytest
from scipy.cluster.vq import kmeans2

from wsis_jax.baselines.appearance import colour_neighbours
from wsis_jax.baselines.kmeans import KMeansMid, KMeansOverlap, adaptive_threshold, cluster_colours
from wsis_jax.baselines.shapes import ellipse, middle
from wsis_jax.core.geometry import Window
from wsis_jax.workflows.scenes import draw_scene


def test_clusters_are_as_tight_as_scipys():
    image = draw_scene(np.random.default_rng(0))[0]
    colours = image.reshape(-1, 3).astype(float)

    def error(owners):
        return sum(colours[owners == k].var(axis=0).sum() * np.sum(owners == k) for k in np.unique(owners))

    assert error(cluster_colours(image).ravel()) < 1.25 * error(kmeans2(colours, 90, 20, minit="points", seed=0)[1])


@pytest.mark.parametrize(("method", "takes_the_patch"), [(KMeansMid(), False), (KMeansOverlap(), True)])
def test_each_rule_by_hand(method, takes_the_patch):
    """Red is in the middle, blue is a patch in the box's corner, and grey is mostly outside."""
    image = np.full((100, 100, 3), 128, np.uint8)
    image[30:70, 30:70], image[20:30, 20:30] = (200, 0, 0), (0, 0, 200)
    found = method(image, Window(20, 20, 80, 80)) >= 0.5
    assert (found[30, 30], found[4, 4], found[55, 55]) == (True, takes_the_patch, False)


def test_the_adaptive_threshold_by_hand():
    np.testing.assert_allclose([adaptive_threshold(share) for share in (-9, 0.375, 9)], [0.2, 0.5, 0.8])


def test_shapes_have_their_areas():
    box = Window(3, 4, 203, 104)
    assert (ellipse(box).mean(), middle(box, 0.2).mean()) == pytest.approx((np.pi / 4, 0.2), abs=0.005)
    assert middle(Window(0, 0, 2, 1), 0.2).any()


def test_the_neighbour_gain_is_kernel_k_means():
    """Two far groups make a kernel of two blocks of ones, whose distances to a cluster's mean are worked out here."""
    points, inside = (
        np.r_[np.arange(6), 1000 + np.arange(6)][None].astype(np.float32),
        np.float32([1] * 5 + [0] * 6 + [1]),
    )
    kernel = np.kron(np.eye(2), np.ones((6, 6)))
    near, far = (s @ kernel @ s / s.sum() ** 2 - 2 * kernel @ s / s.sum() for s in (inside, 1 - inside))
    np.testing.assert_allclose(colour_neighbours(points, 6, 1)(inside, 0.5)(points), far - near, atol=1e-4)
