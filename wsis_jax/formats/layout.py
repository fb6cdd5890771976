"""Telling a dataset's format and parts from its files."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from wsis_jax.core.errors import InputError
from wsis_jax.formats.source import Part, split_name, usual_split
from wsis_jax.formats.text import files_in, folders_in

_GLIMPSE = 1 << 16
_MAX_DEPTH = 3  # as in VOCtrainval/VOCdevkit/VOC2012
_OTHER_COCO_TASKS = ("captions_", "person_keypoints_", "panoptic_", "stuff_", "image_info_")


def find_parts(path: Path) -> list[Part]:
    """The parts of the one dataset at `path`; none if it holds no annotations. Several datasets are refused."""
    if not path.exists():
        raise InputError(f"{path}: no such file or folder")
    if not path.is_dir():
        return _file_parts(path)
    choices = _choices(path, _MAX_DEPTH)
    if len(choices) > 1:
        listed = ", ".join(f"{parts[0].path} ({parts[0].format})" for parts in choices[:12])
        raise InputError(f"{path}: holds {len(choices)} sets of annotations; name one of {listed}")
    return choices[0] if choices else []


def _file_parts(path: Path) -> list[Part]:
    suffix = path.suffix.lower()
    if suffix == ".json":
        return [Part("labelme", path)] if _json_format(path) == "labelme" else [_coco_part(path)]
    if suffix == ".xml":
        return [Part(_xml_format(path) or "voc", path)]
    return [Part("yolo", path)] if suffix in (".yaml", ".yml", ".data", ".names") else []


def _choices(folder: Path, depth: int) -> list[list[Part]]:
    """Each dataset in a folder: those at its top, or else those of its subfolders."""
    here = list(_datasets_at(folder))
    # What `wsis label` wrote beside the annotations must not make the same command ambiguous the next time.
    original = [parts for parts in here if not _is_ours(parts[0])]
    if original or not depth:
        return original or here
    children = folders_in(folder)
    below = [(child, parts) for child in children for parts in _choices(child, depth - 1)]
    below = [(child, parts) for child, parts in below if not _is_ours(parts[0])] or ([] if here else below)
    return _joined_splits(below) or here


def _joined_splits(below: list[tuple[Path, list[Part]]]) -> list[list[Part]]:
    """Folders named train, valid and test that hold one format are one dataset."""
    names = [usual_split(child.name) for child, _ in below]
    if not all(names) or len(set(names)) < len(names) or len({parts[0].format for _, parts in below}) != 1:
        return [parts for _, parts in below]
    return [[replace(part, split=name) for name, (_, parts) in zip(names, below, strict=True) for part in parts]]


def _datasets_at(folder: Path) -> Iterator[list[Part]]:
    if (folder / "img").is_dir() and ((folder / "inst").is_dir() or (folder / "train_noval.txt").exists()):
        yield [Part("sbd", folder)]
    if (folder / "groundTruth").is_dir() and (folder / "images").is_dir():
        yield [Part("bsds", folder)]
    inner = [child for child in folders_in(folder) if child.name.lower() == "annotations"]
    for place in (folder, *inner):
        yield from _xml_datasets(place)
        yield from _json_datasets(place)
    yield from _yolo_datasets(folder)


def _xml_datasets(folder: Path) -> Iterator[list[Part]]:
    files = files_in(folder, ".xml")
    if any(_xml_format(file) == "voc" for file in files):
        yield [Part("voc", folder)]
    else:
        yield from _by_file_name([Part("cvat", file, _split_in_name(file)) for file in files if _xml_format(file)])


def _json_datasets(folder: Path) -> Iterator[list[Part]]:
    files = [file for file in files_in(folder, ".json") if not file.name.startswith(_OTHER_COCO_TASKS)]
    formats = [_json_format(file) for file in files]
    coco = [_coco_part(file) for file, format in zip(files, formats, strict=True) if format == "coco"]
    if "labelme" in formats:
        yield [Part("labelme", folder, others=frozenset(part.path for part in coco))]
    yield from ([part] for part in coco if _is_ours(part))
    yield from _by_file_name([part for part in coco if not _is_ours(part)])


def _by_file_name(parts: list[Part]) -> list[list[Part]]:
    """Files that each name a different split are one dataset."""
    splits = {part.split for part in parts}
    return [parts] if parts and None not in splits and len(splits) == len(parts) else [[part] for part in parts]


def _yolo_datasets(folder: Path) -> Iterator[list[Part]]:
    configs = [file for file in files_in(folder, ".yaml", ".yml") if re.search(rb"\b(names|nc)\W?\s*:", _glimpse(file))]
    if configs:
        yield from ([Part("yolo", config)] for config in configs)
    elif files_in(folder, ".data") and files_in(folder, ".names"):
        yield [Part("yolo", files_in(folder, ".data")[0])]
    elif _holds_yolo_labels(folder):
        yield [Part("yolo", folder)]


def _holds_yolo_labels(folder: Path) -> bool:
    homes = [folder, folder / "labels", folder / "obj_train_data", *(folder / "labels").glob("*/")]
    rows = re.compile(rb"^\W*\d[\d.]*(?:[ \t]+[-+.,\deE]+){4,}\s*$", re.MULTILINE)
    return any(rows.search(_glimpse(file)) for home in homes for file in files_in(home, ".txt")[:1000])


def _coco_part(file: Path) -> Part:
    return Part("coco", file, None if _is_ours(Part("coco", file)) else _split_in_name(file))


def _split_in_name(file: Path) -> str | None:
    if file.stem.startswith("instances_"):
        return split_name(file.stem.removeprefix("instances_"))
    words = (*re.split(r"[_. -]", file.stem), file.absolute().parent.name)
    return next(filter(None, map(usual_split, words)), None)


def _is_ours(part: Part) -> bool:
    return part.format == "coco" and b'"image_folders"' in _glimpse(part.path)


def _json_format(file: Path) -> str | None:
    text = _glimpse(file)
    if b'"shapes"' in text or b'"imagePath"' in text:
        return "labelme"
    is_list = text.lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n").startswith(b"[")
    return (
        "coco" if not is_list and re.search(rb'"(?:images|annotations|categories)"\s*:\s*\[|"image_id"', text) else None
    )


def _xml_format(file: Path) -> str | None:
    root = re.search(rb"<annotation(s?)[\s>/]", _glimpse(file))
    return None if root is None else "cvat" if root[1] else "voc"


def _glimpse(file: Path) -> bytes:
    """The two ends of a file. Without its zero bytes, UTF-16 markup reads as ASCII."""
    with file.open("rb") as stream:
        head = stream.read(_GLIMPSE)
        stream.seek(max(stream.tell(), stream.seek(0, 2) - _GLIMPSE))
        return (head + stream.read()).replace(b"\0", b"")
