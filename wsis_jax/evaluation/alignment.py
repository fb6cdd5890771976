"""Lining predictions up with the truth: which image is which, and which class."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from wsis_jax.core.dataset import Dataset, Sample, Segmentation, plain_name
from wsis_jax.core.errors import InputError
from wsis_jax.core.instances import Instances
from wsis_jax.formats.locate import stem

_DISJOINT_SPLITS = {"train", "val", "test"}


class ImagePair(NamedTuple):
    true: Sample
    found: Sample


@dataclass(frozen=True, eq=False)
class Alignment:
    """The images that both datasets have, in the truth's order, with one numbering of the classes."""

    pairs: tuple[ImagePair, ...]
    class_names: tuple[str, ...]  # the truth's, then those that only the predictions have
    missing: tuple[Sample, ...]  # true images without a partner
    extra_images: int  # predicted images without a partner
    unknown_classes: tuple[str, ...]  # predicted, but not named by the truth
    semantic: bool  # the predictions do not tell objects apart, so only their pixels can be scored


def align(truth: Dataset, predictions: Dataset) -> Alignment:
    partners = _match_images(truth, predictions)
    true_names = tuple(dict.fromkeys(truth.class_names))
    found_names = _true_spellings(predictions.class_names, true_names)
    used = {found_names[index] for found in partners if found for index in found.instances.class_id.tolist()}
    unknown = tuple(sorted(used - set(true_names)))
    if used and true_names and len(unknown) == len(used):
        raise InputError(
            f"{source_of(predictions)}: none of its classes ({_some(unknown)}) is named in the truth "
            f"({_some(true_names)})"
        )
    numbers = {name: number for number, name in enumerate(true_names + unknown)}
    true_ids, found_ids = (_changes([numbers.get(n, -1) for n in ns]) for ns in (truth.class_names, found_names))
    pairs = tuple(
        ImagePair(_renumber(true, true_ids), _renumber(found, found_ids))
        for true, found in zip(truth, partners, strict=True)
        if found
    )
    missing = tuple(true for true, found in zip(truth, partners, strict=True) if not found)
    return Alignment(pairs, tuple(numbers), missing, len(predictions) - len(pairs), unknown, predictions.is_semantic)


def source_of(predictions: Dataset) -> str:
    return str(predictions.source or "the predictions")


def single_objects(instances: Instances) -> Instances:
    """Without the crowd regions, which `wsis label` passes through and nobody predicted."""
    return instances[~instances.crowd] if instances.crowd.any() else instances


def _some(names: Sequence[str]) -> str:
    return ", ".join(names[:4]) + (", ..." if len(names) > 4 else "")


def _true_spellings(names: Sequence[str], true_names: Sequence[str]) -> list[str]:
    """Each name as the truth spells it, where only case, spacing or the Unicode form tells them apart."""
    counts = Counter(map(plain_name, true_names))
    spellings = {plain_name(name): name for name in true_names if counts[plain_name(name)] == 1}
    return [spellings.get(plain_name(name), name) for name in names]


def _changes(class_ids: list[int]) -> np.ndarray | None:
    return None if class_ids == list(range(len(class_ids))) else np.array(class_ids, int)


def _renumber(sample: Sample, class_ids: np.ndarray | None) -> Sample:
    if class_ids is None:
        return sample
    read = sample.read_segmentation

    def read_renumbered() -> Segmentation:
        assert read is not None and class_ids is not None
        segmentation = read()
        if segmentation.semantic is None:
            return segmentation
        return replace(segmentation, semantic=np.r_[0, class_ids + 1, -1].astype(np.int32)[segmentation.semantic])

    instances = replace(sample.instances, class_id=class_ids[sample.instances.class_id])
    return replace(sample, instances=instances, read_segmentation=read and read_renumbered)


def _match_images(truth: Dataset, predictions: Dataset) -> list[Sample | None]:
    """Each true image's partner. Files number their images as they like, so ids only choose between namesakes."""
    by_stem, by_name = defaultdict(list), defaultdict(list)
    for found in predictions:
        by_stem[_stem(found)].append(found)
        by_name[found.file_name].append(found)
    claims = defaultdict(list)
    for true in truth:
        namesakes = by_name.get(true.file_name) or by_stem.get(_stem(true), [])
        if chosen := _closest(true, [other for other in namesakes if not _in_other_split(true, other)], predictions):
            claims[chosen].append(true)
    partners = {_closest(found, claimants, truth): found for found, claimants in claims.items()}
    for partner, found in partners.items():
        _check_size(partner, found, predictions)
    return [partners.get(true) for true in truth]


def _stem(sample: Sample) -> str:
    return stem(unicodedata.normalize("NFC", sample.file_name).rpartition("/")[2])


def _in_other_split(first: Sample, second: Sample) -> bool:
    """Whether they only share a name, as train/1.jpg and val/1.jpg do."""
    splits = {first.split, second.split}
    return len(splits) == 2 and splits <= _DISJOINT_SPLITS and first.path.resolve() != second.path.resolve()


def _closest(sample: Sample, namesakes: Sequence[Sample], dataset: Dataset) -> Sample | None:
    if len(namesakes) < 2:
        return namesakes[0] if namesakes else None
    best, second = sorted(namesakes, key=lambda other: _likeness(sample, other), reverse=True)[:2]
    if _likeness(sample, best) == _likeness(sample, second):
        raise InputError(f"{source_of(dataset)}: {sample.file_name} could be {best.file_name} or {second.file_name}")
    return best


def _likeness(first: Sample, second: Sample) -> tuple[int, ...]:
    (name, *folders), (other_name, *other_folders) = (one.file_name.split("/")[::-1] for one in (first, second))
    agree = [ours == theirs for ours, theirs in zip(folders, other_folders, strict=False)]
    same_id = first.id is not None and first.id == second.id
    same_name = first.file_name == second.file_name
    return same_name, [*agree, False].index(False), name == other_name, first.split == second.split, same_id


def _check_size(true: Sample | None, found: Sample, predictions: Dataset) -> None:
    if true and (true.width, true.height) != (found.width, found.height):
        raise InputError(
            f"{source_of(predictions)}: {found.file_name} is {found.width} x {found.height} here, "
            f"but {true.width} x {true.height} in the truth"
        )
