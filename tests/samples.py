"""Small datasets that tests write for themselves."""

import json
from dataclasses import replace

import numpy as np
from PIL import Image

from wsis_jax.core.dataset import Category, Dataset, Sample, Segmentation
from wsis_jax.workflows.scenes import SIDE, draw_scene

SHAPES = ("disc", "triangle", "cross")


def picture(path, width=40, height=30):
    """Noise that differs from file to file."""
    path.parent.mkdir(parents=True, exist_ok=True)
    rng = np.random.default_rng(list(path.name.encode()))
    Image.fromarray(rng.integers(256, size=(height, width, 3), dtype=np.uint8)).save(path)
    return path


def text(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def voc_xml(objects, size=(40, 30), filename="a.jpg"):
    """`objects` are (name, corners) or (name, corners, more markup)."""
    rows = [
        f"<object><name>{name}</name>{''.join(more)}<bndbox>"
        + "".join(f"<{tag}>{value}</{tag}>" for tag, value in zip(("xmin", "ymin", "xmax", "ymax"), box, strict=True))
        + "</bndbox></object>"
        for name, box, *more in objects
    ]
    sides = f"<size><width>{size[0]}</width><height>{size[1]}</height></size>"
    return f"<annotation><filename>{filename}</filename>{sides}{''.join(rows)}</annotation>"


def coco_file(folder, annotations, name="boxes.json", images=("a.jpg",), **fields):
    """Annotations default to the first image and the one category."""
    for image in images:
        picture(folder / image)
    data = {
        "images": [{"id": n, "file_name": image, "width": 40, "height": 30} for n, image in enumerate(images, 1)],
        "categories": [{"id": 1, "name": "thing"}],
        "annotations": [{"id": n, "image_id": 1, "category_id": 1, **a} for n, a in enumerate(annotations, 1)],
    }
    return text(folder / name, json.dumps(data | fields))


def scenes(folder, count=6, names=SHAPES):
    """Generated scenes with true masks; the last two are the val split."""
    rng, samples = np.random.default_rng(1), []
    folder.mkdir(parents=True, exist_ok=True)
    for number in range(count):
        image, objects = draw_scene(rng)
        path = folder / f"{number}.png"
        Image.fromarray(image).save(path)
        split, masks = "train" if number < count - 2 else "val", Segmentation(objects.masks)
        samples.append(Sample(path.name, path, SIDE, SIDE, replace(objects, masks=None), lambda m=masks: m, split))
    return Dataset(tuple(samples), tuple(map(Category, names)))


def objects_of(dataset):
    """Each image's (class name, box) pairs, by the stem of its file."""
    return {
        sample.path.stem: [
            (dataset.class_names[c], box)
            for c, box in zip(sample.instances.class_id, sample.instances.xyxy.round(3).tolist(), strict=True)
        ]
        for sample in dataset
    }


def dense(sample):
    return sample.read_instances().dense_masks(sample.height, sample.width)


def mask_iou(first, second):
    return (first & second).sum(axis=(-2, -1)) / np.maximum((first | second).sum(axis=(-2, -1)), 1)
