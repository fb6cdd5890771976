import json
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from tests.samples import coco_file, dense, mask_iou, picture, scenes
from wsis_jax import InputError, label, label_image, merge, read_dataset, write_dataset
from wsis_jax.labeling.classical import BoxwiseLabeller, classical_labeller
from wsis_jax.labeling.table import LABELLERS, Entry
from wsis_jax.workflows.scenes import draw_scene

OPTIONS = {
    name: {"method": name, "size": {"sam": 256}.get(name)}
    for name in LABELLERS
    if name not in ("yolo-grid", "segmenter", "deeplab-box", "deepmask")
}
OPTIONS["crf"] = {"method": "ellipse", "crf": True}


@pytest.fixture
def boxes(tmp_path):
    write_dataset(scenes(tmp_path / "images").without_masks(), tmp_path / "boxes.json")
    return tmp_path / "boxes.json"


@pytest.mark.parametrize("method", ["grabcut", "dino", "sam"])
def test_masks_are_far_better_than_their_boxes(method):
    image, objects = draw_scene(np.random.default_rng(5))
    found = label_image(image, objects.xyxy, objects.class_id, **OPTIONS[method])
    assert mask_iou(found.mask, objects.dense_masks(128, 128)).mean() > 0.85
    assert ((found.confidence > 0.3) & (found.confidence <= 1)).all()
    assert list(vars(found)) == ["xyxy", "mask", "confidence", "class_id"]


@pytest.mark.parametrize("size", [(30, 40), (1, 1)])
@pytest.mark.parametrize("method", OPTIONS)
def test_odd_boxes_on_a_flat_image(method, size):
    image = np.full((*size, 3), 90, np.uint8)
    for box in ([0, 0, 1, 1], [0, 0, 40, 30], [1, 1, 1, 1], [50, 9, -5, 0]):
        assert label_image(image, [box], **OPTIONS[method]).mask.any()
    assert not label_image(image, [[50, 50, 60, 60], [np.nan] * 4], **OPTIONS[method]).mask.any()
    assert label_image(image, [], **OPTIONS[method]).mask.shape == (0, *size)


@pytest.mark.parametrize("method", ["grabcut", "dino", "sam"])
def test_an_object_in_front_is_claimed_once(method):
    image = np.full((120, 160, 3), 120, np.uint8)
    image[20:100, 20:140], image[45:75, 65:95] = (200, 30, 30), (20, 40, 220)
    back, front = label_image(image, [[20, 20, 140, 100], [65, 45, 95, 75]], **OPTIONS[method]).mask
    assert not (back & front).any()
    assert front[48:72, 68:92].all()


def test_sam_looks_closer_at_tiny_objects_in_a_large_image():
    scene, objects = draw_scene(np.random.default_rng(5))
    image = np.pad(scene, ((1900, 500), (2500, 300), (0, 0)), "edge")
    masks = label_image(image, objects.xyxy + (2500, 1900) * 2, **OPTIONS["sam"]).mask
    assert mask_iou(masks[:, 1900:2028, 2500:2628], objects.dense_masks(128, 128)).mean() > 0.8


class Counting(BoxwiseLabeller):
    calls, limit, name, key = 0, None, "counting", "some options"

    def __init__(self):
        self.method = classical_labeller("box").method

    def prepare(self, image, prompts):
        if Counting.calls == Counting.limit:
            raise KeyboardInterrupt
        Counting.calls += 1
        return super().prepare(image, prompts)


@pytest.fixture
def counting(monkeypatch, tmp_path):
    monkeypatch.setenv("WSIS_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setitem(LABELLERS, "counting", Entry(Counting, ""))
    monkeypatch.setattr(Counting, "calls", 0)
    return "counting"


def test_an_interrupted_job_continues(counting, tmp_path, monkeypatch):
    write_dataset(scenes(tmp_path / "images", 80), tmp_path / "boxes.json")
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Counting, "limit", 70)
        label(tmp_path / "boxes.json", tmp_path / "out.json", method=counting)
    assert not (tmp_path / "out.json").exists()
    stored = sorted((tmp_path / "cache").rglob("*.json"))
    stored[0].write_bytes(stored[0].read_bytes()[:100])
    assert all(dense(s).any() for s in label(tmp_path / "boxes.json", tmp_path / "out.json", method=counting))
    assert Counting.calls == 70 + 80 - (len(stored) - 1) < 150


def test_the_cache_follows_pixels_boxes_and_method(counting, tmp_path, monkeypatch):
    def calls(box):
        label(coco_file(tmp_path / "in", [{"bbox": box}]), tmp_path / "out.json", method=counting)
        return Counting.calls

    assert [calls([1, 1, 5, 5]), calls([1, 1, 5, 5]), calls([1, 1, 5, 6])] == [1, 1, 2]
    Image.new("RGB", (40, 30)).save(tmp_path / "in/a.jpg")
    label(tmp_path / "in", tmp_path / "out.json", method=counting)
    monkeypatch.setattr(Counting, "key", "other options")
    assert calls([1, 1, 5, 6]) == 4


def test_a_bad_image_is_found_before_any_work(counting, tmp_path):
    file = coco_file(tmp_path, [{"bbox": [1, 1, 5, 5]}], images=("a.jpg", "b.jpg"))
    (tmp_path / "b.jpg").write_bytes(picture(tmp_path / "b.jpg").read_bytes()[:900])
    with pytest.raises(InputError, match=r"b.jpg: the image cannot be read"):
        label(file, tmp_path / "out.json", method=counting)
    assert Counting.calls == 0


def test_masks_are_kept_only_when_asked(tmp_path):
    file = coco_file(
        tmp_path, [{"bbox": [0, 0, 9, 9], "segmentation": [[0, 0, 4, 0, 4, 4, 0, 4]]}, {"bbox": [20, 0, 5, 5]}]
    )
    for keep, areas in ((False, [81, 25]), (True, [16, 25])):
        labelled = label(file, tmp_path / "out.json", method="box", keep_masks=keep)
        assert dense(labelled.samples[0]).sum(axis=(1, 2)).tolist() == areas
        assert labelled.made_by["box_only"] != keep


def test_shards_merge_into_the_single_machine_result(boxes, tmp_path):
    label(boxes, tmp_path / "whole.json", method="grabcut")
    parts = [tmp_path / f"part{index}.json" for index in range(8)]  # more than there are images
    for index, part in enumerate(parts):
        label(boxes, part, method="grabcut", shard=(index, 8))
    merge(parts[::-1], tmp_path / "merged.json")
    assert json.loads((tmp_path / "merged.json").read_text()) == json.loads((tmp_path / "whole.json").read_text())
    with pytest.raises(InputError, match="missing: 0"):
        merge(parts[1:], tmp_path / "merged.json")


def test_doubtful_images_go_through_cvat_and_come_back(boxes, tmp_path):
    whole = label(boxes, tmp_path / "whole.json", method="grabcut")
    worst = min(whole, key=lambda sample: sample.instances.score.min())
    label(boxes, tmp_path / "review.xml", method="grabcut", format="cvat", max_score=worst.instances.score.min())
    assert [sample.file_name for sample in read_dataset(tmp_path / "review.xml")] == [worst.file_name]
    truth = scenes(tmp_path / "images")
    fixed = replace(truth, samples=tuple(sample for sample in truth if sample.file_name == worst.file_name))
    write_dataset(fixed, tmp_path / "fixed.xml", "cvat")
    merged = merge([tmp_path / "whole.json"], tmp_path / "merged.json", corrections=[tmp_path / "fixed.xml"])
    for before, after in zip(whole, read_dataset(tmp_path / "merged.json"), strict=True):
        assert np.array_equal(dense(after), dense(fixed.samples[0] if before is worst else before))
    assert merged.made_by["box_only"] is False


@pytest.mark.parametrize(("method", "least"), [("grabcut", 70), ("dino", 80)])
def test_real_photos(shared, tmp_path, wsis, method, least):
    data = shared / "data/voc", "--split", "Segmentation/train", "--limit", 25
    assert wsis("label", *data, "--method", method, "--out", tmp_path / "out.json")[0] == 0
    assert json.loads(wsis("evaluate", data[0], tmp_path / "out.json", *data[1:], "--json")[1])["iou"] > least


def test_crowded_cells_and_point_boxes(shared, tmp_path):
    labelled = label(shared / "data/bccd", tmp_path / "out.json", method="grabcut")
    assert all(mask.area for sample in labelled for mask in sample.read_instances().masks)
