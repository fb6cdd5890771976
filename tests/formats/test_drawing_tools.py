"""CVAT's and LabelMe's own files."""

import base64
import json

import numpy as np
import pytest

from tests.samples import dense, objects_of, picture, text
from wsis_jax import read_dataset


def test_cvat_shapes(tmp_path):
    picture(tmp_path / "images/default/a.jpg")
    text(
        tmp_path / "annotations.xml",
        """<annotations><image id="0" name="a.jpg" width="40" height="30">
        <box label="a" xtl="1.5" ytl="2" xbr="11" ybr="12"/>
        <mask label="b" left="4" top="5" width="3" height="2" rle="1, 3, 2"/>
        <polygon label="c" group_id="1" points="0,0;4,0;4,4;0,4"/>
        <polygon label="c" group_id="1" points="10,10;12,10;12,12;10,12"/>
        <points label="a" points="1,1"/></image></annotations>""",
    )
    dataset = read_dataset(tmp_path)
    assert objects_of(dataset) == {"a": [("a", [1.5, 2, 11, 12]), ("b", [4, 5, 7, 7]), ("c", [0, 0, 12, 12])]}
    masks = dense(dataset.samples[0])
    assert (np.argwhere(masks[1]).tolist(), masks[2].sum()) == ([[5, 5], [5, 6], [6, 4]], 20)
    assert dataset.samples[0].path.is_file()


def test_labelme_shapes_and_its_embedded_image(tmp_path):
    shapes = [
        {"label": "a", "shape_type": "rectangle", "points": [[11, 12], [1, 2]]},
        {"label": "b", "shape_type": "circle", "points": [[20, 15], [25, 15]]},
        {"label": "c", "shape_type": "point", "points": [[1, 1]]},
    ]
    embedded = base64.b64encode(picture(tmp_path / "hidden/deep/a.png").read_bytes()).decode()
    text(tmp_path / "set/a.json", json.dumps({"shapes": shapes, "imagePath": "..\\x\\a.png", "imageData": embedded}))
    dataset = read_dataset(tmp_path / "set")
    assert objects_of(dataset) == {"a": [("a", [1, 2, 11, 12]), ("b", [15, 10, 25, 20])]}
    assert dataset.samples[0].read_image().shape == (30, 40, 3)


@pytest.mark.parametrize("format", ["cvat", "labelme", "voc", "yolo"])
def test_five_exports_of_one_project_agree(shared, format):
    exports = shared / "data/exports"
    first, second = (objects_of(read_dataset(exports / name, images=exports / "images")) for name in ("coco", format))
    assert first.keys() == second.keys()
    assert sum(map(len, second.values())) == 29
    for stem, objects in first.items():
        for name, box in objects:
            assert min(np.abs(np.subtract(box, other)).max() for n, other in second[stem] if n == name) <= 1.01
