"""The manual's commands parse, its quick ones run, and its links lead somewhere."""

import re
import shlex
import shutil
import tomllib
from pathlib import Path

import pytest

from tests.samples import scenes, text
from wsis_jax import load_config, read_dataset, write_dataset
from wsis_jax.cli.app import _parse
from wsis_jax.configs.load import PRESETS, override

ROOT = Path(__file__).parents[2]
PAGES = {page.name: page for page in (ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md")))}
STAND_INS = {
    "N": "1",
    "X": "0.5",
    "I/N": "0/1",
    "$SLURM_ARRAY_TASK_ID/16": "0/16",
    "NAME": "coco",
    "OPTIONS": "--limit=1",
}


@pytest.mark.parametrize("page", PAGES)
def test_links_and_commands(page):
    content = PAGES[page].read_text()
    for path, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", content):
        target = PAGES[page].parent / (path or page)
        titles = re.findall(r"^#+ (.*)", target.read_text(), re.M) if anchor else []
        assert target.exists() and anchor in [
            "",
            *(re.sub(r"[^\w -]", "", t).lower().replace(" ", "-") for t in titles),
        ]
    for line in re.findall(r"(?m)^wsis (.*)", content) + re.findall(r"`wsis (reproduce --.*?)`", content):
        arguments = _parse([STAND_INS.get(word, word) for word in shlex.split(re.sub(r"[][]", "", line), True)])
        if getattr(arguments, "config", None) in PRESETS:
            override(load_config(arguments.config), arguments.set)


@pytest.mark.parametrize("page", [name for name, page in PAGES.items() if " quick\n" in page.read_text()])
def test_quick_blocks(page, run, tmp_path, monkeypatch, wsis, no_estimates):
    example = ROOT / "examples/wsis_example"
    [(group, points)] = tomllib.loads((example / "pyproject.toml").read_text())["project"]["entry-points"].items()
    text(tmp_path / "wsis_example-1.0.dist-info/METADATA", "Name: wsis_example")
    text(tmp_path / "wsis_example-1.0.dist-info/entry_points.txt", f"[{group}]\nexample = {points['example']}")
    for folder in (tmp_path, example):
        monkeypatch.syspath_prepend(folder)
    write_dataset(scenes(tmp_path / "photos", 3).without_masks(), tmp_path / "my_data", "yolo")
    shutil.copytree(run, tmp_path / "runs/best_cpu")
    monkeypatch.chdir(tmp_path)
    for language, block in re.findall(r"```(\w+) quick\n(.*?)```", PAGES[page].read_text(), re.S):
        if language == "python":
            exec(block, {})
        for words in map(shlex.split, block.splitlines() if language == "sh" else ()):
            code, _, said = wsis(*words[1:])
            assert code == 0, said
            assert "--out" not in words or Path(words[words.index("--out") + 1]).exists()
    for labelled in tmp_path.glob("*.json"):
        assert all(mask.area for sample in read_dataset(labelled) for mask in sample.read_instances().masks)
