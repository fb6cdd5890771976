"""Telling a run folder from other paths, without the libraries that opening one loads."""

from pathlib import Path


def is_run(source: Path | str | None) -> bool:
    return bool(source) and Path(source or "", "run.json").is_file()
