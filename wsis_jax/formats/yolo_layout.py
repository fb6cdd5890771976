"""Where a YOLO dataset keeps its class names and its splits."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

import yaml

from wsis_jax.core.errors import InputError
from wsis_jax.formats.source import split_name, usual_split
from wsis_jax.formats.text import blaming, files_in, folders_in, read_lines, read_text

_SPLITS = ("train", "val", "valid", "validation", "test")
_NAME_FILES = ("classes.txt", "_darknet.labels", "labels.txt")
NOT_LABELS = (*_NAME_FILES, *(f"{split}.txt" for split in _SPLITS), "readme.txt", "license.txt", "notes.txt")

Splits = Mapping[str | None, Sequence[Path]]  # folders of images, or lists of them


@dataclass(frozen=True)
class Layout:
    root: Path
    names: Sequence[str]  # none if the classes have only numbers
    splits: Splits
    has_keypoints: bool = False


def read_layout(path: Path) -> Layout:
    if path.suffix.lower() in (".yaml", ".yml") and path.is_file():
        return _ultralytics(path)
    if path.suffix.lower() == ".data" and path.is_file():
        return _darknet(path)
    root = path if path.is_dir() else path.parent
    return Layout(root, _names_near(root) if path.is_dir() else read_lines(path), _by_folder(root))


def swap_folder(path: Path, old: str, new: str) -> Path:
    """Ultralytics' rule between images and labels: the last folder of one name takes the other."""
    parts = list(path.parts)
    if old in parts:
        parts[len(parts) - 1 - parts[::-1].index(old)] = new
    return Path(*parts)


def _ultralytics(file: Path) -> Layout:
    try:
        # Every value stays text, or a class called "no" would become False.
        config = yaml.load(read_text(file), yaml.BaseLoader)
    except yaml.YAMLError as error:
        raise InputError(f"{file}: not valid YAML ({' '.join(str(error).split())})") from None
    with blaming(file):
        stated = [_find(config["path"], [file.parent, file.parent.parent])] if config.get("path") else []
        roots = [*filter(None, stated), file.parent]
        listed = {key: [value] if isinstance(value, str) else value for key, value in config.items() if key in _SPLITS}
        splits = _splits(file, listed, roots) or _by_folder(roots[0])
        return Layout(roots[0], _names(config, file), splits, "kpt_shape" in config)


def _names(config: Mapping[str, Any], file: Path) -> list[str]:
    names = config.get("names") or [str(number) for number in range(int(config["nc"]))]
    if isinstance(names, str):
        return read_lines(_find(names, [file.parent]) or file.parent / names)
    if isinstance(names, dict):
        numbered = {int(number): name for number, name in names.items()}
        names = [numbered.get(number, str(number)) for number in range(max(numbered) + 1)]
    if not all(isinstance(name, str) for name in names):
        raise ValueError("a class's name is not plain text; put it in quotes")
    return [name if name.strip() else str(number) for number, name in enumerate(names)]


def _darknet(file: Path) -> Layout:
    fields = {key.strip(): value.strip() for key, _, value in (line.partition("=") for line in read_lines(file))}
    names = _find(fields.get("names", "obj.names"), [file.parent])
    lists = {key: [value] for key, value in fields.items() if key in _SPLITS and _find(value, [file.parent])}
    splits = _splits(file, lists, [file.parent]) or _by_folder(file.parent)
    return Layout(file.parent, read_lines(names) if names else _names_near(file.parent), splits)


def _splits(file: Path, listed: Mapping[str, Sequence[str]], roots: Sequence[Path]) -> Splits:
    splits: dict[str | None, Sequence[Path]] = {}
    for key, entries in listed.items():
        entries = [entry for entry in entries if entry not in ("", "null", "~")]
        places = [place for entry in entries if (place := _find(entry, roots))]
        # Roboflow names a val and a test folder even where it exports none.
        if len(places) < len(entries) and (key == "train" or places):
            lost = next(entry for entry in entries if not _find(entry, roots))
            raise InputError(f"{file}: its {key} is {lost}, which is not in {roots[0]}")
        # Trainers insist on both train and val, so a dataset with one split names it twice.
        twin = next((split for split, others in splits.items() if others == places), None)
        if places and (twin is None or usual_split(places[0].name) == split_name(key)):
            splits = {split: others for split, others in splits.items() if others != places}
            splits[split_name(key)] = places
    return splits


def _find(stated: str, roots: Iterable[Path]) -> Path | None:
    """A path that may be stale from the left. A folder of images may be absent where its labels are not."""
    parts = PurePosixPath(stated.strip().replace("\\", "/")).parts or (".",)
    endings = [Path(*parts[start:]) for start in range(len(parts))]
    # Roboflow writes ../train/images for a folder beside its YAML, so what is inside a root comes first.
    endings.sort(key=lambda ending: ending.parts[:1] == ("..",) or ending.is_absolute())
    guesses = [root / ending for ending in endings for root in roots]
    if Path(stated).is_absolute() and len(parts) > 1:
        guesses.insert(0, Path(stated))
    return next((path for path in guesses if path.exists() or swap_folder(path, "images", "labels").exists()), None)


def _names_near(root: Path) -> list[str]:
    for folder in (root, root / "labels", root.absolute().parent):
        for file in (*files_in(folder, ".names"), *(folder / name for name in _NAME_FILES)):
            if file.is_file():
                return read_lines(file)
    return []


def _by_folder(root: Path) -> Splits:
    if (root / "obj_train_data").is_dir():
        return {None: [root / "obj_train_data"]}
    if root.name == "labels":
        return _by_folder(root.parent)
    if not (root / "labels").is_dir():
        parts = [child for child in folders_in(root) if usual_split(child.name) and (child / "labels").is_dir()]
        return {usual_split(part.name): [part / "images"] for part in parts} or {None: [root]}
    children = [child.name for child in folders_in(root / "labels")]
    if children and all(map(usual_split, children)):
        return {usual_split(name): [root / "images" / name] for name in children}
    return {None: [root / "images"]}
