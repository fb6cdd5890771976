"""The labellers by name. A labeller's module is imported only when it is chosen."""

import pkgutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from wsis_jax.core.errors import InputError
from wsis_jax.core.tables import look_up
from wsis_jax.runs.marker import is_run

if TYPE_CHECKING:  # it loads OpenCV, and `wsis label --help` reads this table
    from wsis_jax.labeling.labeller import Labeller


@dataclass(frozen=True)
class Entry:
    factory: Callable[..., "Labeller"]
    summary: str
    options: tuple[str, ...] = ()  # the keywords of `make_labeller` that the factory takes


def _imported(place: str, *arguments: str) -> Callable[..., "Labeller"]:
    return lambda **options: pkgutil.resolve_name(f"wsis_jax.labeling.{place}")(*arguments, **options)


_CLASSICAL = {
    "grabcut": "colour models and a graph cut; no network and no download",
    "kgrabcut": "GrabCut with kernel k-means in place of its mixtures",
    "densecut": "GrabCut with a DenseCRF in place of its cut",
    "box-crf": "a DenseCRF that starts from the box's middle",
    "kmeans-mid": "the colour clusters that occur in the box's middle",
    "kmeans-overlap": "the colour clusters that lie mostly in the box",
    "kmeans-overlap-adaptive": "the same, with a threshold that follows the box's size",
    "mbod": "minimum barrier saliency",
    "rbd": "robust background detection",
    "box": "the filled box",
    "box-inner": "the box's middle, with the rest of it ignored",
    "ellipse": "the ellipse in the box",
}
_WITH_WEIGHTS = {
    "grabcut-plus": ("grabcut_plus:GrabCutPlusLabeller", "GrabCut along learned boundaries"),
    "grabcut-plus-votes": ("grabcut_plus:GrabCutPlusVotesLabeller", "150 runs of it; split votes are ignored"),
    "mcg": ("mcg:McgLabeller", "the union of the MCG proposals inside the box"),
    "mcg-best": ("mcg:BestMcgLabeller", "the MCG proposal that fits the box best"),
    "grabcut-mcg": ("combined:GrabCutMcgLabeller", "where grabcut and mcg agree"),
    "mcg-grabcut-plus": ("combined:McgGrabCutPlusLabeller", "where mcg-best and grabcut-plus agree; the rest ignored"),
    "yolo-grid": ("yolo_grid:YoloGridLabeller", "the cells of a YOLO run's grid that have the box's class"),
}

_OF_A_RUN = {
    "segmenter": ("segmenter:SegmenterLabeller", "the mask head of a model that wsis train made"),
    "deeplab-box": ("boxwise:PatchLabeller", "a trained DeepLab-BOX"),
    "deepmask": ("boxwise:PatchLabeller", "a trained DeepMask"),
}
# A config file or a program may add its own.
LABELLERS = {
    "sam": Entry(
        _imported("sam:SamLabeller"),
        "SAM 2.1, which was pretrained on masks; the best masks on everyday objects",
        ("weights", "size"),
    ),
    "dino": Entry(
        _imported("dino:DinoLabeller"),
        "learned from boxes alone; choose it for speed, for a strictly box-only result, or to adapt to your images",
        ("weights", "size"),
    ),
    **{name: Entry(_imported("classical:classical_labeller", name), summary) for name, summary in _CLASSICAL.items()},
    **{name: Entry(_imported(place), summary, ("weights",)) for name, (place, summary) in _WITH_WEIGHTS.items()},
    **{name: Entry(_imported(place, name), summary, ("weights",)) for name, (place, summary) in _OF_A_RUN.items()},
    "vote": Entry(_imported("combined:VoteLabeller"), "an ensemble of other methods", ("weights", "voters", "agree")),
}
DEFAULT_LABELLER = "sam"
DEFAULT_VOTERS = ("grabcut-plus", "mcg", "box-crf")
SAM_WEIGHTS = "facebook/sam2.1-hiera-tiny"


def entry_of(name: str) -> Entry:
    return look_up(LABELLERS, name, "method")


def make_labeller(
    name: str | None = None,
    *,
    weights: str | Path | None = None,
    size: int | None = None,
    voters: Sequence[str] | None = None,
    agree: int | None = None,
    crf: bool = False,
) -> "Labeller":
    """A labeller of the table, with the options of `wsis label`. A run folder as `weights` implies its method."""
    name = name or (_method_of(weights) if weights and is_run(weights) else DEFAULT_LABELLER)
    options: dict[str, Any] = {"weights": weights and str(weights), "size": size, "voters": voters, "agree": agree}
    given = {option: value for option, value in options.items() if value}
    if unknown := sorted(given.keys() - entry_of(name).options):
        raise InputError(f"the method {name} takes no --{unknown[0]}")
    labeller = entry_of(name).factory(**given)
    return _imported("crf:WithCrf")(labeller=labeller) if crf else labeller


def _method_of(folder: str | Path) -> str:
    from wsis_jax.models.table import task_class  # JAX is slow to load
    from wsis_jax.runs.folder import Run

    task = task_class(Run.open(folder).config.task)
    if task.labeller is None:
        raise InputError(f"{folder}: this run is {task.use}")
    return task.labeller
