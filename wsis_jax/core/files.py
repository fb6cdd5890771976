"""Atomic writes, so that a killed command never leaves half a file under its final name."""

import contextlib
import hashlib
import os
import shutil
import uuid
from collections.abc import Iterator
from pathlib import Path


@contextlib.contextmanager
def atomic_path(path: Path, *, alone: bool = False) -> Iterator[Path]:
    """Yield a free name beside `path` to make a file or a folder at; it becomes `path` if the block succeeds.

    A file replaces an existing file. A folder never replaces one that holds anything. With `alone`, no other process
    is writing `path`, so any drafts of it are a killed one's, and are deleted.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    for stale in path.parent.glob(f"{_draft_prefix(path)}*") if alone else ():
        _delete(stale)
    draft = _draft_name(path)
    try:
        yield draft
        draft.replace(path)
    except OSError as error:
        if error.filename is None or Path(os.fsdecode(error.filename)) == draft:
            error.filename = str(path)
        raise
    finally:
        _delete(draft)


def _draft_name(path: Path) -> Path:
    return path.with_name(f"{_draft_prefix(path)}{uuid.uuid4().hex[:12]}{path.suffix}")


def _draft_prefix(path: Path) -> str:
    return f".partial-{hashlib.sha256(os.fsencode(path.name)).hexdigest()[:12]}-"


def _delete(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    path.unlink(missing_ok=True)


@contextlib.contextmanager
def replaced_folder(path: Path) -> Iterator[Path]:
    """As `atomic_path`, in place of any folder. That one is renamed before it is deleted, so no half of it shows."""
    old = _draft_name(path)
    with atomic_path(path, alone=True) as draft:
        yield draft
        if path.exists():
            path.rename(old)
    _delete(old)


def write_atomically(path: Path, content: str | bytes) -> None:
    with atomic_path(path) as draft:
        draft.write_bytes(content.encode() if isinstance(content, str) else content)


def files_below(folder: Path) -> Iterator[Path]:
    return (path for path in folder.rglob("*") if not path.is_dir())


def folder_key(folder: Path, ignored: str) -> str:
    """A digest of the names, sizes and times of a folder's files, which changes when anyone edits one."""
    top = os.path.join(folder, "")  # noqa: PTH118 - a Path for each of thousands of files would triple the time
    paths = sorted(f"{parent}{os.sep}{name}" for parent, _, names in os.walk(top) for name in names if name != ignored)
    files = [(path.removeprefix(top), (stat := os.lstat(path)).st_size, stat.st_mtime_ns) for path in paths]
    return hashlib.sha256(repr(files).encode()).hexdigest()
