"""The run folder: what a training was given, as JSON. Opening one executes nothing from it."""

import contextlib
import copy
import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import filelock
from ml_collections import ConfigDict

from wsis_jax.configs.load import flatten
from wsis_jax.core.dataset import Category
from wsis_jax.core.errors import InputError
from wsis_jax.core.files import write_atomically

FORMAT_VERSION = 1
_CONTENTS = ("run.json", "config.json", "metrics.json", "backbone", "checkpoints", "overlays", "tensorboard")

# The fields that may change when a run resumes, by the start of their names. The weights are compared by content.
_FREE = (
    *(
        f"train.{name}"
        for name in ("steps", "epochs", "min_steps", "pass_size", "pipeline", "log_", "checkpoint_", "keep_")
    ),
    *("precision", "cpu_preset", "test.", "backbone.weights", "data.default", "data.weights"),
)


@dataclass(frozen=True)
class Run:
    folder: Path
    config: ConfigDict
    categories: tuple[Category, ...]
    keys: dict[str, str]  # digests of what it learns from, by the name that messages give each
    data: dict[str, Any] = field(default_factory=dict)  # where its data was, so that it can be scored again
    masks: dict[str, Any] = field(default_factory=dict)  # where its masks came from

    @classmethod
    def open(cls, folder: Path | str) -> "Run":
        path = Path(folder) / "run.json"
        if not path.is_file():
            raise InputError(f"{folder}: this is no run folder, as it has no run.json")
        try:
            stored = json.loads(path.read_bytes())
            if stored["format_version"] > FORMAT_VERSION:
                raise InputError(f"its format, {stored['format_version']}, needs a later release")
            config = ConfigDict(_with_tuples(json.loads(path.with_name("config.json").read_bytes()))).lock()
            categories = tuple(Category(**category) for category in stored["categories"])
            if not isinstance(config["task"], str):
                raise ValueError("its config names no task")
            return cls(Path(folder), config, categories, stored["keys"], stored["data"], stored["masks"])
        except (ValueError, KeyError, TypeError) as error:
            raise InputError(f"{folder}: the run cannot be opened ({error})") from None

    @property
    def class_names(self) -> tuple[str, ...]:
        return tuple(category.name for category in self.categories)

    @property
    def backbone_folder(self) -> Path:
        """Its own copy of the pretrained weights, so that it opens offline and outlives their source."""
        return self.folder / "backbone"

    def self_contained_config(self) -> ConfigDict:
        """The config, with the run's own copy of the pretrained weights."""
        config = copy.deepcopy(self.config)
        config.backbone.weights = config.backbone.weights and str(self.backbone_folder)
        return config

    def files(self) -> list[Path]:
        return [self.folder / name for name in (*_CONTENTS, "rounds")]

    def save(self) -> None:
        categories = [asdict(category) for category in self.categories]
        stored = {"format_version": FORMAT_VERSION, "categories": categories, "keys": self.keys}
        write_json(self.folder / "run.json", {**stored, "data": self.data, "masks": self.masks})
        write_json(self.folder / "config.json", self.config.to_dict())

    def check_continues(self, earlier: "Run") -> None:
        """Refuse to go on from weights that were trained on something else."""
        found = [f"its {name} differ" for name in earlier.keys if self.keys.get(name) != earlier.keys[name]]
        now, before = (flatten(_with_tuples(run.config.to_dict())) for run in (self, earlier))
        found += [
            f"{name} was {before.get(name)!r} and is now {now.get(name)!r}"
            for name in sorted(now.keys() | before.keys())
            if now.get(name) != before.get(name) and not name.startswith(_FREE)
        ]
        if found:
            listed = "; ".join(found[:4]) + (f"; and {len(found) - 4} more" if len(found) > 4 else "")
            raise InputError(f"{self.folder}: it holds another training ({listed}). Give a new --workdir")


@contextlib.contextmanager
def claim_folder(folder: Path) -> Iterator[None]:
    """Hold a folder for one training. It is refused if another has it, or if it holds a stranger's files."""
    taken = [name for name in _CONTENTS if (folder / name).exists()]
    if taken and not ("run.json" in taken and b'"format_version"' in (folder / "run.json").read_bytes()):
        raise InputError(
            f"{folder}: it is no run folder, and training would replace its {taken[0]}. Give a new --workdir"
        )
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = filelock.FileLock(folder / ".lock", blocking=False).acquire()
    except filelock.Timeout:
        raise InputError(f"{folder}: another process is training in it") from None
    with lock:
        yield


def write_json(path: Path, value: Any) -> None:
    write_atomically(path, json.dumps(value, indent=2, ensure_ascii=False) + "\n")


def _with_tuples(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _with_tuples(item) for name, item in value.items()}
    return tuple(_with_tuples(item) for item in value) if isinstance(value, list | tuple) else value
