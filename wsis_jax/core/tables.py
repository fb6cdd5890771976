"""Finding a labeller, a backbone or a Task by name, in this package or in one that extends it."""

from collections.abc import Mapping
from typing import TypeVar

from wsis_jax.core.errors import InputError

T = TypeVar("T")
GROUP = "wsis_jax"  # an entry point of this group names a module that adds to the tables when it is imported


def look_up(table: Mapping[str, T], name: str, kind: str) -> T:
    if name not in table:
        from importlib.metadata import entry_points

        for extension in entry_points(group=GROUP):
            extension.load()
    if name not in table:
        choices = ", ".join(table)
        raise InputError(f"there is no {kind} {name!r}; choose one of {choices}, or install the package that adds it")
    return table[name]
