import numpy as np
import pytest
from pycocotools import mask as coco_mask

from wsis_jax.core.geometry import box_iou, clean_boxes, pixel_window


@pytest.mark.parametrize(
    ("box", "cleaned"),
    [
        ([1, 2, 3, 4], [1, 2, 3, 4]),
        ([3, 4, 1, 2], [1, 2, 3, 4]),
        ([-5, 2, 30, 4], [0, 2, 10, 4]),
        ([3, 3, 3, 3], [3, 3, 4, 4]),
        ([10, 8, 10, 8], [9, 7, 10, 8]),
        ([10, 2, 14, 4], [0, 0, 0, 0]),
        ([np.nan, 2, 3, 4], [0, 0, 0, 0]),
        ([1, 2, np.inf, 4], [0, 0, 0, 0]),
    ],
)
def test_clean_boxes(box, cleaned):
    assert clean_boxes(np.array([box]), 10, 8).tolist() == [cleaned]


def test_a_window_holds_at_least_one_pixel():
    assert pixel_window(np.array([9.6, 2.1, 9.9, 2.2]), 10, 8) == (9, 2, 10, 3)


def test_iou_matches_pycocotools():
    first, second = np.random.default_rng(0).uniform(1, 20, (2, 9, 4))
    expected = coco_mask.iou(first, second, [0] * 9)
    assert np.allclose(box_iou(*(np.c_[b[:, :2], b[:, :2] + b[:, 2:]] for b in (first, second))), expected)
