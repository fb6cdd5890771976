"""Finding the image that an annotation names."""

import os
import posixpath
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

from wsis_jax.core.errors import InputError
from wsis_jax.core.images import IMAGE_SUFFIXES
from wsis_jax.formats.source import split_name
from wsis_jax.formats.text import files_under

_IMAGE_FOLDERS = ("images", "JPEGImages", "Images", "img", "imgs", "data")


def relative_name(name: str) -> str:
    """A name from an annotation that is safe to join to a folder: if it would leave the folder, its last part."""
    name = posixpath.normpath(name.strip().replace("\\", "/"))
    return posixpath.basename(name).strip(".") or "_" if name.startswith(("/", "..")) or ":/" in name else name


def stem(name: str) -> str:
    """A name without its image suffix. Other dots are part of the name."""
    return name.rpartition(".")[0] if name.lower().endswith(IMAGE_SUFFIXES) else name


def folders_near(folder: Path, *splits: str | None) -> list[Path]:
    """Where tools put the images of the annotations in `folder`, likeliest first."""
    named = [split for split in dict.fromkeys(splits) if split]
    above = Path(os.path.normpath(folder / ".."))
    homes = [folder, *(root / name for root in (folder, above) for name in _IMAGE_FOLDERS)]
    # A split's own folder comes first, because another split may use the same file names.
    return [home / split for home in (*homes, above) for split in named] + [*homes, above]


class ImageFinder:
    """Looks by path in each folder, then by unique base name under `images`. Each folder is listed once."""

    def __init__(self, folders: Iterable[Path], images: Path | None = None, split: str | None = None) -> None:
        if images is not None:
            folders = [*(path for path in images.iterdir() if split and _names(path, split)), images]
        listed = list(dict.fromkeys(folders))
        self._folders = [folder for folder in listed if folder.is_dir()] or listed[:1]
        self._images = images
        self._listings: dict[tuple[Path, str], dict[str, str]] = {}

    def find(self, *names: str) -> Path | None:
        """The first of some names that exists. Letter case and the suffix count only where they tell files apart."""
        for name in names:
            name = name.strip().replace("\\", "/")
            if path := self._by_path(name) or self._by_base_name(name):
                return path
        return None

    def locate(self, name: str) -> Path:
        """The image, or the place to name when it turns out to be missing."""
        return self.find(name) or self._folders[0] / relative_name(name)

    def _by_path(self, name: str) -> Path | None:
        parent, base = posixpath.split(name)
        if self._images is not None and posixpath.isabs(name):
            parent = parent.lstrip("/")
        # Paths from another machine go stale from the left, so ever shorter endings are tried.
        while True:
            for folder in self._folders:
                listing = self._listing(folder, parent)
                if found := listing.get(base) or listing.get(base.lower()) or listing.get(stem(base).lower()):
                    return folder.joinpath(parent, found) if parent else folder / found
            if not parent:
                return None
            parent = parent.partition("/")[2]

    def _listing(self, folder: Path, parent: str) -> dict[str, str]:
        if (folder, parent) not in self._listings:
            names = sorted(os.listdir(folder / parent)) if os.path.isdir(folder / parent) else []  # noqa: PTH208, PTH112
            images = [name for name in reversed(names) if name.lower().endswith(IMAGE_SUFFIXES)]
            loose = {key.lower(): name for name in images for key in (stem(name), name)}
            self._listings[folder, parent] = loose | {name: name for name in names if "." in name}
        return self._listings[folder, parent]

    def _by_base_name(self, name: str) -> Path | None:
        if self._images is None:
            return None
        paths = self._tree.get(stem(posixpath.basename(name)).lower(), [])
        paths = [path for path in paths if path.as_posix().endswith("/" + name)] or paths
        if len(paths) > 1:
            raise InputError(f"{self._images}: {name} could be {paths[0]} or {paths[1]}; name a narrower folder")
        return paths[0] if paths else None

    @cached_property
    def _tree(self) -> dict[str, list[Path]]:
        tree = defaultdict(list)
        for path in files_under(self._images or Path(), *IMAGE_SUFFIXES):
            tree[path.stem.lower()].append(path)
        return dict(tree)


def _names(folder: Path, split: str) -> bool:
    return split_name(folder.name) == split_name(split)
