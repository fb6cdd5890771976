"""Atomic writes, so that a killed command never leaves half a file under its final name."""

import contextlib
import hashlib
import os
import shutil
import uuid
from collections.abc import Iterator
from pathlib import Path


@contextlib.contextmanager
def atomic_path(path: Path) -> Iterator[Path]:
    """Yield a free name beside `path` to make a file or a folder at; it becomes `path` if the block succeeds.

    A file replaces an existing file. A folder never replaces one that holds anything.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".partial-{uuid.uuid4().hex[:12]}{path.suffix}")
    try:
        yield draft
        draft.replace(path)
    except OSError as error:
        if error.filename is None or Path(os.fsdecode(error.filename)) == draft:
            error.filename = str(path)
        raise
    finally:
        if draft.is_dir():
            shutil.rmtree(draft)
        draft.unlink(missing_ok=True)


def write_atomically(path: Path, content: str | bytes) -> None:
    with atomic_path(path) as draft:
        draft.write_bytes(content.encode() if isinstance(content, str) else content)


def files_below(folder: Path) -> Iterator[Path]:
    return (path for path in folder.rglob("*") if not path.is_dir())


def folder_key(folder: Path, ignored: str) -> str:
    """A digest of the names, sizes and times of a folder's files, which changes when anyone edits one."""
    files = sorted(
        (str(path.relative_to(folder)), path.lstat()) for path in files_below(folder) if path.name != ignored
    )
    return hashlib.sha256(repr([(name, stat.st_size, stat.st_mtime_ns) for name, stat in files]).encode()).hexdigest()
