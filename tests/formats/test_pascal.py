"""The thesis's data: its download, its lists, and SBD."""

import hashlib
import tarfile
import threading
from dataclasses import replace
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import numpy as np
import pytest
import scipy.io

from tests.samples import dense, picture, text, voc_xml
from wsis_jax import InputError, read_dataset
from wsis_jax.core.dataset import Dataset, Sample
from wsis_jax.core.instances import Instances
from wsis_jax.formats import pascal
from wsis_jax.formats.splits import hold_aside, photo_name, without_overlap


@pytest.fixture
def served(tmp_path, monkeypatch):
    """Tiny copies of both archives on a loopback server."""
    voc, sbd = tmp_path / pascal.VOC.inner, tmp_path / pascal.SBD.inner
    for name in "abc":
        picture(voc / f"JPEGImages/{name}.jpg")
        text(voc / f"Annotations/{name}.xml", voc_xml([("cat", (1, 1, 12, 12))], filename=f"VOC2012/{name}.jpg"))
    text(voc / "ImageSets/Main/train.txt", "a\nb\n")
    text(voc / "ImageSets/Segmentation/val.txt", "c\n")
    text(voc / "ImageSets/Main/trainval.txt", "a\nb\nc\n")
    text(voc / "ImageSets/Segmentation/train.txt", "b\n")
    (sbd / "inst").mkdir(parents=True)
    objects = np.pad(np.ones((10, 10), np.uint8), ((0, 20), (0, 30)))
    scipy.io.savemat(sbd / "inst/a.mat", {"GTinst": {"Segmentation": objects, "Categories": [8]}})
    server = HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path))
    for name, archive in (("VOC", pascal.VOC), ("SBD", pascal.SBD)):
        with tarfile.open(tmp_path / archive.name, "w") as packed:
            packed.add(tmp_path / archive.inner, archive.inner)
        md5 = hashlib.md5((tmp_path / archive.name).read_bytes()).hexdigest()
        url = f"http://127.0.0.1:{server.server_port}/{archive.name}"
        monkeypatch.setattr(pascal, name, replace(archive, url=url, md5=md5))
    monkeypatch.setenv("WSIS_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    yield tmp_path
    server.shutdown()


def test_download_gives_voc_boxes_with_sbd_masks(served):
    train, val = pascal.thesis_datasets(need_masks=True)
    assert ([s.file_name for s in train], [s.file_name for s in val]) == (["a.jpg"], ["c.jpg"])
    assert (train.samples[0].instances.xyxy.tolist(), dense(train.samples[0]).sum()) == ([[0, 0, 12, 12]], 100)


def test_the_supplements_images_are_sbds_and_vocs_less_val(served):
    train, val = pascal.augmented_datasets(need_masks=True)
    assert ([s.file_name for s in train], [s.file_name for s in val]) == (["b.jpg", "a.jpg"], ["c.jpg"])


def test_a_failed_download_says_where_to_put_the_archive(served):
    file, target = served / pascal.VOC.name, served / "cache/wsis-datasets" / pascal.VOC.name
    whole = file.read_bytes()
    file.write_bytes(whole[:-1])
    with pytest.raises(InputError, match=f"MD5.*save it as {target}"):
        pascal.fetch(pascal.VOC)
    file.unlink()
    with pytest.raises(InputError, match=f"download failed.*save it as {target}"):
        pascal.fetch(pascal.VOC)
    target.write_bytes(whole)
    assert (pascal.fetch(pascal.VOC) / "Annotations/a.xml").is_file()


def named(names):
    boxes = Instances.from_boxes([0, 0, 5, 5])
    return Dataset(tuple(Sample(f"{name}.jpg", Path(f"{name}.jpg"), 9, 9, boxes) for name in names), ())


def test_the_official_lists(shared, caplog):
    lists = {file.stem: file.read_text().split() for file in (shared / "data/splits").iterdir()}
    train = pascal.restrict(named(lists["voc2012_main_train"]), lists["sbd_train"] + lists["sbd_val"])
    assert sorted(photo_name(sample) for sample in train) == sorted(lists["mnc_train"])
    assert len(train) == 5623
    without_overlap(named(lists["sbd_train"]), named(lists["voc2012_segmentation_val"]))
    assert "left 545 images out" in caplog.text


def test_augmented_copies_stay_on_one_side():
    dataset = named(f"photo{n}_jpg.rf.{copy}abc" for n in range(20) for copy in range(3))
    rest, held = ({photo_name(sample) for sample in part} for part in hold_aside(dataset, 0.25))
    assert (len(rest), len(held), rest & held) == (15, 5, set())


def test_real_sbd(shared):
    dataset = read_dataset(shared / "data/sbd")
    assert len(dataset) == 2
    for sample in dataset:
        stored = scipy.io.loadmat(shared / f"data/sbd/cls/{sample.path.stem}.mat")["GTcls"]["Segmentation"][0, 0]
        assert np.array_equal(np.tensordot(sample.instances.class_id + 1, dense(sample), 1), stored)
