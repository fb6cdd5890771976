import json
from dataclasses import replace

import numpy as np
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from tests.samples import coco_file, dense, mask_iou, objects_of, scenes, text
from wsis_jax import InputError, label, read_dataset, write_dataset
from wsis_jax.core.masks import Mask
from wsis_jax.formats.outlines import bridge, part_polygons
from wsis_jax.formats.read import read_predictions
from wsis_jax.formats.shapes import draw_polygons
from wsis_jax.formats.write import FORMATS

NAMES = ("a: b", "crème <b>", "no")


@pytest.mark.parametrize("format", [name for name in FORMATS if name != "maps"])
def test_round_trip(tmp_path, format):
    dataset = scenes(tmp_path / "in", names=NAMES)
    out = tmp_path / ("out" if FORMATS[format].is_folder else "out.xml" if format == "cvat" else "out.json")
    write_dataset(dataset, out, format)
    back = {sample.path.stem: sample for sample in read_predictions(out, dataset)}
    objects = objects_of(read_predictions(out, dataset))
    for stem, sample in zip(objects_of(dataset), dataset, strict=True):
        assert [name for name, _ in objects[stem]] == [NAMES[c] for c in sample.instances.class_id]
        assert np.abs(back[stem].instances.xyxy - sample.instances.xyxy).max() <= (1.01 if format == "yolo" else 0)
        assert mask_iou(dense(back[stem]), dense(sample)).min() >= (0.95 if format in ("yolo", "coco-polygons") else 1)
        assert back[stem].split == sample.split


@given(st.integers(0, 10**6))
def test_one_polygon_holds_holes_and_parts(seed):
    pixels = np.kron(np.random.default_rng(seed).random((6, 6)) < 0.6, np.ones((8, 8), bool))
    drawn = draw_polygons([bridge(part_polygons(Mask.tight(pixels)))], 48, 48)
    assert mask_iou(drawn.dense(48, 48), pixels) >= 0.95


def test_real_masks_survive_yolo(shared, tmp_path):
    dataset = read_dataset(shared / "data/voc", split="Segmentation/train", limit=60)
    write_dataset(dataset, tmp_path / "out", "yolo")
    back = {sample.path.stem: sample for sample in read_dataset(tmp_path / "out")}
    assert np.concatenate([mask_iou(dense(back[s.path.stem]), dense(s)) for s in dataset]).mean() >= 0.97


def test_a_yolo_folder_is_ready_to_train_on(tmp_path):
    dataset = scenes(tmp_path / "in")
    write_dataset(replace(dataset, samples=tuple(replace(s, split=None) for s in dataset)), tmp_path / "out", "yolo")
    config = yaml.safe_load((tmp_path / "out/data.yaml").read_text())
    assert config["names"] == {0: "disc", 1: "triangle", 2: "cross"}
    counts = [
        len(list((tmp_path / "out" / config[split].replace("images", kind)).iterdir()))
        for split in ("train", "val")
        for kind in ("images", "labels")
    ]
    assert counts == [5, 5, 1, 1]


def test_three_hundred_classes_fit_voc_maps(tmp_path):
    categories = [{"id": n, "name": f"class {n}"} for n in range(300)]
    file = coco_file(tmp_path / "in", [{"bbox": [0, 0, 5, 5], "category_id": 299}], categories=categories)
    label(file, tmp_path / "out", method="box", format="voc")
    assert read_dataset(tmp_path / "out").samples[0].read_segmentation().semantic.max() == 300


@pytest.mark.parametrize("format", ["voc", "yolo"])
def test_names_cannot_leave_the_output(tmp_path, format):
    (tmp_path / "in/deep").mkdir(parents=True)
    file = coco_file(tmp_path / "in/deep", [{"bbox": [0, 0, 5, 5]}], images=["../../a.jpg"])
    before = set(tmp_path.rglob("*"))
    label(file, tmp_path / "out", method="box", format=format)
    assert all(path.is_relative_to(tmp_path / "out") for path in set(tmp_path.rglob("*")) - before)


def test_inputs_and_strangers_files_are_never_replaced(tmp_path):
    file = coco_file(tmp_path / "in", [{"bbox": [0, 0, 5, 5]}])
    for out, format in ((file, "coco"), (tmp_path / "in/a.jpg", "coco"), (tmp_path / "in", "voc")):
        with pytest.raises(InputError, match="would replace the input"):
            label(tmp_path / "in", out, method="box", format=format)
    assert "score" not in json.loads(file.read_text())["annotations"][0]
    for _ in range(2):
        label(file, tmp_path / "out", method="box", format="yolo")
    edited = text(tmp_path / "out/labels/train/a.txt", "0 0.5 0.5 0.1 0.1")
    with pytest.raises(InputError, match="have changed"):
        label(file, tmp_path / "out", method="box", format="yolo")
    assert edited.read_text() == "0 0.5 0.5 0.1 0.1"


@pytest.mark.parametrize("format", ["voc", "cvat"])
def test_a_name_that_xml_cannot_hold_is_refused(tmp_path, format):
    dataset = scenes(tmp_path / "in", names=("cup", "tea\x0bpot", "plate"))
    with pytest.raises(InputError, match=r"tea\\x0bpot"):
        write_dataset(dataset, tmp_path / "out", format)
    assert [path.name for path in tmp_path.iterdir()] == ["in"]


@pytest.mark.parametrize("format", ["coco", "coco-polygons", "cvat", "voc", "yolo"])
def test_boxes_alone_do_not_come_back_as_masks(tmp_path, format):
    dataset = scenes(tmp_path / "in").without_masks()
    out = tmp_path / ("out" if FORMATS[format].is_folder else "out.xml" if format == "cvat" else "out.json")
    write_dataset(dataset, out, format)
    back = {sample.path.stem: sample for sample in read_dataset(out)}
    for sample in dataset:
        assert not any(back[sample.path.stem].read_masks())
        assert np.allclose(back[sample.path.stem].instances.xyxy, sample.instances.xyxy, atol=1e-3)
