import json
import re
import subprocess
import sys

import numpy as np
import pytest
from pycocotools import mask as coco_mask

from tests.samples import coco_file, text
from wsis_jax import InputError, evaluate, label


def independent(shared, kind, file):
    command = [sys.executable, shared / "tools/score.py", kind, shared / "data/voc", "train", file]
    return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)


@pytest.fixture(scope="module")
def filled(shared, tmp_path_factory):
    out = tmp_path_factory.mktemp("filled") / "boxes.json"
    label(shared / "data/voc", out, method="box", split="Segmentation/train")
    return out


def test_labels_score_as_the_independent_scorer_says(shared, filled):
    ours, theirs = evaluate(shared / "data/voc", filled, split="train").summary(), independent(shared, "labels", filled)
    assert {name: ours[name] for name in theirs} == pytest.approx(theirs, abs=0.051)


def test_detections_score_as_the_independent_scorer_says(shared, filled, tmp_path):
    data, rng = json.loads(filled.read_text()), np.random.default_rng(0)
    data["info"], data["annotations"] = {}, [dict(a) for a in data["annotations"] for _ in range(rng.integers(3))]
    for number, annotation in enumerate(data["annotations"]):
        moved = np.roll(coco_mask.decode(annotation["segmentation"]), rng.integers(-6, 7, 2), (0, 1))
        runs = coco_mask.encode(np.asfortranarray(moved))
        annotation.update(
            id=number, score=round(rng.random(), 1), segmentation=runs | {"counts": runs["counts"].decode()}
        )
        annotation["category_id"] = 15 if rng.random() < 0.1 else annotation["category_id"]
    file = text(tmp_path / "found.json", json.dumps(data))
    ours, theirs = evaluate(shared / "data/voc", file, split="train").summary(), independent(shared, "detected", file)
    assert {"ap50", "ap75", "abo", "miou"} <= theirs.keys()
    assert {name: ours[name] for name in theirs if name in ours} == pytest.approx(
        {name: value for name, value in theirs.items() if name in ours}, abs=0.051
    )


@pytest.mark.parametrize(("kind", "key"), [("segm", "coco"), ("bbox", "coco_box")])
def test_the_coco_apis_published_scores(shared, kind, key):
    folder = shared / "data/coco_eval"
    published = re.findall(r"\] = (\S+)", (folder / "val2014_fake_eval_res.txt").read_text().split(f"type={kind}")[1])
    found = evaluate(folder / "instances_val2014_100.json", folder / f"instances_val2014_fake{kind}100_results.json")
    assert [f"{value / 100:.3f}" for value in found.summary()[key].values()] == published[:12]


def square(x, **more):
    return {"bbox": [x, 0, 10, 10], "segmentation": [[x, 0, x + 10, 0, x + 10, 10, x, 10]], **more}


def test_a_worked_example_with_classes_numbered_differently(tmp_path):
    truth = coco_file(tmp_path, [square(0), square(20)])
    categories = [{"id": 1, "name": "other"}, {"id": 7, "name": "thing"}]
    found = [square(x, score=score, category_id=7) for x, score in ((0, 0.9), (0, 0.8), (22, 0.7))]
    scored = evaluate(truth, coco_file(tmp_path, found, "found.json", ("a.jpg", "b.jpg"), categories=categories))
    figures = {"ap50": 83.33, "ap75": 50, "abo": 83.33, "box_ap50": 83.33}  # hit, repeat, and a hit at IoU 2/3
    assert {name: scored.summary()[name] for name in figures} == pytest.approx(figures, abs=0.01)
    assert scored.summary()["ignored"]["extra_images"] == 1


def test_boxes_alone_support_no_mask_figure(tmp_path, wsis):
    truth, found = coco_file(tmp_path, [{"bbox": [0, 0, 10, 10]}]), coco_file(tmp_path, [square(0)], "found.json")
    printed = json.loads(wsis("evaluate", truth, found, "--json")[1])
    assert [printed[name] for name in ("ap30", "ap50", "ap70", "ap75", "abo", "miou", "box_ap50")] == [None] * 6 + [100]


def test_missing_images_are_refused(tmp_path):
    truth = coco_file(tmp_path, [square(0)], images=("a.jpg", "b.jpg"))
    with pytest.raises(InputError, match=r"1 of the 2 true images are missing.*b.jpg"):
        evaluate(truth, coco_file(tmp_path, [square(0)], "found.json"))
