"""A run folder of each released format opens whole. The stored folders must never be made again."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from tests.samples import scenes
from wsis_jax import evaluate_run, train, write_dataset
from wsis_jax.runs.folder import FORMAT_VERSION, Run
from wsis_jax.workflows.selection import Selection

FIGURES = ("ap30", "abo", "miou")


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_it_scores_as_it_did_and_trains_on(tmp_path, monkeypatch, version):
    folder, data = shutil.copytree(Path(__file__).with_name(f"format-{version}"), tmp_path / "run"), tmp_path / "a.json"
    write_dataset(scenes(tmp_path / "images", 10), data)
    then, now = json.loads((folder / "metrics.json").read_text()), evaluate_run(folder, None, Selection(data))
    assert then["ap30"] > 30
    assert [now[key] for key in FIGURES] == pytest.approx([then[key] for key in FIGURES], abs=1)

    monkeypatch.setattr("wsis_jax.workflows.fit.announce_costs", lambda *_: None)
    run = Run.open(folder)  # the bytes of a generated PNG depend on Pillow's version
    replace(run, keys={name: key for name, key in run.keys.items() if name != "training images"}).save()
    run.config.train.steps += 1
    later = train(run.config, folder, data)
    assert (later["step"], later["abo"]) == (then["step"] + 1, pytest.approx(then["abo"], abs=5))
