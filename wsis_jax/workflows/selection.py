"""Which images a run trains on, and which it is scored on."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from ml_collections import ConfigDict

from wsis_jax.core.cache import cache_dir
from wsis_jax.core.dataset import Dataset
from wsis_jax.core.errors import InputError
from wsis_jax.core.progress import log
from wsis_jax.formats.join import join_datasets, read_class_map
from wsis_jax.formats.pascal import PAPERS_DATA
from wsis_jax.formats.read import list_splits, read_dataset
from wsis_jax.formats.splits import hold_aside, without_overlap
from wsis_jax.workflows.scenes import write_scenes

Data = Path | str | Sequence[Path | str | None] | None  # None, alone or first, is the preset's own


@dataclass(frozen=True)
class Selection:
    """The data options of `wsis train`."""

    data: Path | str | None = None
    images: Path | str | None = None
    train_split: str | None = None
    val_data: Path | str | None = None
    val_split: str | None = None
    limit: int | None = None
    class_map: Path | str | None = None
    more_data: Sequence[Path | str] = ()  # they only train

    @classmethod
    def of(cls, data: Data, *options: Any, **named: Any) -> "Selection":
        first, *more = [data] if data is None or isinstance(data, Path | str) else list(data) or [None]
        return replace(cls(first, *options, **named), more_data=tuple(filter(None, more)))

    def stored(self) -> dict[str, Any]:
        """As JSON values that mean the same from any working folder."""
        paths = {name: getattr(self, name) for name in ("data", "images", "val_data", "class_map")}
        more = {"more_data": [str(Path(path).absolute()) for path in self.more_data]}
        return asdict(self) | {name: str(Path(path).absolute()) for name, path in paths.items() if path} | more

    def read(self, config: ConfigDict) -> tuple[Dataset, Dataset]:
        """The training and the validation images, which share no photo."""
        train, val = self._read_both(config)
        if val is None:
            train, val = hold_aside(train, config.data.held_aside, config.seed)
            log.info("there is no validation split, so %d images are held aside", len(val))
        if self.class_map and not self.more_data:
            raise InputError("--class-map renames the classes of a second --data, and there is none")
        if self.more_data:
            others = [self._read_train(data, config) for data in self.more_data]
            train = join_datasets(train, others, read_class_map(Path(self.class_map)) if self.class_map else {})
        return without_overlap(train, val), _true_only(val)

    def read_val(self, config: ConfigDict) -> Dataset:
        """The validation images alone, so that scoring does not need the training images where it can be helped."""
        val = self._read_val(self.data)
        return self.read(config)[1] if val is None else _true_only(val)

    def _read_both(self, config: ConfigDict) -> tuple[Dataset, Dataset | None]:
        data = self.data
        if data is None and config.data.default in PAPERS_DATA:
            train, val = PAPERS_DATA[config.data.default](config.data.method == "given", self.limit)
            return train, self._read_val(None) or val
        if data is None and config.data.default == "scenes":
            data = write_scenes(cache_dir("datasets") / "scenes-1")
        if data is None:
            raise InputError("this config has no data of its own; give --data")
        return self._read_train(data, config, self.images, self.train_split), self._read_val(data)

    def _read_train(
        self, data: Path | str, config: ConfigDict, images: Path | str | None = None, split: str | None = None
    ) -> Dataset:
        split, need_masks = split or _first_of(data, "train", "trainval"), config.data.method == "given"
        train = read_dataset(data, images=images, split=split, limit=self.limit, need_masks=need_masks)
        return train if split else replace(train, samples=tuple(sample for sample in train if sample.split != "test"))

    def _read_val(self, data: Path | str | None) -> Dataset | None:
        source = self.val_data or data
        split = source and (self.val_split or _first_of(source, "val"))
        if not source or not (split or self.val_data):
            return None
        return read_dataset(source, images=self.images, split=split or None, limit=self.limit, need_masks=True)


def _first_of(data: Path | str, *wanted: str) -> str | None:
    present = list_splits(data)
    return next((name for name in wanted if name in present), None)


def _true_only(val: Dataset) -> Dataset:
    """Masks that a model made are no truth to score against."""
    if not val.made_by:
        return val
    log.info("the validation masks are model-labelled, so only boxes are scored")
    return val.without_masks()
