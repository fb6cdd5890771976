"""A run folder of each released format opens whole. The stored folders must never be made again."""

import json
import shutil
from pathlib import Path

import pytest

from tests.samples import scenes
from wsis_jax import evaluate_run, write_dataset
from wsis_jax.runs.folder import FORMAT_VERSION
from wsis_jax.workflows.selection import Selection


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_it_scores_as_it_did(tmp_path, version):
    run = shutil.copytree(Path(__file__).with_name(f"format-{version}"), tmp_path / "run")
    write_dataset(scenes(tmp_path / "images", 10), tmp_path / "scenes.json")
    then, now = (
        json.loads((run / "metrics.json").read_text()),
        evaluate_run(run, None, Selection(tmp_path / "scenes.json")),
    )
    assert then["ap30"] > 30
    assert [now[key] for key in ("ap30", "abo", "miou")] == pytest.approx(
        [then[key] for key in ("ap30", "abo", "miou")], abs=1
    )
