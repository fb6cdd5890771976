import pytest

from tests.samples import dense, objects_of, picture, text
from wsis_jax import InputError, read_dataset

ROW, DOG = "1 0.5 0.5 0.5 0.2\n", ("dog", [10, 12, 30, 18])
# The images, and the text files, of each layout.
LAYOUTS = {
    "names as a list": (
        "images/train/a.jpg",
        {"labels/train/a.txt": ROW, "pets.yml": "path: .\ntrain: images/train\nnames: [cat, dog]"},
    ),
    "names as a map, stale root": (
        "images/train/a.jpg",
        {"labels/train/a.txt": ROW, "data.yaml": "path: /gone/pets\ntrain: images/train\nnames:\n  0: cat\n  1: dog"},
    ),
    "Roboflow": (
        "train/images/a.jpg",
        {"train/labels/a.txt": ROW, "data.yaml": "train: ../train/images\nval: ../valid/images\nnames: [cat, dog]"},
    ),
    "Darknet": (
        "obj_train_data/a.jpg",
        {
            "obj_train_data/a.txt": ROW,
            "obj.names": "cat\ndog\n",
            "obj.data": "classes = 2\ntrain = data/train.txt\nnames = data/obj.names",
            "train.txt": "D:\\old\\obj_train_data\\a.jpg\n",
        },
    ),
    "flat, from Windows": (
        "a.JPG",
        {"a.txt": "\ufeff" + ROW.replace(" ", "\t").replace("\n", "\r\n\r\n"), "classes.txt": "\ufeffcat\r\ndog\r\n"},
    ),
}


@pytest.mark.parametrize("name", LAYOUTS)
def test_layouts(tmp_path, name):
    image, files = LAYOUTS[name]
    picture(tmp_path / image)
    for file, content in files.items():
        text(tmp_path / file, content)
    assert objects_of(read_dataset(tmp_path)) == {"a": [DOG]}


@pytest.fixture
def folder(tmp_path):
    text(tmp_path / "set/data.yaml", "train: images/train\nnames: [no, dog]")
    picture(tmp_path / "elsewhere/a.jpg")
    (tmp_path / "set/images").mkdir()
    (tmp_path / "set/images/train").symlink_to(tmp_path / "elsewhere")
    return tmp_path / "set"


def test_images_without_labels_are_background(folder):
    for name in "bc":
        picture(folder / f"images/train/{name}.jpg")
    text(folder / "labels/train/a.txt", ROW)
    text(folder / "labels/train/b.txt", "")
    assert objects_of(read_dataset(folder)) == {"a": [DOG], "b": [], "c": []}


def test_polygons_and_values_past_the_edge(folder):
    text(folder / "labels/train/a.txt", "0 0 0 0.5 0 0.5 0.5 0 0.5\n1 0.9 0.5 0.274 1.037")
    dataset = read_dataset(folder)
    assert objects_of(dataset) == {"a": [("no", [0, 0, 20, 15]), ("dog", [30.52, 0, 40, 30])]}
    assert dense(dataset.samples[0]).sum(axis=(1, 2)).tolist() == [300, 0]


@pytest.mark.parametrize(
    ("row", "cause"), [("2 .5 .5 .1 .1", "0 to 1"), ("0 10 10 20 20", "pixels"), ("0 0,5 0,5 0,1 0,1", "not a number")]
)
def test_refusals_name_the_line(folder, row, cause):
    text(folder / "labels/train/a.txt", ROW + row)
    with pytest.raises(InputError, match=f"a.txt: line 2.*{cause}"):
        read_dataset(folder)


def test_a_class_without_a_name_goes_by_its_number(tmp_path):
    picture(tmp_path / "images/a.jpg")
    text(tmp_path / "labels/a.txt", ROW)
    assert read_dataset(text(tmp_path / "data.yaml", "names:\n  0: cat\n  1:\n")).class_names == ("cat", "1")
