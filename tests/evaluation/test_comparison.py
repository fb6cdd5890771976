"""Scoring by run lengths, against the same sums over whole arrays, and against the COCO API."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

import wsis_jax
from wsis_jax.core.dataset import Category, Dataset, Sample, Segmentation
from wsis_jax.core.instances import Instances
from wsis_jax.core.masks import Mask
from wsis_jax.evaluation.evaluate import evaluate
from wsis_jax.formats.labelmaps import mask_boxes

CLASSES = tuple(map(Category, "abc"))


def sample(number, planes, classes, scores=None, void=None, crowd=None):
    masks, (height, width) = tuple(map(Mask.tight, planes)), planes.shape[1:]
    objects = replace(Instances.from_boxes(mask_boxes(masks), classes), confidence=scores)
    objects = objects if crowd is None else replace(objects, crowd=crowd)
    return Sample(f"{number}.png", Path(f"{number}.png"), width, height, objects, lambda: Segmentation(masks, void))


def blobs(rng, count, size):
    planes = np.zeros((count, *size), bool)
    for plane in planes:
        (top, bottom), (left, right) = (np.sort(rng.choice(side + 1, 2, replace=False)) for side in size)
        plane[top:bottom, left:right] = rng.random((bottom - top, right - left)) < rng.choice([0.8, 1])
        plane[top, left] = True
    return planes


def class_map(planes, classes):
    canvas = np.zeros(planes.shape[1:], int)
    for index in np.argsort(-planes.sum(axis=(1, 2)), kind="stable"):
        canvas[planes[index]] = classes[index] + 1
    return canvas


@pytest.mark.parametrize("seed", range(3))
def test_ious_and_confusion_are_those_of_dense_arrays(seed, monkeypatch):
    monkeypatch.setattr("wsis_jax.evaluation.overlaps._PAIRS_AT_ONCE", 7)
    rng, samples, confusion, ious, offsets = (
        np.random.default_rng(seed),
        [],
        np.zeros((4, 4), int),
        {},
        np.zeros(2, int),
    )
    for number in range(70):
        size = rng.integers(1, 12, 2)
        (found, ours), (true, theirs) = (
            (blobs(rng, n, size), rng.integers(3, size=n)) for n in rng.integers(6, size=2)
        )
        scores, void = rng.random(len(found)), rng.random(size) < rng.choice([0, 0.2])
        samples.append((sample(number, true, theirs, void=void), sample(number, found, ours, scores)))
        maps = class_map(true, theirs), class_map(found[scores >= 0.5], ours[scores >= 0.5])
        np.add.at(confusion, tuple(each[~void] for each in maps), 1)
        for pair in zip(*np.nonzero(ours[:, None] == theirs), strict=True):
            first, second = found[pair[0]] & ~void, true[pair[1]] & ~void
            if shared := (first & second).sum():
                ious[tuple((offsets + pair).tolist())] = shared / (first | second).sum()
        offsets += len(found), len(true)
    compared = evaluate(*(Dataset(side, CLASSES) for side in zip(*samples, strict=True))).comparison
    assert {(row, column): iou for row, column, iou in zip(*compared.masks.pairs, strict=True) if iou} == ious
    assert np.array_equal(compared.confusion, confusion)


@pytest.mark.parametrize("seed", range(3))
def test_cocos_figures_are_its_apis(seed, tmp_path):
    rng, samples = np.random.default_rng(seed), []
    for number in range(40):
        true, classes = blobs(rng, 4, (150, 160)), rng.integers(3, size=4)
        copied = rng.integers(4, size=8)
        found = np.stack([np.roll(true[index], rng.integers(5), 0) for index in copied])
        truth = sample(number, true, classes, crowd=rng.random(4) < 0.15)
        samples.append((truth, sample(number, found, classes[copied], rng.random(8).round(1))))
    files = str(tmp_path / "truth.json"), str(tmp_path / "found.json")
    for side, file in zip(zip(*samples, strict=True), files, strict=True):
        wsis_jax.write_dataset(Dataset(side, CLASSES), file)
    scoring = COCOeval(*map(COCO, files), "segm")
    for step in (scoring.evaluate, scoring.accumulate, scoring.summarize):
        step()
    assert list(wsis_jax.evaluate(*files).summary()["coco"].values()) == pytest.approx(100 * scoring.stats, abs=1e-3)
