"""The cascade's optional parts, rounds, fine-tuning, and which true masks a run sees."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pytest

from tests.samples import coco_file, dense, mask_iou, scenes
from tests.workflows.tiny import MODERN, assert_same_weights, tiny
from wsis_jax import InputError, label, read_dataset, train, write_dataset
from wsis_jax.core.geometry import Window
from wsis_jax.labeling.classical import BoxwiseLabeller
from wsis_jax.labeling.cues import WithBoxCues, reset_undersized
from wsis_jax.labeling.labeller import Prompts, SoftMask
from wsis_jax.models.cascade.task import CascadeTask
from wsis_jax.runs.folder import Run
from wsis_jax.runs.rebuild import rebuild
from wsis_jax.runs.transfer import start_from


def test_rounds_relabel_with_the_outline_head_and_resume(data, tmp_path):
    config, folder = tiny(*MODERN, "rounds.count=2", "train.steps=100"), tmp_path / "run"
    metrics = train(config, folder, data)
    assert (metrics["masks"]["round"], metrics["masks"]["box_only"]) == (2, True)
    assert "round" not in json.loads((folder / "rounds/1/metrics.json").read_text())["masks"]
    truth, found = read_dataset(data, split="train"), label(data, tmp_path / "a.json", weights=folder, split="train")
    assert found.made_by["method"] == "segmenter"
    assert np.concatenate([mask_iou(dense(a), dense(b)) for a, b in zip(truth, found, strict=True)]).mean() > 0.8
    again = shutil.copytree(folder, tmp_path / "again", ignore=lambda at, _: ["100"] * ("rounds" not in at))
    train(config, again, data)
    assert_same_weights(folder, again)


def test_rounds_are_refused_in_another_trainings_folder(run, data):
    with pytest.raises(InputError, match=r"rounds\.count was 1 and is now 2"):
        train(tiny("rounds.count=2"), run, data)
    assert not (run / "rounds").exists()


@pytest.mark.parametrize(
    ("enforce", "touch", "columns"), [(False, False, [0, 1, 4]), (True, False, [4]), (True, True, [2, 3, 4, 5])]
)
def test_box_cues_by_hand(enforce, touch, columns):
    row = SoftMask(Window(0, 0, 7, 1), np.float32([[0.9, 0.9, 0.2, 0.2, 0.8, 0.2, 0.1]]), 1)
    cued = WithBoxCues(BoxwiseLabeller("row", lambda *_: row), enforce, touch)
    mask = cued.segment(cued.prepare(np.zeros((1, 7, 3)), Prompts(np.array([[2, 0, 6, 1]]), ("",), np.ones(1))), 0)
    assert (mask.window.x0 + np.flatnonzero(mask.probability >= 0.5)).tolist() == columns


def test_only_undersized_masks_are_reset(tmp_path):
    objects = [{"bbox": [0, 0, 10, 10], "segmentation": [[0, 0, 10, 0, 10, n, 0, n]]} for n in (1, 3)]
    file = coco_file(tmp_path, objects)
    reset = reset_undersized(read_dataset(file), label(file, tmp_path / "first.json", method="box"), 0.2)
    assert dense(reset.samples[0]).sum(axis=(1, 2)).tolist() == [100, 30]


def test_fine_tuning_keeps_known_classes_by_name(run):
    task, old = CascadeTask(tiny(), ("star", "cross")), rebuild(Run.open(run))[1].head
    network, fresh = task.build(), task.build().head
    start_from(Run.open(run), task, network)
    head = network.head
    assert np.array_equal(head.rpn.conv.kernel[...], old.rpn.conv.kernel[...])
    assert np.array_equal(head.box_class.kernel[...][:, [0, 2]], old.box_class.kernel[...][:, [0, 3]])
    assert np.array_equal(
        head.deltas.kernel[...], np.c_[fresh.deltas.kernel[...][:, :4], old.deltas.kernel[...][:, 8:]]
    )
    other = CascadeTask(tiny("cascade.pathway_width=64"), ("star",))
    with pytest.raises(InputError, match="does not fit this network"):
        start_from(Run.open(run), other, other.build())


def test_what_starts_from_masks_is_not_box_only(run, data, tmp_path, seen):
    replace(Run.open(run), folder=shutil.copytree(run, tmp_path / "full"), masks={"box_only": False}).save()
    with pytest.raises(KeyboardInterrupt):
        train(tiny(), tmp_path / "run", data, init=tmp_path / "full")
    assert Run.open(tmp_path / "run").masks["box_only"] is False


@pytest.mark.parametrize("setting", ["data.mask_share=0.25", "data.mask_classes=('Cross',)"])
def test_true_masks_for_a_share_or_for_some_classes(tmp_path, seen, setting):
    dataset = scenes(tmp_path / "images", 10, ("disc", "triangle", "Cross"))
    write_dataset(dataset, tmp_path / "data.json")
    with pytest.raises(KeyboardInterrupt):
        train(tiny("data.keep_masks=True", setting), tmp_path / "run", tmp_path / "data.json", method="box")
    true = np.array([not mask.pixels.all() for mask in seen])
    classes, images = np.array([(c, n) for n, s in enumerate(dataset.samples[:8]) for c in s.instances.class_id]).T
    assert len(set(images[true])) == 2 if "share" in setting else np.array_equal(true, classes == 2)
    assert Run.open(tmp_path / "run").masks["kept_masks"] == true.sum()


def test_data_alone_picks_the_preset_keeps_masks_and_says_so(data, tmp_path, wsis, monkeypatch):
    def stop(run, *_):
        assert (run.config.cascade.outline.width > 0, run.folder.name) == (True, "best_cpu")
        raise KeyboardInterrupt

    monkeypatch.setattr("wsis_jax.workflows.train.fit_weights", stop)
    monkeypatch.chdir(tmp_path)
    objects = [{"bbox": [0, 0, 9, 9], "segmentation": [[0, 0, 4, 0, 4, 4, 0, 4]]}, {"bbox": [20, 0, 5, 5]}]
    code, _, said = wsis("train", "--data", coco_file(tmp_path / "in", objects), "--val-data", data)
    assert code == 130 and "this is best_cpu" in said
    assert "keeping the dataset's 1 masks; sam labels 1 boxes, and was pretrained on masks" in said
