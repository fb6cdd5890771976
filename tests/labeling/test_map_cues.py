from pathlib import Path

import numpy as np

from wsis_jax.core.dataset import Sample
from wsis_jax.core.instances import Instances
from wsis_jax.labeling.map_cues import boxes_enforced, outliers_reset
from wsis_jax.models.deeplab.scores import ClassScores

ROW = Sample("a", Path("a"), 8, 1, Instances.from_boxes([[0, 0, 3, 1], [4, 0, 8, 1]], [0, 4]))


def scores_of(classes):
    return ClassScores(np.array([0, 1, 5]), np.float32(np.array([[classes]]) == [[[0]], [[1]], [[5]]]))


def test_a_class_stays_inside_its_own_boxes():
    cleaned = boxes_enforced(scores_of([1, 5, 1, 1, 1, 5, 0, 5]), ROW)
    assert cleaned.class_map(8, 1).tolist() == [[1, 0, 1, 0, 0, 5, 0, 5]]


def test_only_a_box_with_too_little_of_its_class_is_reset():
    cleaned = outliers_reset(scores_of([1, 1, 0, 0, 0, 5, 0, 0]), ROW, np.int8([[1, 1, 1, 0, 5, 5, 5, -1]]), 0.5)
    assert cleaned.class_map(8, 1).tolist() == [[1, 1, 0, 0, 5, 5, 5, 0]]
