"""Semantic segmentation, its rounds, and the networks that segment one box."""

import json
import shutil

import numpy as np
import pytest
from PIL import Image

from tests.samples import SHAPES, dense, mask_iou, scenes
from tests.workflows.tiny import assert_same_weights, light
from wsis_jax import InputError, label, label_image, predict, read_dataset, train, write_dataset
from wsis_jax.runs.folder import Run
from wsis_jax.workflows.rounds import later_round
from wsis_jax.workflows.supervision import Supervision

pytestmark = pytest.mark.usefixtures("no_estimates")


@pytest.fixture(scope="module")
def semantic(data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("semantic")
    train(light("semantic_cpu", "rounds.count=2"), folder, data)
    return folder


def test_predict_writes_palette_maps_that_evaluate_scores_by_class(semantic, data, tmp_path, wsis):
    assert wsis("predict", semantic, data, "--split", "train", "--out", tmp_path / "maps")[0] == 0
    confusion = np.zeros((4, 4), int)
    for sample in read_dataset(data, split="train"):
        picture = Image.open(tmp_path / "maps" / sample.file_name)
        assert (picture.mode, picture.getpalette()[3:6]) == ("P", [128, 0, 0])
        np.add.at(confusion, (np.tensordot(sample.instances.class_id + 1, dense(sample), 1), np.asarray(picture)), 1)
    ious = 100 * confusion.diagonal() / (confusion.sum(0) + confusion.sum(1) - confusion.diagonal())
    scores = json.loads(wsis("evaluate", data, tmp_path / "maps", "--split", "train", "--json")[1])
    assert [scores["background_iou"], *(row["miou"] for row in scores["classes"])] == pytest.approx(ious, abs=1e-3)
    assert scores["miou"] == pytest.approx(ious.mean(), abs=1e-3) and scores["miou"] > 85
    assert [scores[key] for key in ("ap50", "abo", "box_ap50", "coco")] == [None] * 4
    assert "triangle" in wsis("evaluate", data, tmp_path / "maps", "--split", "train")[1]
    assert wsis("report", data, tmp_path / "maps", "--out", tmp_path / "report.html")[0] == 0
    maps, out = tmp_path / "maps", ("--out", tmp_path / "a.json")
    assert "do not tell objects apart" in wsis("label", data, "--split", "train", "--boxes", maps, *out)[2]
    words = "train", "--config", "demo", "--data", data, "--masks", maps, "--workdir", tmp_path / "run"
    assert "only a semantic preset" in wsis(*words)[2]
    assert "no --min-score" in wsis("predict", semantic, data, "--out", tmp_path / "b", "--min-score", "0.5")[2]
    assert "use wsis predict" in wsis("label", data, "--weights", semantic, "--out", tmp_path / "a.json")[2]


def test_rounds_resume_to_the_same_weights(semantic, data, tmp_path):
    again = shutil.copytree(semantic, tmp_path / "again", ignore=lambda at, _: ["120"] * ("rounds" not in at))
    assert train(light("semantic_cpu", "rounds.count=2"), again, data)["masks"]["round"] == 2
    assert_same_weights(semantic, again)


@pytest.mark.parametrize("enforce", [False, True])
def test_only_the_naive_round_labels_what_has_no_box(semantic, data, tmp_path, enforce):
    file = json.loads(data.read_text())
    file["annotations"] = file["annotations"][:1]
    (tmp_path / "one.json").write_text(json.dumps(file))
    dataset, run = read_dataset(tmp_path / "one.json", images=data.parent / "images", limit=1), Run.open(semantic)
    run.config.rounds.enforce_boxes = enforce
    [found] = later_round(Supervision.choose(dataset, run.config.data, None, False), run, 2).labelled()
    x0, y0, x1, y1 = dataset.samples[0].instances.xyxy[0].astype(int)
    labelled = dense(found).any(axis=0)
    assert labelled[y0:y1, x0:x1].mean() > 0.3
    assert (labelled.sum() == labelled[y0:y1, x0:x1].sum()) == enforce


@pytest.mark.parametrize(("preset", "method"), [("deeplab_box_cpu", "deeplab-box"), ("deepmask_cpu", "deepmask")])
def test_a_box_network_learns_and_labels(preset, method, data, tmp_path):
    assert train(light(preset), tmp_path / "run", data)["iou"] > 72
    found = label(data, tmp_path / "a.json", weights=tmp_path / "run", split="val")
    assert (found.made_by["method"], found.made_by["box_only"]) == (method, True)
    pairs = zip(read_dataset(data, split="val"), found, strict=True)
    assert np.concatenate([mask_iou(dense(a), dense(b)) for a, b in pairs]).mean() > 0.72
    odd = label_image(np.zeros((30, 40, 3), np.uint8), [[0, 0, 40, 30], [39, 29, 40, 30]], weights=tmp_path / "run")
    assert odd.mask.any(axis=(1, 2)).all()
    with pytest.raises(InputError, match="needs boxes"):
        predict(tmp_path / "run", data, tmp_path / "b.json")


def test_several_datasets_train_as_one(data, tmp_path, wsis, monkeypatch):
    def stop(_, supervision, __):
        names = [
            supervision.dataset.class_names[c] for s in supervision.dataset.samples[8:] for c in s.instances.class_id
        ]
        assert supervision.dataset.class_names == SHAPES and set(names) == {"disc", "cross"}
        raise KeyboardInterrupt

    monkeypatch.setattr("wsis_jax.workflows.train.fit_weights", stop)
    write_dataset(scenes(tmp_path / "images", 8, ("circle", "wedge", "Cross")), tmp_path / "other", "voc")
    (tmp_path / "map.yaml").write_text("circle: disc")
    words = "--config", "semantic_cpu", "--method", "box", "--workdir", tmp_path / "run", "--class-map"
    code, _, said = wsis("train", *words, tmp_path / "map.yaml", "--data", data, "--data", tmp_path / "other")
    assert code == 130 and "other classes (wedge) are background" in said
