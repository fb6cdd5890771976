"""The labellers by name. A labeller's module is imported only when it is chosen."""

import importlib
from dataclasses import dataclass
from pathlib import Path

from wsis_jax.core.errors import InputError
from wsis_jax.labeling.labeller import Labeller


@dataclass(frozen=True)
class Entry:
    module: str  # of this package
    factory: str
    summary: str
    learned: bool = False  # it takes weights and an input size


LABELLERS = {
    "sam": Entry(
        "sam",
        "SamLabeller",
        "SAM 2.1, which was pretrained on masks; the best masks on everyday objects",
        learned=True,
    ),
    "dino": Entry(
        "dino",
        "DinoLabeller",
        "learned from boxes alone; choose it for speed, for a strictly box-only result, or to adapt to your images",
        learned=True,
    ),
    "grabcut": Entry("classical", "GrabCutLabeller", "colour models and a graph cut; no network and no download"),
    "box": Entry("classical", "BoxLabeller", "the filled box, as a baseline"),
}
DEFAULT_LABELLER = "sam"


def make_labeller(name: str, *, weights: str | Path | None = None, size: int | None = None) -> Labeller:
    """A labeller of the table. `weights` and `size` replace a learned one's defaults."""
    if name not in LABELLERS:
        raise InputError(f"there is no method {name!r}; choose one of {', '.join(LABELLERS)}")
    entry = LABELLERS[name]
    if not entry.learned and (weights is not None or size is not None):
        raise InputError(f"the method {name} has no network, so it takes neither --weights nor --size")
    factory = getattr(importlib.import_module(f"wsis_jax.labeling.{entry.module}"), entry.factory)
    return factory(None if weights is None else str(weights), size) if entry.learned else factory()


def labeller_name(labeller: Labeller) -> str:
    """Its name in the table, or its class's if it is the user's own."""
    kind = type(labeller).__name__
    return next((name for name, entry in LABELLERS.items() if entry.factory == kind), kind)
