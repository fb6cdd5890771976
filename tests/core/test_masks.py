import numpy as np
import pytest
from hypothesis import given
from hypothesis.extra.numpy import array_shapes, arrays
from hypothesis.strategies import sampled_from
from pycocotools import mask as coco_mask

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
