import json
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from tests.samples import coco_file, text
from wsis_jax import InputError, evaluate, label, read_dataset
from wsis_jax.formats.join import join_datasets, read_class_map

TWO = [{"id": 1, "name": "big"}, {"id": 2, "name": "small"}]


def test_smaller_objects_lie_in_front_with_their_ignore_regions(tmp_path):
    objects = [{"bbox": [10, 10, 10, 10], "category_id": 2}, {"bbox": [0, 0, 30, 30]}]
    crowd = {"bbox": [35, 0, 5, 5], "iscrowd": 1}
    label(coco_file(tmp_path, [*objects, crowd], categories=TWO), tmp_path / "maps", method="box-inner", format="maps")
    classes = np.asarray(Image.open(tmp_path / "maps/a.png"))
    assert classes[15, [0, 9, 11, 15, 20, 29, 30]].tolist() == [255, 1, 255, 2, 1, 255, 0] and classes[0, 37] == 255


def test_maps_match_classes_by_name_or_else_by_number(tmp_path):
    objects = [{"bbox": [0, 0, 8, 8], "segmentation": [[0, 0, 8, 0, 8, 8, 0, 8]], "category_id": 2}]
    truth, classes = coco_file(tmp_path / "in", objects, categories=TWO), np.zeros((30, 40), np.uint8)
    classes[:8, :4] = 2
    Image.fromarray(classes).save(text(tmp_path / "maps/a.png", ""))
    assert evaluate(truth, tmp_path / "maps").summary()["classes"][0]["miou"] == 50
    text(tmp_path / "maps/maps.json", json.dumps({"classes": ["background", "small", "big"], "files": {}, "wsis": {}}))
    assert [row["miou"] for row in evaluate(truth, tmp_path / "maps").summary()["classes"]] == [0, 0]
    Image.fromarray(classes * 2).save(tmp_path / "maps/a.png")
    with pytest.raises(InputError, match=r"a\.png: it has the value 4"):
        evaluate(truth, tmp_path / "maps")


def test_the_independent_scorer_agrees(shared, tmp_path):
    voc = shared / "data/voc"
    label(voc, tmp_path / "maps", method="box", format="maps", split="val")
    command = [sys.executable, shared / "tools/score.py", "maps", voc, "val", tmp_path / "maps"]
    theirs = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)["miou"]
    assert evaluate(voc, tmp_path / "maps", split="val").summary()["miou"] == pytest.approx(theirs, abs=0.05)


def test_coco_joins_voc_by_its_own_spellings(shared):
    voc, coco = read_dataset(shared / "data/voc", limit=2), read_dataset(shared / "data/coco")
    joined = join_datasets(voc, [coco], {"zebra": "zebra", "person": None})

    def count(dataset, name):
        return sum(
            dataset.class_names[c] == name
            for s in dataset.samples[2 * (dataset is joined) :]
            for c in s.instances.class_id
        )

    for ours, theirs in {"tvmonitor": "tv", "diningtable": "dining table", "sofa": "couch", "zebra": "zebra"}.items():
        assert count(joined, ours) == count(coco, theirs)
    assert joined.class_names == (*voc.class_names, "zebra") and count(joined, "person") == 0 < count(
        joined, "tvmonitor"
    )
    assert all(len(s.read_instances()) == len(s.instances) for s in joined)
    with pytest.raises(InputError, match="has a class 'unicorn'"):
        join_datasets(voc, [coco], {"unicorn": "horse"})


@pytest.mark.parametrize(
    "content", ['{"no": "1", "b": null}', "\ufeffno: 1\r\nb:\r\n", '{\n\t"no": "1",\n\t"b": null\n}']
)
def test_class_maps_as_people_write_them(tmp_path, content):
    assert read_class_map(text(tmp_path / "map", content)) == {"no": "1", "b": None}
