"""Whole trainings of a tiny cascade on generated scenes."""

import json
import shutil
import subprocess
import time
from dataclasses import replace

import jax
import numpy as np
import pytest

from tests.samples import coco_file
from tests.workflows.tiny import assert_same_weights, command, tiny, weights
from wsis_jax import InputError, Predictor, WsisError, label, load_config, read_dataset, train, write_dataset
from wsis_jax.runs.checkpoints import Checkpoints
from wsis_jax.runs.folder import Run


def test_it_learns_and_leaves_a_whole_run_folder(run, data, wsis):
    metrics = json.loads((run / "metrics.json").read_text())
    assert metrics.keys() >= {"ap30", "ap50", "ap70", "ap75", "abo", "miou", "box_ap50"}
    assert (metrics["masks"]["method"], metrics["masks"]["box_only"], metrics["images"]) == ("grabcut", True, 2)
    assert json.loads((run / "run.json").read_text())["format_version"] == 1
    assert list(run.glob("overlays/*.jpg")) and list(run.glob("tensorboard/events*"))
    assert wsis("predict", run, data, "--split", "train", "--out", run / "found.json")[0] == 0
    assert json.loads(wsis("evaluate", data, run / "found.json", "--split", "train", "--json")[1])["abo"] > 50


def test_eval_mode_and_the_predictor_repeat_the_runs_result(run, data, wsis):
    before = (run / "metrics.json").read_text()
    assert wsis("train", "--mode", "eval", "--workdir", run, "--step", 100)[0] == 0
    assert wsis("train", "--mode", "eval", "--workdir", run)[0] == 0
    assert (run / "metrics.json").read_text() == before
    assert "at steps 100, 150" in wsis("train", "--mode", "eval", "--workdir", run, "--step", 7)[2]
    assert wsis("predict", run, data.parent / "images/0.png", "--min-score", 0.1, "--out", run / "one.json")[0] == 0
    found = Predictor(run)(read_dataset(data).samples[0].read_image(), min_score=0.1)
    np.testing.assert_allclose(found.xyxy, read_dataset(run / "one.json").samples[0].instances.xyxy)


def test_deleting_the_training_masks_changes_nothing(run, data, tmp_path):
    write_dataset(read_dataset(data).without_masks(), tmp_path / "boxes.json")
    train(tiny("train.pipeline=threads"), tmp_path / "run", tmp_path / "boxes.json")
    assert_same_weights(run, tmp_path / "run")


def test_a_killed_run_resumes_elsewhere_to_the_same_weights(run, data, tmp_path):
    with subprocess.Popen(command(data, tmp_path / "a")) as process:
        while process.poll() is None and not Checkpoints(tmp_path / "a").steps():
            time.sleep(0.01)
        process.kill()
    assert Checkpoints(tmp_path / "a").choose() < 150
    (tmp_path / "a/checkpoints/150.orbax-checkpoint-tmp").mkdir()
    shutil.move(tmp_path / "a", tmp_path / "b")
    train(tiny(), tmp_path / "b", data)
    assert_same_weights(run, tmp_path / "b")


def test_another_training_is_refused_and_a_longer_one_continues(run, data, tmp_path):
    folder = shutil.copytree(run, tmp_path / "run")
    with pytest.raises(InputError, match=r"cascade.pathway_width was 128 and is now 64"):
        train(tiny("cascade.pathway_width=64"), folder, data)
    with pytest.raises(InputError, match="its masks differ"):
        train(tiny(), folder, data, method="box")
    with pytest.raises(InputError, match="its training images differ"):
        train(tiny(), folder, data, limit=3)
    assert (folder / "config.json").read_text() == (run / "config.json").read_text()
    assert train(tiny("train.steps=152"), folder, data)["step"] == 152


def test_a_nan_names_its_term_and_keeps_the_last_checkpoint(data, tmp_path, monkeypatch):
    from wsis_jax.models.cascade.task import CascadeTask

    def loss(self, head, features, batch, moment):
        return {"fragile": features.mean(axis=(1, 2, 3)) * jax.numpy.where(moment.step < 60, 1, np.nan)}

    monkeypatch.setattr(CascadeTask, "loss", loss)
    with pytest.raises(WsisError, match=r"loss fragile is not finite at step 61, on \d.png"):
        train(tiny(), tmp_path, data)
    assert Checkpoints(tmp_path).steps() == [50]


def test_empty_images_crowds_and_degenerate_boxes_train(tmp_path):
    boxes = [[5, 5, 0, 0], [0, 0, 40, 30], [90, 90, 5, 5], [3, 3, 1e-3, 20], [None] * 4]
    crowd = {"bbox": [1, 0, 2, 30], "iscrowd": 1, "segmentation": {"size": [30, 40], "counts": [30, 60, 1110]}}
    annotations = [*({"bbox": box, "image_id": 3} for box in boxes), crowd]
    data = coco_file(tmp_path, annotations, images=("a.jpg", "b.jpg", "c.jpg"))
    val = coco_file(tmp_path / "val", [{"bbox": [1, 1, 9, 9]}], images=["d.jpg"])
    train(tiny("train.steps=6", "cascade.stages=5"), tmp_path / "run", data, val_data=val)
    assert all(np.isfinite(array).all() for array in weights(tmp_path / "run").values())


@pytest.mark.parametrize(("keep", "areas"), [(False, [81, 25]), (True, [16, 25])])
def test_only_a_semi_supervised_run_sees_the_datasets_masks(data, tmp_path, seen, keep, areas):
    objects = [{"bbox": [0, 0, 9, 9], "segmentation": [[0, 0, 4, 0, 4, 4, 0, 4]]}, {"bbox": [20, 0, 5, 5]}]
    with pytest.raises(KeyboardInterrupt):
        train(
            tiny(f"data.keep_masks={keep}"), tmp_path / "run", coco_file(tmp_path, objects), val_data=data, method="box"
        )
    assert ([mask.area for mask in seen], Run.open(tmp_path / "run").masks["box_only"]) == (areas, not keep)


@pytest.mark.parametrize("as_data", [False, True])
def test_given_masks_are_what_it_trains_on(data, tmp_path, seen, as_data):
    label(data, tmp_path / "masks.json", method="box")
    source = {"data": tmp_path / "masks.json"} if as_data else {"data": data, "masks": tmp_path / "masks.json"}
    with pytest.raises(KeyboardInterrupt):
        train(tiny(), tmp_path / "run", **source)
    assert seen and all(mask.pixels.all() for mask in seen)
    assert Run.open(tmp_path / "run").masks["method"] == "box"


def test_records_are_keyed_by_their_content(data):
    from wsis_jax.training.records import write_records

    dataset = read_dataset(data)
    keys, moved = [sample.file_name for sample in dataset], replace(dataset, samples=dataset.samples[::-1])
    files = [
        write_records(*each)[0] for each in ((dataset, keys), (dataset, keys), (moved, keys), (dataset, keys[::-1]))
    ]
    assert (files[0] == files[1], len(set(files))) == (True, 3)


def test_a_labeler_run_adapts_and_labels(data, tmp_path, wsis):
    options = "--config.train.steps=4", "--config.train.batch_size=2", "--config.view.side=112", "--limit", 3
    assert wsis("train", "--config", "labeler", "--data", data, "--workdir", tmp_path / "run", *options)[0] == 0
    assert json.loads((tmp_path / "run/metrics.json").read_text())["iou"] > 80
    adapted = label(data, tmp_path / "a.json", weights=tmp_path / "run", limit=1).made_by
    shipped = label(data, tmp_path / "b.json", method="dino", limit=1).made_by
    assert (adapted["method"], adapted["box_only"]) == ("dino", True)
    assert adapted["labeller_key"] != shipped["labeller_key"]
    assert "use wsis label --weights" in wsis("predict", tmp_path / "run", data, "--out", tmp_path / "c.json")[2]


def test_a_run_of_days_says_so_and_names_the_cpu_preset(data, tmp_path, monkeypatch, caplog):
    def stop(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr("wsis_jax.workflows.estimate._update", lambda *_: 3600.0)
    monkeypatch.setattr(Run, "save", stop)
    with pytest.raises(KeyboardInterrupt):
        train(tiny(f"cpu_preset={load_config('weak_grabcut').cpu_preset}"), tmp_path, data)
    assert "will take days on this device; for a CPU, use --config weak_grabcut_cpu" in caplog.text


@pytest.mark.parametrize("setting", ["view.canvases=()", "cascade.mask.input_size=0", "cascade.rpn.proposals=(300,)"])
def test_values_that_make_no_network_are_refused_before_anything_is_saved(data, tmp_path, setting):
    with pytest.raises(InputError, match="--config: the network does not work with these values"):
        train(tiny(setting), tmp_path, data)
    assert not (tmp_path / "run.json").exists()


def test_a_damaged_config_is_named(run, data, tmp_path, wsis):
    file = shutil.copytree(run, tmp_path / "run") / "config.json"
    file.write_text(file.read_text().replace('"neck_widths"', '"neck"'))
    code, _, said = wsis("predict", file.parent, data, "--out", tmp_path / "found.json")
    assert code == 2 and str(file) in said and "neck_widths" in said
