"""The ids that images, classes and objects go by in a COCO file."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from itertools import count
from typing import Any

from wsis_jax.core.dataset import Dataset
from wsis_jax.formats.export import object_extras


def id_key(id: Any) -> Hashable:
    """One form for 7, 7.0 and "7", which files mix."""
    return int(id) if isinstance(id, str) and id.isdecimal() and (id[0] != "0" or id == "0") else id


def image_ids(dataset: Dataset) -> list[int | str]:
    return _unique_ids([sample.id for sample in dataset])


def category_ids(dataset: Dataset) -> list[int | str]:
    return _unique_ids([category.id for category in dataset.categories])


def object_ids(dataset: Dataset) -> list[int | str]:
    return _unique_ids([extra.get("id") for sample in dataset for extra in object_extras(sample)])


def with_ids(dataset: Dataset) -> Dataset:
    """With the ids that export would give, so that any part of it is numbered as it is in the whole."""
    ids = iter(object_ids(dataset))
    samples = tuple(
        replace(sample, id=id, object_extra=tuple({**extra, "id": next(ids)} for extra in object_extras(sample)))
        for id, sample in zip(image_ids(dataset), dataset, strict=True)
    )
    return replace(dataset, samples=samples)


def _unique_ids(ids: Sequence[Any]) -> list[int | str]:
    """The source's ids, with free numbers from 1 for those that it lacks or repeats."""
    if set(map(type, ids)) == {int} and len(set(ids)) == len(ids):
        return list(ids)
    ids = [None if isinstance(id, list | dict) else id for id in ids]
    taken, seen = set(map(id_key, ids)), set()
    free = (number for number in count(1) if number not in taken)
    result = []
    for id in ids:
        result.append(next(free) if id is None or id_key(id) in seen else id)
        seen.add(id_key(id))
    return result
