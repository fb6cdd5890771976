import errno
import json
import subprocess
import sys

import pytest

from tests.samples import coco_file, picture, text, voc_xml
from wsis_jax.cli.app import COMMANDS


def test_help_and_check_load_no_heavy_library(tmp_path):
    file = coco_file(tmp_path, [{"bbox": [1, 1, 5, 5]}])
    program = f"""
import contextlib, sys
from wsis_jax.cli.app import main
for words in [["--help"], ["check", {str(file)!r}], *([name, "--help"] for name in {list(COMMANDS)})]:
    with contextlib.suppress(SystemExit):
        main(words)
sys.exit(" ".join(sys.modules.keys() & {{"jax", "tensorflow", "numba", "cv2", "scipy"}}) or 0)"""
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=False)
    assert (result.returncode, result.stderr) == (0, "")
    assert "pretrained on masks" in " ".join(result.stdout.split())


def test_check_lists_every_problem_with_its_file(tmp_path, wsis):
    picture(tmp_path / "a.jpg")
    picture(tmp_path / "d.jpg", 41, 33)
    text(tmp_path / "a.xml", voc_xml([("cat", (1, 1, 90, 9)), ("dog", (1, 1, 5, 5)), ("dog", (1, 1, 5, 5))]))
    text(tmp_path / "b.xml", voc_xml([], filename="b.jpg"))
    text(tmp_path / "c.xml", "<annotation><object>")
    text(tmp_path / "d.xml", voc_xml([]))
    code, out, _ = wsis("check", tmp_path, "--json")
    found = json.loads(out)
    assert (code, [(row["name"], row["objects"]) for row in found["classes"]]) == (2, [("cat", 1), ("dog", 2)])
    problems = {problem["file"].rpartition("/")[2]: problem for problem in found["problems"]}
    assert {name: problem["kind"] for name, problem in problems.items()} == {
        "a.xml": "clipped box",
        "a.jpg": "repeated box",
        **dict.fromkeys(["b.jpg", "c.xml", "d.jpg"], "unreadable"),
    }
    assert "41 x 33, but its annotation says 40 x 30" in problems["d.jpg"]["message"]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("label nowhere --out x.json", "nowhere: no such file"),
        ("label boxes.json --out x.json --method magic", "no method 'magic'"),
        ("label boxes.json --out x.json --method box --shard 2/2", "count from 0"),
        ("label boxes.json --out boxes.json --method box", "would replace the input"),
        ("predict . boxes.json --out x.json", "no run folder"),
        ("train --config nothing", "the presets are"),
        ("train --config demo --config.train.step=3", "did you mean train.steps"),
        ("train --config demo --config.train.steps=many", "not of the same kind"),
        ("train --config demo --config.view.canvases=(128,128)", "not of the same kind"),
        ("train --config demo --data boxes.json --split dev", "unknown or empty"),
    ],
)
def test_bad_input_exits_2_with_one_line(tmp_path, monkeypatch, wsis, words, cause):
    coco_file(tmp_path, [{"bbox": [1, 1, 5, 5]}])
    monkeypatch.chdir(tmp_path)
    code, out, err = wsis(*words.split())
    assert (code, out, err.count("\n")) == (2, "", 1)
    assert cause in err
    assert {path.name for path in tmp_path.iterdir()} == {"a.jpg", "boxes.json"}


def test_a_full_disk_keeps_the_earlier_output(tmp_path, monkeypatch, wsis):
    def fail(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    file, out = coco_file(tmp_path / "in", [{"bbox": [1, 1, 5, 5]}]), text(tmp_path / "out.json", "earlier")
    monkeypatch.setattr("wsis_jax.formats.coco_write._write_list", fail)
    assert wsis("label", file, "--out", out, "--method", "box") == (2, "", f"wsis: {out}: No space left on device\n")
    assert (out.read_text(), len(list(tmp_path.iterdir()))) == ("earlier", 2)


def test_clearing_the_cache_spares_other_files(tmp_path, monkeypatch, wsis):
    monkeypatch.setenv("WSIS_CACHE_DIR", str(tmp_path))
    own = text(tmp_path / "masks/mine.png", "mine")
    wsis("label", coco_file(tmp_path / "in", [{"bbox": [1, 1, 5, 5]}]), "--out", tmp_path / "o.json", "--method", "box")
    assert list(tmp_path.glob("wsis-masks/*/*.json"))
    assert wsis("cache", "--clear")[0] == 0
    assert (list(tmp_path.glob("wsis-masks/*/*.json")), own.exists()) == ([], True)


def test_a_ctrl_c_in_a_finaliser_still_stops_the_command():
    program = """
import signal, sys, time
from wsis_jax.cli import app, cache
class Short:
    def __del__(self):
        raise KeyboardInterrupt
signal.signal(signal.SIGINT, signal.default_int_handler)
cache.run = lambda _: [Short() and time.sleep(0), *(time.sleep(0.01) for _ in range(500))]
sys.exit(app.main(["cache"]))"""
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=False)
    assert (result.returncode, result.stderr.count("\n")) == (130, 1)
