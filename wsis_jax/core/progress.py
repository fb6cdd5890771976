"""What a long job tells the user. It all goes to stderr; stdout is for results."""

import logging
import sys
from collections.abc import Iterable
from typing import Any

from tqdm import tqdm

log = logging.getLogger("wsis_jax")


def progress(items: Iterable[Any] | None, what: str, total: int | None = None, **options: Any) -> tqdm:
    """A progress bar with the time left. It shows when `log` shows INFO, and rarely when stderr is a file."""
    interval = 0.2 if sys.stderr.isatty() else 30
    options = {"unit": "image", "delay": interval * 2 if interval < 1 else interval, "smoothing": 0.05, **options}
    quiet = not log.isEnabledFor(logging.INFO)
    return tqdm(items, what, total, mininterval=interval, maxinterval=60, disable=quiet, **options)


def duration(seconds: float) -> str:
    """A rough length of time, in the unit that a person would choose."""
    for unit, size in (("days", 86400), ("hours", 3600), ("minutes", 60)):
        if seconds >= 2 * size:
            return f"{seconds / size:.0f} {unit}"
    return f"{seconds:.0f} seconds"


def byte_size(count: float) -> str:
    return f"{count / 1e9:.1f} GB" if count >= 1e9 else f"{count / 1e6:.1f} MB"
