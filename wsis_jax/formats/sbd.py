"""The Semantic Boundaries Dataset (Hariharan et al. 2011): MATLAB files of instance and class maps, and no boxes."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import scipy.io

from wsis_jax.core.dataset import Sample, Segmentation
from wsis_jax.core.errors import InputError
from wsis_jax.core.masks import Mask
from wsis_jax.core.progress import log
from wsis_jax.formats.labelmaps import mask_boxes, pair_boxes, split_masks
from wsis_jax.formats.locate import ImageFinder
from wsis_jax.formats.source import Part, RawImage, RawObject, Request, Source, named_categories, split_name
from wsis_jax.formats.text import blaming, files_in
from wsis_jax.formats.voc import PASCAL_CLASSES, read_ids


def open_source(part: Part, request: Request) -> Source:
    finder = ImageFinder([part.path / "img"], request.images)
    lists = {split_name(file.stem): read_ids(file) for file in files_in(part.path, ".txt")}
    split_of = {name: split for split in ("train", "val") for name in lists.get(split, ())}
    image = partial(_image, part.path, finder)
    entries = [partial(image, file.stem, split_of.get(file.stem)) for file in files_in(part.path / "inst", ".mat")]
    splits = {split: [partial(image, name, split) for name in names] for split, names in lists.items()}
    log.info("SBD has no boxes, so they are taken from its masks; they are tighter than VOC's")
    return Source(entries, splits, named_categories(PASCAL_CLASSES), info={"boxes": "derived from masks"})


def with_masks(sample: Sample, root: Path) -> Sample:
    """A VOC image whose boxes each take the SBD mask of their class that fits best."""

    def read() -> Segmentation:
        masks, classes, _ = _read_objects(root, Path(sample.file_name).stem)
        pairs = pair_boxes(sample.instances.xyxy, mask_boxes(masks), sample.instances.class_id[:, None] == classes)
        return Segmentation(tuple(masks[pairs[i]] if i in pairs else None for i in range(len(sample.instances))))

    return replace(sample, read_segmentation=read)


def _image(root: Path, finder: ImageFinder, name: str, split: str | None) -> RawImage:
    masks, classes, (height, width) = _read_objects(root, name)
    objects = [RawObject(PASCAL_CLASSES[c], mask.window) for mask, c in zip(masks, classes, strict=True)]
    path = finder.locate(f"{name}.jpg")
    maps = partial(_read_maps, root, name)
    return RawImage(root / "inst" / f"{name}.mat", path.name, path, (width, height), objects, split, read_maps=maps)


def _read_maps(root: Path, name: str, *_: object) -> Segmentation:
    has_classes = (root / "cls" / f"{name}.mat").is_file()
    semantic = _load(root, "cls", name).Segmentation.astype(np.int32) if has_classes else None
    return Segmentation(tuple(_read_objects(root, name)[0]), semantic=semantic)


def _read_objects(root: Path, name: str) -> tuple[list[Mask], np.ndarray, tuple[int, int]]:
    record = _load(root, "inst", name)
    with blaming(root / "inst" / f"{name}.mat"):
        classes = np.atleast_1d(record.Categories).astype(int) - 1
        masks = split_masks(record.Segmentation.astype(np.int16, "C"), len(classes))
        if len(masks) != len(classes) or ((classes < 0) | (classes >= len(PASCAL_CLASSES))).any():
            raise ValueError("its Categories do not give each instance one of PASCAL's classes")
    present = [index for index, mask in enumerate(masks) if mask.pixels.size]
    return [masks[index] for index in present], classes[present], record.Segmentation.shape


def _load(root: Path, kind: str, name: str) -> Any:
    file = root / kind / f"{name}.mat"
    try:
        return scipy.io.loadmat(str(file), squeeze_me=True, struct_as_record=False)[f"GT{kind}"]
    except Exception as error:  # SciPy's parser fails in many ways on a damaged file
        raise InputError(f"{file}: not an SBD file that can be read ({error})") from None
