"""CVAT's own XML, "CVAT for images 1.1"."""

import json
from functools import cache, partial
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement

import numpy as np

from wsis_jax.core.dataset import Dataset, Problem, Sample
from wsis_jax.core.errors import InputError
from wsis_jax.core.geometry import Window, pixel_window
from wsis_jax.core.masks import Mask
from wsis_jax.formats.export import Masks, object_extras, with_masks
from wsis_jax.formats.locate import ImageFinder, folders_near, relative_name
from wsis_jax.formats.shapes import bounds, ellipse, inside_image, join_groups, polygon_object, rotate, to_points
from wsis_jax.formats.source import Part, RawImage, RawObject, Request, Source, by_split, named_categories, split_name
from wsis_jax.formats.text import blaming, number_text, read_xml, to_flag, to_number, to_size, xml_text

_CORNERS = ("xtl", "ytl", "xbr", "ybr")
_SHAPES = ("box", "polygon", "mask", "ellipse")


def open_source(part: Part, request: Request) -> Source:
    root = read_xml(part.path)
    if root.find("track") is not None:
        raise InputError(f"{part.path}: it holds video tracks; export the task as 'CVAT for images'")

    @cache
    def finder(subset: str | None) -> ImageFinder:
        return ImageFinder(folders_near(part.path.parent, subset, part.split, "default"), request.images, subset)

    images = root.findall("image")
    entries = [(_split(image), partial(_image, part.path, image, finder(image.get("subset")))) for image in images]
    names = [name.text.strip() for name in root.findall("meta//labels/label/name") if name.text]
    with blaming(part.path):
        info = {"wsis": json.loads(text)} if (text := root.findtext("meta/wsis")) else {}
    return Source([entry for _, entry in entries], by_split(entries), named_categories(names), info=info)


def _split(image: Element) -> str | None:
    return split_name(image.attrib["subset"]) if image.get("subset") else None


def _image(file: Path, image: Element, finder: ImageFinder) -> RawImage:
    with blaming(f"{file}: image {image.get('name') or image.get('id')}"):
        name, size = image.attrib["name"], to_size(image.get("width"), image.get("height"))
        shapes = [(shape.get("group_id", "0"), _object(shape)) for shape in image if shape.tag in _SHAPES]
        objects = join_groups([(None if group == "0" else group, shape) for group, shape in shapes])
    others = [shape.tag for shape in image if shape.tag not in (*_SHAPES, "tag")]
    problems = [Problem(str(file), "shape without an area", f"a {tag} of {name} is left out") for tag in others]
    return RawImage(file, relative_name(name), finder.locate(name), size, objects, _split(image), problems=problems)


def _object(shape: Element) -> RawObject:
    if not len(shape):
        return _shape(shape)
    attributes = {item.get("name"): (item.text or "").strip() for item in shape.findall("attribute")}
    score, crowd = attributes.pop("score", ""), to_flag(attributes.pop("is_crowd", ""))
    extra = {"attributes": attributes} if attributes else {}
    return _shape(shape)._replace(crowd=crowd, score=to_number(score, "the score") if score else None, extra=extra)


def _shape(shape: Element) -> RawObject:
    def numbers(*names: str) -> list[float]:
        return [to_number(shape.get(name), f"the {name} of a {shape.tag}") for name in names]

    label, turn = shape.attrib["label"].strip(), to_number(shape.get("rotation", 0), "a rotation")
    if shape.tag == "polygon":
        return polygon_object(label, to_points(shape.attrib["points"].replace(";", ",").split(",")))
    if shape.tag == "ellipse":
        return polygon_object(label, rotate(ellipse(numbers("cx", "cy"), numbers("rx", "ry")), turn))
    if shape.tag == "mask":
        left, top, width, height = map(int, numbers("left", "top", "width", "height"))
        window = Window(left, top, left + width, top + height)
        return RawObject(label, window, partial(_draw_mask, shape.attrib["rle"], window))
    x0, y0, x1, y1 = box = numbers(*_CORNERS)
    return RawObject(label, bounds(rotate(to_points([x0, y0, x1, y0, x1, y1, x0, y1]), turn)) if turn else box)


def _draw_mask(text: str, window: Window, width: int, height: int) -> Mask:
    """The runs go along the window's rows, and start with background."""
    runs = np.array(text.split(","), np.int64)
    if runs.sum() != window.area or (runs < 0).any() or window.area > 4 * width * height:
        raise ValueError(f"the runs of a mask do not fill its {window.width} x {window.height} pixels")
    pixels = np.repeat(np.arange(len(runs)) % 2 == 1, runs).reshape(window.height, window.width)
    return inside_image(Mask.tight(pixels, window.x0, window.y0), width, height)


def write(dataset: Dataset, out: Path) -> None:
    with out.open("w", encoding="utf-8") as file:
        file.write('<?xml version="1.0" encoding="utf-8"?>\n<annotations>\n  <version>1.1</version>\n')
        file.write(xml_text(_meta(dataset), 1))
        for number, (sample, masks) in enumerate(with_masks(dataset)):
            file.write(xml_text(_image_element(number, sample, masks, dataset.class_names), 1))
        file.write("</annotations>\n")


def _meta(dataset: Dataset) -> Element:
    meta = Element("meta")
    labels = SubElement(SubElement(meta, "task"), "labels")
    for name in dict.fromkeys(dataset.class_names):
        SubElement(SubElement(labels, "label"), "name").text = name
    if dataset.made_by:
        SubElement(meta, "wsis").text = json.dumps(dataset.made_by)
    return meta


def _image_element(number: int, sample: Sample, masks: Masks, class_names: tuple[str, ...]) -> Element:
    instances = sample.instances
    image = Element("image", id=str(number), name=sample.file_name, width=str(sample.width), height=str(sample.height))
    if sample.split:
        image.set("subset", sample.split)
    for index, (mask, extra) in enumerate(zip(masks, object_extras(sample), strict=True)):
        box = instances.xyxy[index] if instances.xyxy[index].any() else np.array([-2, -2, -1, -1])
        if mask and mask.area:
            shape = SubElement(image, "mask", _mask_fields(mask, pixel_window(box, sample.width, sample.height)))
        else:
            shape = SubElement(image, "box", dict(zip(_CORNERS, map(number_text, box), strict=True)))
        shape.attrib |= {
            "label": class_names[instances.class_id[index]],
            "source": "auto",
            "occluded": "0",
            "z_order": "0",
        }
        attributes = dict(extra["attributes"]) if isinstance(extra.get("attributes"), dict) else {}
        attributes |= {"score": number_text(instances.score[index])} if instances.is_scored else {}
        for name, value in (attributes | ({"is_crowd": "true"} if instances.crowd[index] else {})).items():
            SubElement(shape, "attribute", name=str(name)).text = str(value)
    return image


def _mask_fields(mask: Mask, box: Window) -> dict[str, str]:
    """The window also covers the object's box, which CVAT has no other place for."""
    window = Window.around([mask.window, box])
    pixels = (mask.crop(window) == 1).ravel()
    edges = np.concatenate([[0] * (1 + pixels[0]), np.flatnonzero(pixels[1:] != pixels[:-1]) + 1, [len(pixels)]])
    place = {"left": window.x0, "top": window.y0, "width": window.width, "height": window.height}
    return {"rle": str((edges[1:] - edges[:-1]).tolist())[1:-1], **{name: str(value) for name, value in place.items()}}
