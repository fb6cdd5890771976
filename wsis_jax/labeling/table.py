"""The labellers by name. A labeller's module is imported only when it is chosen."""

import pkgutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from wsis_jax.core.errors import InputError

if TYPE_CHECKING:  # it loads OpenCV, and `wsis label --help` reads this table
    from wsis_jax.labeling.labeller import Labeller


@dataclass(frozen=True)
class Entry:
    factory: str | Callable[..., "Labeller"]  # a class, or where to import it from
    summary: str
    learned: bool = False  # it takes weights and an input size


# A config file or a program may add its own.
LABELLERS = {
    "sam": Entry(
        "wsis_jax.labeling.sam:SamLabeller",
        "SAM 2.1, which was pretrained on masks; the best masks on everyday objects",
        learned=True,
    ),
    "dino": Entry(
        "wsis_jax.labeling.dino:DinoLabeller",
        "learned from boxes alone; choose it for speed, for a strictly box-only result, or to adapt to your images",
        learned=True,
    ),
    "grabcut": Entry(
        "wsis_jax.labeling.classical:GrabCutLabeller", "colour models and a graph cut; no network and no download"
    ),
    "box": Entry("wsis_jax.labeling.classical:BoxLabeller", "the filled box, as a baseline"),
}
DEFAULT_LABELLER = "sam"
SAM_WEIGHTS = "facebook/sam2.1-hiera-tiny"


def make_labeller(name: str | None = None, *, weights: str | Path | None = None, size: int | None = None) -> "Labeller":
    """A labeller of the table. `weights` and `size` replace a learned one's defaults; a run folder implies dino."""
    name = name or ("dino" if weights is not None and (Path(weights) / "run.json").exists() else DEFAULT_LABELLER)
    if name not in LABELLERS:
        raise InputError(f"there is no method {name!r}; choose one of {', '.join(LABELLERS)}")
    entry = LABELLERS[name]
    if not entry.learned and (weights is not None or size is not None):
        raise InputError(f"the method {name} has no network, so it takes neither --weights nor --size")
    factory = pkgutil.resolve_name(entry.factory) if isinstance(entry.factory, str) else entry.factory
    return factory(None if weights is None else str(weights), size) if entry.learned else factory()
