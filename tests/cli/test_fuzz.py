"""Damaged annotation files get a result or one line, and never a traceback. FUZZ_ROUNDS sets how many are tried."""

import json
import os
import random
import re

import pytest

from tests.samples import scenes, text
from wsis_jax import write_dataset

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", 25))
TOKEN = re.compile(rb'"[^"\n]*"|-?\d+(?:\.\d+)?|\w+|\[[^][]*\]|\{[^{}]*\}')
VALUES = [
    *b'null true -1 0 0.5 1e999 1e30 -1e30 NaN 99999999999999999999 [] {} [[]] [1] [null] "" "x" "../x" x'.split(),
    *(b"", b'{"a":1}', b'"\\u0000"', b'"\\ud800"', b"\xff", b"\0", "é²".encode(), '"²"'.encode(), b"[1,2,3,4]"),
]
LABELME = [
    {"label": "a", "points": [[1, 2], [30, 40]], "shape_type": "rectangle", "group_id": 1},
    {"label": "a", "points": [[1, 2], [30, 40], [5, 60]], "shape_type": "polygon", "group_id": 1},
    {"label": "b", "points": [[50, 50], [60, 60]], "shape_type": "circle"},
]


def damaged(content, rng):
    tokens, at = list(TOKEN.finditer(content)), rng.randrange(len(content))
    if tokens and rng.random() < 0.85:
        # Whole lists and records are replaced as well as the words in them.
        token = rng.choice(tokens)
        token = rng.choice([token, *TOKEN.finditer(content, token.start() + 1, token.end())])
        return content[: token.start()] + rng.choice(VALUES) + content[token.end() :]
    return rng.choice([content[:at], content[:at] + rng.randbytes(2) + content[at + 2 :], content + content[at:]])


@pytest.mark.parametrize("format", ["coco", "coco-polygons", "coco-results", "cvat", "voc", "yolo", "labelme", "maps"])
def test_damaged_files(tmp_path, wsis, format):
    dataset, rng, truth = scenes(tmp_path / "images", 3), random.Random(0), tmp_path / "truth.json"
    data = tmp_path / (format + {"cv": ".xml", "co": ".json"}.get(format[:2], ""))
    write_dataset(dataset, truth)
    if format == "labelme":
        record = {"shapes": LABELME, "imagePath": "../images/0.png", "imageWidth": 128, "imageHeight": 128}
        text(data / "0.json", json.dumps(record))
    else:
        write_dataset(dataset, data, format)
    files = [f for f in sorted([data, *data.rglob("*")]) if f.is_file() and "mages" not in f.parent.name and f.suffix]
    codes = set()
    for number in range(ROUNDS):
        file, written = rng.choice(files), ("coco", "cvat", "voc", "yolo", "maps")[number % 5]
        whole, out = file.read_bytes(), tmp_path / f"out/{written}"
        file.write_bytes(damaged(whole, rng))
        commands = [("evaluate", truth, data)]
        if format not in ("coco-results", "maps"):
            commands += [("label", data, "--method", "box", "--keep-masks", "--format", written, "--out", out)]
            commands += [("check", data)]
        for command in commands:
            code, _, said = wsis(*command)
            assert code == 0 or (code == 2 and said.splitlines()[-1].startswith("wsis: "))
            codes.add(code)
        file.write_bytes(whole)
    assert 2 in codes
