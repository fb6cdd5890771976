"""Writing PASCAL VOC's layout, with palette PNGs of objects and classes."""

import re
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, SubElement

import numpy as np

from wsis_jax.core.classmaps import VOID
from wsis_jax.core.dataset import Dataset, Sample
from wsis_jax.core.masks import IGNORE
from wsis_jax.formats.export import Masks, copy_image, object_extras, write_each
from wsis_jax.formats.labelmaps import PALETTE, LabelMap, write_label_map
from wsis_jax.formats.text import number_text, xml_text
from wsis_jax.formats.voc import CORNERS, FLAGS


def write(dataset: Dataset, out: Path) -> None:
    def write_one(name: str, sample: Sample, masks: Masks) -> None:
        image = copy_image(sample, out / "JPEGImages", name)
        text = xml_text(_annotation(sample, image.name, dataset.class_names))
        (out / "Annotations" / f"{name}.xml").write_text(text, encoding="utf-8")
        if sample.read_segmentation:
            objects, least_type = _object_map(sample, masks), np.min_scalar_type(-2 - len(dataset.categories))
            classes = np.r_[0, sample.instances.class_id + 1, VOID].astype(least_type)
            write_label_map(out / "SegmentationObject" / f"{name}.png", objects)
            write_label_map(out / "SegmentationClass" / f"{name}.png", classes.take(objects))

    (out / "Annotations").mkdir(parents=True)
    lists = defaultdict(list)
    for name, sample in zip(write_each(dataset.samples, write_one), dataset, strict=True):
        for task in ("Main", "Segmentation") if sample.read_segmentation else ("Main",):
            lists[task, re.sub(r"[^\w-]", "-", sample.split or "default")].append(name)
    for (task, split), names in lists.items():
        (out / "ImageSets" / task).mkdir(parents=True, exist_ok=True)
        (out / "ImageSets" / task / f"{split}.txt").write_text("\n".join(names) + "\n", encoding="utf-8")
    colours = [",".join(map(str, PALETTE[number % 256])) for number in range(len(dataset.categories) + 1)]
    rows = [f"{name}:{colour}::\n" for name, colour in zip(("background", *dataset.class_names), colours, strict=True)]
    (out / "labelmap.txt").write_text("".join(["# label:color_rgb:parts:actions\n", *rows]), encoding="utf-8")


def _object_map(sample: Sample, all_masks: Masks) -> LabelMap:
    """A pixel holds one object, so smaller ones lie in front. Crowds and ignored pixels are void."""
    instances = sample.instances
    objects = np.zeros((sample.height, sample.width), np.min_scalar_type(-2 - len(instances)))
    masks = [(index, mask) for index, mask in enumerate(all_masks) if mask]
    for index, mask in masks:
        np.copyto(objects[mask.window.slices], VOID, where=mask.pixels == (1 if instances.crowd[index] else IGNORE))
    for index, mask in sorted(masks, key=lambda entry: -entry[1].area):
        if not instances.crowd[index]:
            np.copyto(objects[mask.window.slices], index + 1, where=mask.foreground)
    return objects


def _annotation(sample: Sample, file_name: str, class_names: tuple[str, ...]) -> Element:
    root, instances = Element("annotation"), sample.instances
    _add(root, {"filename": file_name, "segmented": int(sample.read_segmentation is not None)})
    _add(SubElement(root, "size"), {"width": sample.width, "height": sample.height, "depth": 3})
    for index, extra in enumerate(object_extras(sample)):
        fields = {"name": class_names[instances.class_id[index]], "difficult": 0}
        fields |= {name: extra[name] for name in ("pose", *FLAGS) if name in extra}
        fields |= {"iscrowd": 1} if instances.crowd[index] else {}
        fields |= {} if instances.confidence is None else {"score": number_text(instances.confidence[index])}
        element = _add(SubElement(root, "object"), fields)
        corners = extra.get("voc_corners") or (instances.xyxy[index] + (1, 1, 0, 0)).tolist()
        corners = corners if instances.xyxy[index].any() else [-1] * 4  # an unusable box stays outside the image
        _add(SubElement(element, "bndbox"), dict(zip(CORNERS, map(number_text, corners), strict=True)))
    return root


def _add(parent: Element, fields: Mapping[str, Any]) -> Element:
    for tag, value in fields.items():
        SubElement(parent, tag).text = str(value)
    return parent
