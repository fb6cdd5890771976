import json

import numpy as np
import pytest
from pycocotools.coco import COCO

from tests.samples import coco_file, dense, objects_of
from wsis_jax import InputError, label, read_dataset

BOX = {"bbox": [2, 3, 10, 20]}


@pytest.mark.parametrize("more", [{}, {"segmentation": None}, {"segmentation": []}, {"segmentation": [[]]}])
def test_boxes_need_no_masks(tmp_path, more):
    dataset = read_dataset(coco_file(tmp_path, [BOX | more]))
    assert objects_of(dataset) == {"a": [("thing", [2, 3, 12, 23])]}
    assert dataset.samples[0].read_segmentation is None


def test_polygons_give_their_box(tmp_path):
    dataset = read_dataset(coco_file(tmp_path, [{"segmentation": [[2, 3, 9, 3, 9, 8], [20, 20, 25, 20, 25, 28]]}]))
    assert objects_of(dataset) == {"a": [("thing", [2, 3, 25, 28])]}


def test_ids_fields_crowds_and_empty_images_survive_labelling(tmp_path):
    crowd = {"size": [30, 40], "counts": [30, 60, 1110]}
    images = [{"id": f"x{n}", "file_name": f"{n}.jpg", "width": 40, "height": 30, "camera": n} for n in "ab"]
    categories = [{"id": 0, "name": "unused"}, {"id": 2**40, "name": "<b>é</b>", "supercategory": "s"}]
    own = {"image_id": "xa", "category_id": 2**40}
    annotations = [
        {"id": 77, **own, **BOX, "track": [1, 2]},
        {"id": 5, **own, "bbox": [1, 0, 2, 30], "iscrowd": 1, "segmentation": crowd},
        {"id": 6, **own, "bbox": [90, 90, 5, 5]},
    ]
    file = coco_file(tmp_path, annotations, images=("a.jpg", "b.jpg"), categories=categories, info={"year": 2020})
    file.write_text(json.dumps(json.loads(file.read_text()) | {"images": images}))
    label(file, tmp_path / "out.json", method="box")
    written = COCO(tmp_path / "out.json")
    assert (written.dataset["images"], written.dataset["categories"]) == (images, categories)
    assert written.dataset["info"]["year"] == 2020
    assert annotations[0].items() <= written.anns[77].items()
    assert [(a["id"], a["iscrowd"], written.annToMask(a).sum()) for a in written.dataset["annotations"]] == [
        (77, 0, 200),
        (5, 1, 60),
        (6, 0, 0),
    ]


def test_roboflow_folders_keep_their_splits(tmp_path):
    for split in ("train", "valid", "test"):
        coco_file(tmp_path / split, [BOX], "_annotations.coco.json", [f"{split}_jpg.rf.0a1b.jpg"])
    assert set(read_dataset(tmp_path).splits) == {"train", "val", "test"}
    assert [sample.path.parent.name for sample in read_dataset(tmp_path, split="valid")] == ["valid"]


def test_an_ambiguous_folder_is_refused_with_its_choices(tmp_path):
    coco_file(tmp_path, [BOX], "first.json")
    coco_file(tmp_path, [BOX], "second.json")
    with pytest.raises(InputError, match=r"first.json.*second.json"):
        read_dataset(tmp_path)


@pytest.mark.parametrize(
    ("annotation", "cause"), [({"bbox": [1, 2, 3]}, "four numbers"), (BOX | {"category_id": 9}, "no category")]
)
def test_refusals(tmp_path, annotation, cause):
    with pytest.raises(InputError, match=f"boxes.json.*{cause}"):
        read_dataset(coco_file(tmp_path, [annotation]))


def test_real_masks_are_those_of_the_coco_api(shared):
    api = COCO(next((shared / "data/coco/annotations").glob("*.json")))
    for sample in read_dataset(shared / "data/coco"):
        expected = [api.annToMask(annotation) for annotation in api.imgToAnns[sample.id]]
        assert np.array_equal(dense(sample), np.reshape(expected, (-1, sample.height, sample.width)))


def test_a_class_without_a_name_is_refused(tmp_path):
    with pytest.raises(InputError, match="a class has no name"):
        read_dataset(coco_file(tmp_path, [BOX], categories=[{"id": 1, "name": None}]))
