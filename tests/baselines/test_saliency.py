import itertools

import numpy as np
import pytest
from scipy.ndimage import label
from scipy.sparse.csgraph import johnson
from scipy.spatial.distance import cdist

from wsis_jax.baselines import mbod, rbd
from wsis_jax.baselines.slic import slic


def exact_barriers(values):
    """The narrowest range of values within which each pixel is joined to the border."""
    border, least = np.pad(np.zeros(np.subtract(values.shape, 2), bool), 1, constant_values=True), np.inf
    for low, high in itertools.combinations_with_replacement(np.unique(values), 2):
        parts = label((values >= low) & (values <= high))[0]
        least = np.minimum(least, np.where((parts > 0) & np.isin(parts, parts[border]), high - low, np.inf))
    return least


@pytest.mark.parametrize("seed", range(5))
def test_the_raster_scans_bound_the_exact_barrier_and_mostly_meet_it(seed):
    colours = np.zeros((7, 8, 3), np.float32)
    colours[..., seed % 3] = np.random.default_rng(seed).integers(6, size=(7, 8))
    ours, exact = mbod.barrier_map(colours), exact_barriers(colours.sum(axis=-1))
    assert (ours >= exact).all()
    assert np.mean(ours == exact) > 0.9


def test_the_border_contrast_is_scipys_mahalanobis_distance():
    lab = np.random.default_rng(0).uniform(0, 255, (20, 30, 3)).astype(np.float32)
    maps = []
    for strip in (part.reshape(-1, 3) for part in (lab[:2], lab[-2:], lab[:, :3], lab[:, -3:])):
        inverse = np.linalg.inv(np.cov(strip.T, bias=True) + 50 * np.eye(3))
        distance = cdist(lab.reshape(-1, 3), [strip.mean(0)], "mahalanobis", VI=inverse)[:, 0]
        maps.append(distance / distance.max())
    wanted = np.sum(maps, 0) - np.max(maps, 0)
    np.testing.assert_allclose(mbod.contrast_map(lab).ravel(), wanted / wanted.max(), atol=1e-4)


def test_geodesics_are_johnsons():
    rng = np.random.default_rng(0)
    steps = (rng.uniform(1, 9, (30, 30)) * (rng.random((30, 30)) < 0.3)).astype(np.float32)
    np.testing.assert_allclose(rbd.shortest_paths(np.where(steps, steps, np.float32(1e9))), johnson(steps), rtol=1e-5)


def test_boundary_connectivity_by_hand():
    steps = np.full((5, 5), 1e9, np.float32)
    steps[:4, :4] = 0  # one flat region of four patches, three of them on the border; and an island
    np.testing.assert_allclose(rbd.boundary_connectivity(steps, np.arange(5) < 3), [1.5] * 4 + [0], atol=1e-6)


def test_the_saliency_minimises_its_cost():
    links = np.array([[0, 1.0], [1, 0]])  # s0 ** 2 + (s1 - 1) ** 2 + (s0 - s1) ** 2
    np.testing.assert_allclose(rbd.least_squares(np.array([1, 0]), np.array([0, 1]), links), [1 / 3, 2 / 3], atol=1e-5)


def test_superpixels_keep_to_one_side_of_an_edge():
    y, x = np.indices((60, 80))
    side = x + y / 2 > 47
    regions = slic(np.repeat(100 * side[..., None], 3, -1).astype(np.float32), 48)
    assert 40 <= regions.max() + 1 <= 48
    assert not set(regions[side]) & set(regions[~side])
