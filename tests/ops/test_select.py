import jax
import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from pycocotools import mask as coco_mask

from wsis_jax.ops import boxes as box_ops
from wsis_jax.ops.select import nms, sample

jitted = jax.jit(nms, static_argnums=(2, 3))


@given(st.integers(0, 10**6))
def test_nms_is_the_greedy_loop(seed):
    rng = np.random.default_rng(seed)
    xywh, scores = rng.uniform((0, 0, 10, 10), 40, (12, 4)), rng.random((12, 2))
    overlap, kept = coco_mask.iou(xywh, xywh, [0] * 12), []
    for box, kind in sorted(np.ndindex(12, 2), key=lambda pair: -scores[pair]):
        if all(overlap[box, other] <= 0.3 for other, other_kind in kept if other_kind == kind):
            kept.append((box, kind))
    index, class_id, present = map(np.asarray, jitted(np.c_[xywh[:, :2], xywh[:, :2] + xywh[:, 2:]], scores, 0.3, 24))
    assert list(zip(index[present], class_id[present], strict=True)) == kept


def test_sampling_keeps_quotas_and_flags_empty_places():
    first, second = np.arange(20) < 10, np.arange(20) >= 17
    index, counted = map(np.asarray, sample(jax.random.key(0), [(first, 4), (second, 9)], 9))
    assert (first[index[counted]].sum(), second[index[counted]].sum(), len(set(index[counted]))) == (4, 3, 7)


def test_deltas_round_trip_and_cannot_overflow():
    boxes, references = np.array([[3.0, 4, 50, 20]]), np.array([[0.0, 0, 16, 32]])
    np.testing.assert_allclose(box_ops.decode(box_ops.encode(boxes, references), references), boxes, atol=1e-4)
    assert np.isfinite(box_ops.decode(np.full((1, 4), 500.0), references)).all()


def test_coverage_is_the_share_of_each_cell():
    assert box_ops.coverage(np.array([0.25, 0, 1, 0.5]), 2).tolist() == [[0.5, 1], [0, 0]]
