"""The papers' tables on a tiny schedule, and the two networks that only they and the labellers train."""

import csv
import json
import shutil

import numpy as np
import pytest
import scipy.io
from PIL import Image

from tests.samples import scenes, text
from tests.workflows.tiny import light, tiny
from wsis_jax import label, load_config, train, write_dataset
from wsis_jax.cli.reproduce import TABLES as CHOICES
from wsis_jax.evaluation.boundaries import boundary_scores
from wsis_jax.labeling.boundaries import BoundaryDetector
from wsis_jax.papers.experiments import Experiments, Presets
from wsis_jax.papers.layout import Table
from wsis_jax.papers.reproduce import reproduce
from wsis_jax.papers.tables import TABLES
from wsis_jax.workflows.ranking import learn_ranking


@pytest.fixture(scope="module")
def voc(tmp_path_factory):
    folder = tmp_path_factory.mktemp("papers")
    write_dataset(scenes(folder / "images", 6), folder / "voc", "voc")
    return folder / "voc"


@pytest.fixture(scope="module")
def yolo(voc):
    config = load_config("yolo_cpu")
    config.backbone.update(name="small", weights="", layers=(), frozen=False)
    config.view.update(canvases=((128, 128),), flip=False)
    config.yolo.update(width=32, dilations=(1, 2), shift=0.0)
    config.optimizer.update(learning_rate=0.003, warmup_steps=10)
    config.train.update(steps=200, batch_size=2, pipeline="threads")
    train(config, voc.parent / "yolo", voc)
    return voc.parent / "yolo"


def test_yolo_learns_and_gives_its_boxes_and_its_grid(voc, yolo, tmp_path, wsis):
    assert (
        wsis("label", voc, "--split", "train", "--boxes", yolo, "--method", "yolo-grid", "--out", tmp_path / "a.json")[
            0
        ]
        == 0
    )
    scores = json.loads(wsis("evaluate", voc, tmp_path / "a.json", "--split", "train", "--json")[1])
    assert scores["box_ap50"] > 80 and scores["ap30"] > 50
    assert "needs a run of the yolo" in wsis("label", voc, "--method", "yolo-grid", "--out", tmp_path / "b.json")[2]


def test_every_table_and_figure_is_made_and_a_repeat_measures_nothing(voc, yolo, tmp_path, monkeypatch):
    monkeypatch.setattr("wsis_jax.workflows.fit.announce_costs", lambda *_: None)
    trained, asked = {}, []

    def once_for_each_network(config, folder, data, **options):
        asked.append((config.task, config.data.method, config.data.keep_masks, isinstance(data, list)))
        if (key := (config.task, config.rounds.count, config.data.method == "box")) not in trained:
            train(config, trained.setdefault(key, folder), data, **options)
        else:
            shutil.copytree(trained[key], folder, dirs_exist_ok=True)

    monkeypatch.setattr("wsis_jax.papers.experiments.train", once_for_each_network)
    cascade = tiny("train.steps=3", "train.pipeline=threads")
    others = (light(f"{name}_cpu", "train.steps=3") for name in ("semantic", "deeplab_box", "deepmask"))
    setting = tmp_path, voc, Presets(cascade, yolo, *others), None, voc, 2
    lab = Experiments(*setting)
    tables = {name: reproduce(name, lab, tmp_path) for name in CHOICES}
    assert [len(table.measured) for table in tables.values()] == [9, 9, 9, 10, 3, 7, 4, 8, 5, 9, 4]
    assert tuple(TABLES) == CHOICES and len(asked) == 7 + 4 + 8 + 5
    assert {("deepmask", "given", False, False), ("semantic", "mcg-grabcut-plus", True, True)} < set(asked)
    assert sorted(file.stem[7:] for file in tmp_path.glob("figure-*.png")) == ["5.4", "5.5", "5.7", "5.8", "S1", "S2"]
    row = list(csv.DictReader((tmp_path / "table-S1.csv").read_text().splitlines()))[2]
    assert (row["row"], row["Mean IoU, paper"]) == ("grabcut", "72.9") and float(row["Mean IoU"]) > 85
    monkeypatch.setattr("wsis_jax.papers.experiments.write_json", None)
    assert {name: TABLES[name](Experiments(*setting)) for name in CHOICES} == tables


def test_class_names_stay_text():
    table = Table("Title", ("AP",), {"=1|<b>": (1.0,)}, {})
    assert table.csv().splitlines()[1] == "'=1|<b>,1.0,"
    assert table.markdown().splitlines()[-1] == r"| =1\|\<b\> | 1.0 |"


def test_boundary_scores_by_hand():
    strength, drawing = np.zeros((100, 200), np.float32), np.zeros((100, 200), bool)
    strength[:, [51, 100, 150]], drawing[:, 50] = (0.9, 0.9, 0.2), True  # a hit, a miss, and a faint miss
    assert boundary_scores([(strength, [drawing])]) == {"boundary_f": 66.6667, "precision": 50, "recall": 100}


def test_the_boundary_preset_retrains_on_bsds_files(voc, tmp_path, wsis):
    for sample in scenes(tmp_path / "scenes", 4):
        regions = 1 + sample.read_instances().dense_masks(128, 128).any(axis=0).astype(np.uint16)
        drawings = np.array([[{"Segmentation": regions, "Boundaries": np.hypot(*np.gradient(regions)) > 0}] * 2])
        truth, image = (
            tmp_path / "bsds" / kind / sample.split / sample.path.stem for kind in ("groundTruth", "images")
        )
        scipy.io.savemat(text(truth.with_suffix(".mat"), ""), {"groundTruth": drawings})
        Image.open(sample.path).save(text(image.with_suffix(".jpg"), ""))
    options = [f"--config.{s}" for s in ("train.steps=40", "view.side=112", "view.crops=2", "backbone.layers=(1,)")]
    words = "train", "--config", "boundaries", "--workdir", tmp_path / "run", *options, "--data"
    assert "BSDS500's layout" in wsis(*words, voc)[2]
    assert wsis(*words, tmp_path / "bsds")[0] == 0
    assert json.loads((tmp_path / "run/metrics.json").read_text())["boundary_f"] > 70
    assert np.isfinite(learn_ranking(tmp_path / "bsds", BoundaryDetector.open(str(tmp_path / "run")))).all()
    assert label(voc, tmp_path / "a.json", method="grabcut-plus", weights=tmp_path / "run", limit=1).made_by["box_only"]
    text(truth.with_suffix(".mat"), "cut short")
    assert "not a BSDS500 file" in wsis(*words, tmp_path / "bsds")[2]
