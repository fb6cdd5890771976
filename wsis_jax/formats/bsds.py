"""BSDS500 (Arbeláez et al. 2011). Each annotator's boundaries are read as one object that fills the image."""

from functools import partial
from pathlib import Path

import numpy as np
import scipy.io

from wsis_jax.core.dataset import Sample, Segmentation
from wsis_jax.core.errors import InputError
from wsis_jax.core.masks import Mask
from wsis_jax.formats.locate import ImageFinder
from wsis_jax.formats.source import Part, RawImage, RawObject, Request, Source, by_split, named_categories, split_name
from wsis_jax.formats.text import files_under


def open_source(part: Part, request: Request) -> Source:
    files = files_under(part.path / "groundTruth", ".mat")
    folders = {file.parent.name for file in files}
    found = {name: ImageFinder([part.path / "images" / name], request.images) for name in folders}
    entries = [(split_name(file.parent.name), partial(_image, file, found[file.parent.name])) for file in files]
    return Source([entry for _, entry in entries], by_split(entries), named_categories(["boundary"]))


def read_regions(root: Path, sample: Sample) -> list[np.ndarray]:
    """Each annotator's map of region numbers."""
    return _read(root / "groundTruth" / sample.path.parent.name / f"{sample.path.stem}.mat", "Segmentation")


def _image(file: Path, finder: ImageFinder) -> RawImage:
    drawings, path = _read(file, "Boundaries"), finder.locate(f"{file.stem}.jpg")
    height, width = drawings[0].shape
    objects, split = [RawObject("boundary", (0, 0, width, height))] * len(drawings), split_name(file.parent.name)
    return RawImage(file, path.name, path, (width, height), objects, split, read_maps=partial(_read_maps, file))


def _read_maps(file: Path, *_: object) -> Segmentation:
    return Segmentation(tuple(Mask.tight(drawing > 0) for drawing in _read(file, "Boundaries")))


def _read(file: Path, field: str) -> list[np.ndarray]:
    try:
        return list(np.stack([drawing[field].item() for drawing in scipy.io.loadmat(str(file))["groundTruth"].flat]))
    except Exception as error:  # SciPy's parser fails in many ways on a damaged file
        raise InputError(f"{file}: not a BSDS500 file that can be read ({error})") from None
