import jax
import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import map_coordinates

from wsis_jax.ops.warp import reframe, warp

jitted = jax.jit(warp, static_argnums=2)


def scene(seed):
    rng = np.random.default_rng(seed)
    corners = np.sort(rng.uniform(0, (13, 9), (2, 2)), axis=0)
    return rng.normal(size=(9, 13, 2)), corners.ravel()


def scipy_warp(maps, box, size):
    x, y = (low + (high - low) * (np.arange(size) + 0.5) / size - 0.5 for low, high in box.reshape(2, 2).T)
    places = np.meshgrid(y, x, indexing="ij")
    return np.stack([map_coordinates(plane, places, order=1, mode="nearest") for plane in maps.transpose(2, 0, 1)], -1)


@given(st.integers(0, 10**6))
def test_warp_is_scipys_bilinear_sampling(seed):
    maps, box = scene(seed)
    np.testing.assert_allclose(jitted(maps[None], box[None, None], 5)[0, 0], scipy_warp(maps, box, 5), atol=1e-4)


box_gradient = jax.jit(jax.grad(lambda box, maps: (warp(maps[None], box[None, None], 5) ** 2).sum()))


@given(st.integers(0, 10**6))
def test_the_box_gradient_matches_finite_differences(seed):
    maps, box = scene(seed)
    ahead, behind = (
        np.array([(scipy_warp(maps, box + step, 5) ** 2).sum() for step in sign * 1e-7 * np.eye(4)]) for sign in (1, -1)
    )
    np.testing.assert_allclose(box_gradient(box, maps), (ahead - behind) / 2e-7, atol=2e-3, rtol=1e-3)


def test_a_mask_moves_into_another_frame():
    moved = reframe(np.ones((4, 4)), np.array([0.0, 0, 10, 10]), np.array([5.0, 0, 15, 20]), 4)
    assert np.array_equal(moved, np.pad(np.ones((2, 2)), (0, 2)))
