"""The papers' labellers, their ensembles, and boxes from a detector."""

import json
from dataclasses import replace

import numpy as np
import pytest

from tests.samples import coco_file, dense, mask_iou, scenes, text
from wsis_jax import InputError, label, label_image, read_dataset, write_dataset
from wsis_jax.core.masks import IGNORE
from wsis_jax.labeling.classical import BoxwiseLabeller
from wsis_jax.labeling.labeller import SoftMask
from wsis_jax.labeling.table import LABELLERS, Entry
from wsis_jax.workflows.scenes import draw_scene

FOLLOWERS = [
    *("kgrabcut", "densecut", "box-crf", "kmeans-mid", "kmeans-overlap", "kmeans-overlap-adaptive", "mbod", "rbd"),
    *("grabcut-plus", "grabcut-plus-votes", "mcg", "mcg-best"),
]


@pytest.mark.parametrize("method", FOLLOWERS)
def test_masks_follow_the_picture_and_not_the_box(method):
    image, objects = draw_scene(np.random.default_rng(5))
    objects = objects[objects.class_id > 0]  # a disc is its box's ellipse
    found, oval = (label_image(image, objects.xyxy, method=name).mask for name in (method, "ellipse"))
    truth = objects.dense_masks(128, 128)
    assert mask_iou(found, truth).mean() > mask_iou(oval, truth).mean() + 0.05


def test_the_crf_pulls_any_mask_towards_the_object():
    image, objects = draw_scene(np.random.default_rng(5))
    before, after = (label_image(image, objects.xyxy, method="ellipse", crf=crf).mask for crf in (False, True))
    assert (
        mask_iou(after, objects.dense_masks(128, 128)).mean() > mask_iou(before, objects.dense_masks(128, 128)).mean()
    )


def test_votes_by_hand(monkeypatch):
    rows = {"a": [1, 1, 0.6, 1, 0], "b": [1, 1, 0.6, 0, 0], "c": [1, 0, 0.0, 0, 0]}
    for name, row in rows.items():
        voter = BoxwiseLabeller(name, lambda _, box, row=row: SoftMask(box, np.float32([row]), 1))
        monkeypatch.setitem(LABELLERS, name, Entry(lambda voter=voter: voter, ""))

    def vote(agree):
        return label_image(np.zeros((1, 5), np.uint8), [0, 0, 5, 1], method="vote", voters=rows, agree=agree).mask.sum()

    assert [vote(agree) for agree in (None, 1, 2, 3)] == [2, 4, 3, 1]
    with pytest.raises(InputError, match="--agree of at most"):
        vote(4)
    with pytest.raises(InputError, match="grabcut takes no --agree"):
        label_image(np.zeros((1, 5), np.uint8), [0, 0, 5, 1], method="grabcut", agree=1)


@pytest.mark.parametrize("method", ["box-inner", "mcg-grabcut-plus"])
def test_the_rest_of_the_box_is_ignored_and_stays_so_in_a_file(tmp_path, method):
    write_dataset(scenes(tmp_path, 1), tmp_path / "boxes.json")
    made = label(tmp_path / "boxes.json", tmp_path / "out.json", method=method).samples[0].read_instances()
    read = read_dataset(tmp_path / "out.json").samples[0].read_instances()
    for box, first, second in zip(made.xyxy, made.masks, read.masks, strict=True):
        assert set(first.pixels.ravel()) == {1, IGNORE}
        assert first.window == second.window == tuple(box)
        assert np.array_equal(first.pixels, second.pixels)


def test_detections_keep_their_confidence_and_doubtful_ones_take_no_pixels(tmp_path, wsis):
    dataset = scenes(tmp_path / "images", 2)
    write_dataset(dataset, tmp_path / "truth.json")
    x0, y0, x1, y1 = dataset.samples[0].instances.xyxy[0].tolist()
    boxes = {0.9: [x0, y0, x1 - x0, y1 - y0], 0.2: [x0, y0, (x1 - x0) / 2, y1 - y0]}
    found = [{"image_id": 1, "category_id": 2, "bbox": box, "score": score} for score, box in boxes.items()]
    command = "label", tmp_path / "truth.json", "--boxes", text(tmp_path / "found.json", json.dumps(found))
    assert wsis(*command, "--method", "grabcut", "--out", tmp_path / "all.json")[0] == 0
    assert wsis(*command, "--method", "grabcut", "--out", tmp_path / "sure.json", "--min-score", 0.5)[0] == 0
    both, sure = read_dataset(tmp_path / "all.json"), read_dataset(tmp_path / "sure.json")
    assert [sample.instances.confidence.tolist() for sample in both] == [[0.9, 0.2], []]
    assert (both.made_by["score"], both.class_names[both.samples[0].instances.class_id[0]]) == (
        "confidence",
        "triangle",
    )
    assert np.array_equal(dense(both.samples[0])[:1], dense(sure.samples[0]))
    assert "would replace the input" in wsis(*command, "--method", "box", "--out", tmp_path / "found.json")[2]


def test_detections_of_other_classes_label_a_plain_folder(tmp_path):
    file = coco_file(tmp_path / "made", [{"bbox": [1, 2, 5, 5], "score": 0.7}], images=["0.png"])
    (tmp_path / "made/0.png").rename(text(tmp_path / "photos/0.png", ""))
    labelled = label(tmp_path / "photos", tmp_path / "out.json", method="box", boxes=file)
    assert (labelled.class_names, dense(labelled.samples[0]).sum()) == (("thing",), 25)
    other = scenes(tmp_path / "other", 2)
    write_dataset(replace(other, samples=other.samples[1:]), tmp_path / "other.json")
    with pytest.raises(InputError, match=r"it lacks 1 of the images, the first being 1\.png"):
        label(tmp_path / "other.json", tmp_path / "out.json", method="box", boxes=file)
