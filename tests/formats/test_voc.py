from xml.etree.ElementTree import parse

import pytest

from tests.samples import objects_of, picture, text, voc_xml
from wsis_jax import InputError, read_dataset, write_dataset


@pytest.fixture
def flat(tmp_path):
    def write(content):
        picture(tmp_path / "in/a.jpg")
        return text(tmp_path / "in/a.xml", content).parent

    return write


@pytest.mark.parametrize(
    ("corners", "box"),
    [
        ((1, 1, 40, 30), [0, 0, 40, 30]),
        ((0, 0, 10, 10), [0, 0, 10, 10]),
        ((5.7, 3, 20.25, 9), [4.7, 2, 20.25, 9]),
        ((7, 7, 7, 7), [6, 6, 7, 7]),
    ],
)
def test_corners_are_read_and_come_back_the_same(flat, tmp_path, corners, box):
    dataset = read_dataset(flat(voc_xml([("cat", corners)])))
    assert objects_of(dataset) == {"a": [("cat", box)]}
    write_dataset(dataset, tmp_path / "out", "voc")
    assert (
        tuple(float(corner.text) for corner in parse(tmp_path / "out/Annotations/a.xml").find(".//bndbox")) == corners
    )


def test_parts_zero_sizes_and_stale_names(flat):
    head = "<part><name>head</name><bndbox><xmin>2</xmin><ymin>2</ymin><xmax>4</xmax><ymax>4</ymax></bndbox></part>"
    dataset = read_dataset(flat(voc_xml([("person", (1, 1, 20, 20), head)], (0, 0), "C:\\old\\renamed.jpg")))
    assert objects_of(dataset) == {"a": [("person", [0, 0, 20, 20])]}
    assert (dataset.samples[0].width, dataset.samples[0].height) == (40, 30)


def test_boxes_are_repaired_and_counted(flat, caplog):
    boxes = [(30, 20, 50, 40), (20, 20, 11, 11), (100, 100, 120, 120), ("nan", 1, 5, 5)]
    dataset = read_dataset(flat(voc_xml([("x", box) for box in boxes])))
    assert dataset.samples[0].instances.xyxy.tolist() == [[29, 19, 40, 30], [10, 10, 20, 20], [0] * 4, [0] * 4]
    assert "unusable box: 2, clipped box: 1, reordered box: 1" in caplog.text
    assert "a.xml: box 3 of a.jpg" in caplog.text


def test_a_windows_file_reads_as_a_clean_one(tmp_path):
    picture(tmp_path / "JPEGImages/a.JPG")
    text(tmp_path / "Annotations/a.xml", "\ufeff" + voc_xml([("café au lait", (1, 1, 9, 9))]).replace("><", ">\r\n\t<"))
    text(tmp_path / "ImageSets/Main/valid.txt", "\ufeffa\r\n\r\n")
    assert objects_of(read_dataset(tmp_path, split="val")) == {"a": [("café au lait", [0, 0, 9, 9])]}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('<!DOCTYPE a [<!ENTITY x "y">]>' + voc_xml([]), "entities"),
        (voc_xml([("x", (1, 1, 5, 5))])[:-9], "not valid XML"),
        (voc_xml([("x", (1, "top", 5, 5))]), "<ymin> is 'top'"),
        (voc_xml([], (20000, 20000)), "200 megapixels"),
        (voc_xml([("x", (1, 1, 5, 5))] * 20001), "20,001 boxes"),
    ],
    ids=lambda value: value[:14],
)
def test_refusals_name_the_file_and_the_cause(flat, content, cause):
    with pytest.raises(InputError, match=f"a.xml.*{cause}"):
        read_dataset(flat(content))


def test_split_names(shared):
    voc = shared / "data/voc"
    assert len(read_dataset(voc, split="train", need_masks=True)) == 205
    assert len(read_dataset(voc, split=str(voc / "ImageSets/Main/val.txt"))) == 217
    assert len(read_dataset(voc, split="Main/fit", limit=7)) == 7
    with pytest.raises(InputError, match=r"unknown or empty; its splits are .*train"):
        read_dataset(voc, split="dev")
