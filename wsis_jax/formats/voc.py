"""PASCAL VOC: its own layout, a flat folder of XML, or one XML file."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element

import numpy as np

from wsis_jax.core.classmaps import VOID
from wsis_jax.core.dataset import Segmentation
from wsis_jax.core.errors import InputError
from wsis_jax.core.geometry import box_iou
from wsis_jax.core.masks import Mask
from wsis_jax.core.progress import log
from wsis_jax.formats.labelmaps import mask_boxes, pair_boxes, read_label_map, split_masks
from wsis_jax.formats.locate import ImageFinder, folders_near, relative_name, stem
from wsis_jax.formats.source import (
    Entry,
    Part,
    RawImage,
    RawObject,
    Request,
    Source,
    named_categories,
    split_name,
)
from wsis_jax.formats.text import blaming, files_in, read_lines, read_xml, to_flag, to_number, to_size

PASCAL_CLASSES = (
    *("aeroplane", "bicycle", "bird", "boat", "bottle", "bus", "car", "cat", "chair", "cow", "diningtable"),
    *("dog", "horse", "motorbike", "person", "pottedplant", "sheep", "sofa", "train", "tvmonitor"),
)
CORNERS = ("xmin", "ymin", "xmax", "ymax")
FLAGS = ("truncated", "occluded", "difficult")


def open_source(part: Part, request: Request) -> Source:
    folder = _Folder.at(part, request)
    lists = _lists(folder.root, request)
    splits = {name: folder.listed(file) for name, file in lists.items()}
    declared = named_categories(folder.declared_classes)
    return Source(folder.everything(lists), splits, declared, folder.name_classes)


def read_ids(file: Path) -> list[str]:
    """The images of a list, without folders or suffixes. In a list for one class, -1 marks those without it."""
    rows = [(line, line.split()) for line in read_lines(file)]
    flagged = all(len(words) == 2 and words[1] in ("-1", "0", "1") for _, words in rows) and "_" in file.stem
    names = [words[0] if flagged else line for line, words in rows if not flagged or words[1] != "-1"]
    return list(dict.fromkeys(stem(name.replace("\\", "/").rpartition("/")[2]).removesuffix(".xml") for name in names))


def _lists(root: Path, request: Request) -> dict[str, Path]:
    """The list behind each name that `--split` takes."""
    lists: dict[str, Path] = {}
    for task in ("Main", "Segmentation") if not request.need_masks else ("Segmentation", "Main"):
        files = files_in(root / "ImageSets" / task, ".txt")
        stems = {file.stem for file in files}
        for file in files:
            for_one_class = "_" in file.stem and file.stem.rpartition("_")[2] in stems
            if not for_one_class or request.split in (file.stem, f"{task}/{file.stem}"):
                lists.setdefault(split_name(file.stem), file)
                lists[f"{task}/{split_name(file.stem)}"] = file
    return lists | _asked_list(lists, request.split)


def _asked_list(lists: Mapping[str, Path], split: str | None) -> dict[str, Path]:
    if split is None or split_name(split) in lists:
        return {}
    task, _, name = split.replace("\\", "/").rpartition("/")
    file = lists.get(f"{task}/{split_name(name)}", Path(split))
    return {split_name(split): file} if file.is_file() else {}


@dataclass(frozen=True)
class _Folder:
    root: Path
    files: Mapping[str, Path]  # the XML, by stem
    finder: ImageFinder

    @classmethod
    def at(cls, part: Part, request: Request) -> "_Folder":
        home = part.path if part.path.is_dir() else part.path.parent
        files = files_in(home, ".xml") if part.path.is_dir() else [part.path]
        nested = home.absolute().name.lower() == "annotations"
        root = (home.parent if home.name else home / "..") if nested else home
        finder = ImageFinder(folders_near(home, part.split), request.images, part.split)
        return cls(root, {file.stem: file for file in files}, finder)

    def everything(self, lists: Mapping[str, Path]) -> Iterator[Entry]:
        # An image in several lists takes test, val or train before any other, so that none leaks into training.
        order = {"test": 0, "val": 1, "train": 2}
        splits: dict[str, str] = {}
        for name in sorted((name for name in lists if "/" not in name), key=lambda name: order.get(name, 3)):
            splits = dict.fromkeys(read_ids(lists[name]), name) | splits
        return (partial(self.image, name, splits.get(name)) for name in self.files)

    def listed(self, file: Path) -> Iterator[Entry]:
        names = read_ids(file)
        for name in names:
            yield partial(self.image, name, split_name(file.stem), file, name is names[0])

    def image(self, name: str, split: str | None, listed_in: Path | None = None, announce: bool = False) -> RawImage:
        if announce:
            log.info("reading the images of %s", listed_in)
        if name not in self.files:
            raise InputError(f"{listed_in}: lists {name}, but there is no {name}.xml")
        file, root = self.files[name], read_xml(self.files[name])
        with blaming(file):
            objects, size = read_objects(root), read_size(root)
        path = self._image_path(name, (root.findtext("filename") or "").strip())
        maps = partial(self._read_maps, name, objects) if name in self._masked else None
        return RawImage(file, path.name, path, size, objects, split, read_maps=maps)

    def _image_path(self, name: str, stated: str) -> Path:
        """Files get renamed and their <filename> does not, so the XML's own name comes first."""
        own = name + (Path(stated).suffix if stem(stated) != stated else ".jpg")
        return self.finder.find(own, name, *filter(None, [stated])) or self.finder.locate(relative_name(own))

    @cached_property
    def declared_classes(self) -> tuple[str, ...]:
        """The classes of CVAT's labelmap.txt, whose lines are name:colour:parts:actions, after the background."""
        file = self.root / "labelmap.txt"
        lines = [line for line in read_lines(file) if not line.startswith("# label")] if file.is_file() else []
        names = [line.rsplit(":", 3)[0] for line in lines]
        return tuple(names[1:] if names[:1] == ["background"] else names)

    def name_classes(self, names: set[str]) -> Sequence[str]:
        """Any part of PASCAL itself has all 20 classes, numbered as its class masks are."""
        tagged = b"VOC20" in next(iter(self.files.values())).read_bytes()
        is_pascal = tagged and names <= set(PASCAL_CLASSES) and not self.declared_classes
        return PASCAL_CLASSES if is_pascal else sorted(names)

    @cached_property
    def _masked(self) -> dict[str, Path]:
        return {file.stem: file for file in files_in(self.root / "SegmentationObject", ".png")}

    def _read_maps(
        self, name: str, objects: Sequence[RawObject], width: int, height: int, class_names: tuple[str, ...]
    ) -> Segmentation:
        labels = read_label_map(self._masked[name], width, height)
        masks = _masks_of(objects, split_masks(labels, len(objects)))
        file = self.root / "SegmentationClass" / f"{name}.png"
        # A class map's numbers mean something only where the order of the classes is known.
        known = class_names == (self.declared_classes or PASCAL_CLASSES) and file.is_file()
        return Segmentation(masks, labels == VOID, read_label_map(file, width, height) if known else None)


def _masks_of(objects: Sequence[RawObject], masks: Sequence[Mask]) -> tuple[Mask | None, ...]:
    """Mask n is the XML's object n. Where a mask then misses its box, a tool has numbered them its own way."""
    boxes, found = np.nan_to_num([item.box for item in objects]).reshape(-1, 4), mask_boxes(masks)
    own = zip(boxes, found, masks, strict=False)
    if all(not mask.pixels.size or box_iou(box[None], extent[None]) > 0 for box, extent, mask in own):
        return tuple(masks[: len(objects)])
    pairs = pair_boxes(boxes, found)
    return tuple(masks[pairs[index]] if index in pairs else None for index in range(len(objects)))


def read_size(root: Element) -> tuple[int, int] | None:
    return to_size(*((root.findtext(f"size/{side}") or "").strip() for side in ("width", "height")))


def read_objects(root: Element) -> list[RawObject]:
    if root.tag != "annotation":
        raise ValueError(f"not a VOC file: its root is <{root.tag}>, not <annotation>")
    return [_object(element) for element in root.findall("object")]


def _object(element: Element) -> RawObject:
    name = (element.findtext("name") or "").strip()
    if not name:
        raise ValueError("an <object> has no <name>")
    bndbox = element.find("bndbox")
    if bndbox is None:
        raise ValueError(f"the <object> {name} has no <bndbox>")
    corners = [to_number(bndbox.findtext(corner), f"<{corner}>") for corner in CORNERS]
    extra: dict[str, Any] = {flag: int(to_flag(text)) for flag in FLAGS if (text := element.findtext(flag))}
    if pose := (element.findtext("pose") or "").strip():
        extra["pose"] = pose
    if 0 <= min(corners[:2]) < 1 and corners[0] <= corners[2] and corners[1] <= corners[3]:
        extra["voc_corners"] = corners  # 0 and 1 both mean the first pixel, so the box cannot say which it was
    score = element.findtext("score")
    crowd = to_flag(element.findtext("iscrowd"))
    return RawObject(name, _continuous(corners), None, crowd, to_number(score, "<score>") if score else None, extra)


def _continuous(corners: Sequence[float]) -> list[float]:
    """VOC counts pixels from 1 and includes both ends. Many tools write 0 for the first pixel as well."""
    box = list(corners)
    for axis in (0, 1):
        low = axis if box[axis] <= box[axis + 2] else axis + 2
        box[low] = max(box[low] - 1, 0) if box[low] >= 0 else box[low] - 1
    return box
