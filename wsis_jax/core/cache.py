"""The cache folder, and the content keys that name what is in it."""

import hashlib
import json
import os
import shutil
from pathlib import Path
from typing import Any, Literal, get_args

import numpy as np
import platformdirs

from wsis_jax.core.files import files_below

Section = Literal["masks", "records", "features", "compiled", "datasets"]
SECTIONS: tuple[Section, ...] = get_args(Section)


def cache_dir(section: Section) -> Path:
    """One section of `WSIS_CACHE_DIR`, or of the user's cache folder. It may not exist yet."""
    root = os.environ.get("WSIS_CACHE_DIR") or platformdirs.user_cache_dir("wsis_jax", appauthor=False)
    # The prefix keeps `clear_cache` away from a folder of the user's own called "masks" or "datasets".
    return Path(root).expanduser().absolute() / f"wsis-{section}"


def cache_size(section: Section) -> int:
    return sum(path.lstat().st_size for path in files_below(cache_dir(section)))


def clear_cache(section: Section) -> None:
    if cache_dir(section).exists():
        shutil.rmtree(cache_dir(section))


def content_key(*parts: Any) -> str:
    """A digest of JSON values, NumPy arrays and bytes, nested at will."""
    return _digest(json.dumps(parts, sort_keys=True, default=_describe).encode())


def file_key(path: Path) -> str:
    """A digest of a file's bytes."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:32]


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:32]


def _describe(value: Any) -> Any:
    if isinstance(value, bytes):
        return _digest(value)
    if isinstance(value, np.ndarray | np.generic):
        return [str(value.dtype), value.shape, _digest(value.tobytes())]
    raise TypeError(f"a {type(value).__name__} cannot be part of a cache key")
