"""Which images a run trains on, and which it is scored on."""

from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from ml_collections import ConfigDict

from wsis_jax.core.cache import cache_dir
from wsis_jax.core.dataset import Dataset
from wsis_jax.core.errors import InputError
from wsis_jax.core.progress import log
from wsis_jax.formats.pascal import thesis_datasets
from wsis_jax.formats.read import list_splits, read_dataset
from wsis_jax.formats.splits import hold_aside, without_overlap
from wsis_jax.workflows.scenes import write_scenes


@dataclass(frozen=True)
class Selection:
    """The data options of `wsis train`."""

    data: Path | str | None = None
    images: Path | str | None = None
    train_split: str | None = None
    val_data: Path | str | None = None
    val_split: str | None = None
    limit: int | None = None

    def stored(self) -> dict[str, Any]:
        """As JSON values that mean the same from any working folder."""
        paths = {name: getattr(self, name) for name in ("data", "images", "val_data")}
        return asdict(self) | {name: str(Path(path).absolute()) for name, path in paths.items() if path}

    def read(self, config: ConfigDict) -> tuple[Dataset, Dataset]:
        """The training and the validation images, which share no photo."""
        train, val = self._read_both(config)
        if val is None:
            train, val = hold_aside(train, config.data.held_aside, config.seed)
            log.info("there is no validation split, so %d images are held aside", len(val))
        return without_overlap(train, val), _true_only(val)

    def read_val(self, config: ConfigDict) -> Dataset:
        """The validation images alone, so that scoring does not need the training images where it can be helped."""
        val = self._read_val(self.data)
        return self.read(config)[1] if val is None else _true_only(val)

    def _read_both(self, config: ConfigDict) -> tuple[Dataset, Dataset | None]:
        data, need_masks = self.data, config.data.method == "given"
        if data is None and config.data.default == "pascal":
            train, val = thesis_datasets(need_masks, self.limit)
            return train, self._read_val(None) or val
        if data is None and config.data.default == "scenes":
            data = write_scenes(cache_dir("datasets") / "scenes-1")
        if data is None:
            raise InputError("this config has no data of its own; give --data")
        split = self.train_split or _first_of(data, "train", "trainval")
        train = read_dataset(data, images=self.images, split=split, limit=self.limit, need_masks=need_masks)
        if split is None:
            train = replace(train, samples=tuple(sample for sample in train if sample.split != "test"))
        return train, self._read_val(data)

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
