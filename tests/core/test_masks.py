import numpy as np
import pytest
from hypothesis import given
from hypothesis.extra.numpy import array_shapes, arrays
from hypothesis.strategies import integers, sampled_from
from pycocotools import mask as coco_mask
from scipy.ndimage import map_coordinates

from wsis_jax.core import rle
from wsis_jax.core.geometry import Window
from wsis_jax.core.masks import IGNORE, Mask


def check_against_pycocotools(dense):
    expected = coco_mask.encode(np.asfortranarray(dense, np.uint8))
    encoded = rle.encode(Mask.tight(dense), *dense.shape)
    assert encoded["counts"] == expected["counts"].decode()
    assert np.array_equal(rle.decode(encoded).dense(*dense.shape), dense)


@given(arrays(bool, array_shapes(min_dims=2, max_dims=2, max_side=12)))
def test_rle_matches_pycocotools(dense):
    check_against_pycocotools(dense)


def test_rle_with_long_runs():
    dense = np.zeros((700, 900), bool)
    dense[100:650, 300:800] = np.random.default_rng(0).random((550, 500)) < 0.99
    dense[:, 820:] = True
    check_against_pycocotools(dense)


@given(integers(0, 10**6))
def test_masks_from_grids_are_scipys_bilinear_samples(seed):
    rng, (y, x) = np.random.default_rng(seed), np.indices((30, 40)) + 0.5
    grids, frames = rng.random((4, 5, 7)), np.sort(rng.uniform(-15, 55, (4, 2, 2)), axis=1).reshape(4, 4)
    for mask, grid, (x0, y0, x1, y1) in zip(rle.from_grids(grids, frames, 0.4, 30, 40), grids, frames, strict=True):
        values = map_coordinates(
            grid, [(y - y0) * 5 / (y1 - y0) - 0.5, (x - x0) * 7 / (x1 - x0) - 0.5], order=1, mode="nearest"
        )
        expected = (values >= 0.4) & (x0 < x) & (x < x1) & (y0 < y) & (y < y1)
        assert rle.encode(mask, 30, 40)["counts"] == coco_mask.encode(np.asfortranarray(expected))["counts"].decode()


def test_grids_that_are_not_finite_or_have_no_frame_give_valid_masks():
    grids = np.array([[[np.nan, 1], [1, 1]], [[1, 1], [1, 1]], [[1, 1], [np.inf, 0]], [[1, 1], [1, 1]]])
    frames = [[0, 0, 4, 4], [2, 2, 2, 2], [0, 0, 4, 4], [np.nan] * 4]
    masks = rle.from_grids(grids, frames, 0.5, 4, 4)
    assert (masks[1].area, masks[3].area, rle.from_grids(grids[:0], np.zeros((0, 4)), 0.5, 4, 4)) == (0, 0, [])


def test_plain_run_lengths():
    mask = rle.decode({"size": [2, 3], "counts": [3, 2, 1]})
    assert mask.dense(2, 3).tolist() == [[False, False, True], [False, True, False]]


@pytest.mark.parametrize("counts", [[1, 2], [7, -1], "", "~~", "o"])
def test_runs_that_do_not_fill_the_image_are_refused(counts):
    with pytest.raises(ValueError, match="run lengths"):
        rle.decode({"size": [2, 3], "counts": counts})


def test_ignored_pixels_are_kept_but_are_not_foreground():
    mask = Mask(np.array([[1, IGNORE]], np.uint8), x0=2, y0=1)
    assert mask.area == 1
    assert mask.crop(Window(3, 0, 5, 2)).tolist() == [[0, 0], [IGNORE, 0]]


@given(arrays(np.uint8, array_shapes(min_dims=2, max_dims=2, max_side=8), elements=sampled_from([0, 1, IGNORE])))
def test_a_packed_mask_comes_back_with_its_ignore_region(pixels):
    mask = Mask.tight(pixels, 3, 2)
    back = rle.unpack(rle.pack(mask, 10, 11), 10, 11)
    assert (back.window, back.area, back.pixels.tolist()) == (mask.window, mask.area, mask.pixels.tolist())
    assert rle.unpack(rle.pack(None, 10, 11), 10, 11) is None
