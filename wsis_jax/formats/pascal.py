"""The papers' data: VOC 2012 and SBD, downloaded into the cache, with the splits that they used."""

import hashlib
import http.client
import shutil
import tarfile
import urllib.request
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

import filelock

from wsis_jax.core.cache import cache_dir
from wsis_jax.core.dataset import Dataset
from wsis_jax.core.errors import InputError
from wsis_jax.core.files import atomic_path
from wsis_jax.core.progress import log, progress
from wsis_jax.formats import sbd
from wsis_jax.formats.read import read_dataset


@dataclass(frozen=True)
class Archive:
    name: str
    url: str
    md5: str  # the digest that its users have published; it guards against damage
    inner: str  # the dataset's folder within it


VOC = Archive(
    "VOCtrainval_11-May-2012.tar",
    "https://thor.robots.ox.ac.uk/pascal/VOC/voc2012/VOCtrainval_11-May-2012.tar",
    "6cd6e144f989b92b3379bac3b3de84fd",
    "VOCdevkit/VOC2012",
)
SBD = Archive(
    "benchmark.tgz",
    "https://www2.eecs.berkeley.edu/Research/Projects/CS/vision/grouping/semantic_contours/benchmark.tgz",
    "82b4d87ceb2ed10f6038a1cba92111cb",
    "benchmark_RELEASE/dataset",
)


def thesis_datasets(need_masks: bool, limit: int | None = None) -> tuple[Dataset, Dataset]:
    """The 5,623 images of VOC 2012 Main/train that SBD has, with VOC's boxes, and the 1,449 of Segmentation/val."""
    return _in_sbd("Main/train", need_masks, limit), read_dataset(fetch(VOC), split="Segmentation/val", limit=limit)


def augmented_datasets(need_masks: bool, limit: int | None = None) -> tuple[Dataset, Dataset]:
    """The supplement's 10,582 images, which are SBD's and Segmentation/train less Segmentation/val; and that."""
    voc, boundaries = fetch(VOC), fetch(SBD)
    own, val = (read_dataset(voc, split=f"Segmentation/{name}") for name in ("train", "val"))
    taken = {Path(sample.file_name).stem for sample in (*own, *val)}
    rest = restrict(read_dataset(voc, split="Main/trainval"), set(_sbd_stems(boundaries)) - taken)
    samples = (*own, *(sbd.with_masks(sample, boundaries) if need_masks else sample for sample in rest))
    return replace(own, samples=samples[:limit]), replace(val, samples=val.samples[:limit])


PAPERS_DATA = {"pascal": thesis_datasets, "pascal-augmented": augmented_datasets}


def _sbd_stems(folder: Path) -> Iterable[str]:
    return (file.stem for file in (folder / "inst").iterdir())


def sbd_val(limit: int | None = None) -> Dataset:
    """The 5,732 images of VOC 2012 Main/val that SBD has, with SBD's masks."""
    return _in_sbd("Main/val", True, limit)


def _in_sbd(split: str, need_masks: bool, limit: int | None) -> Dataset:
    voc, boundaries = fetch(VOC), fetch(SBD)
    dataset = restrict(read_dataset(voc, split=split), _sbd_stems(boundaries))
    samples = (sbd.with_masks(sample, boundaries) if need_masks else sample for sample in dataset.samples[:limit])
    return replace(dataset, samples=tuple(samples))


def restrict(dataset: Dataset, stems: Iterable[str]) -> Dataset:
    wanted = set(stems)
    return replace(dataset, samples=tuple(sample for sample in dataset if Path(sample.file_name).stem in wanted))


def fetch(archive: Archive) -> Path:
    """The dataset's folder. An archive that is already in the cache is not downloaded."""
    file = cache_dir("datasets") / archive.name
    folder = file.with_suffix("")
    file.parent.mkdir(parents=True, exist_ok=True)
    with filelock.FileLock(file.parent / ".lock"):
        if not folder.exists():
            if file.exists():
                _verify(archive, file, file)
            else:
                _download(archive, file)
            log.info("unpacking %s", file)
            with atomic_path(folder, alone=True) as draft, tarfile.open(file) as packed:
                packed.extractall(draft, filter="data")
    return folder / archive.inner


def _download(archive: Archive, file: Path) -> None:
    log.info("downloading %s", archive.url)
    try:
        with urllib.request.urlopen(archive.url, timeout=60) as reply, atomic_path(file, alone=True) as draft:
            bar = progress(None, archive.name, reply.length, unit="B", unit_scale=True)
            with bar, draft.open("wb") as target:
                while block := reply.read(shutil.COPY_BUFSIZE):  # type: ignore[attr-defined]
                    bar.update(target.write(block))
            _verify(archive, draft, file)
    except (OSError, http.client.HTTPException) as error:
        raise _unavailable(archive, file, f"the download failed ({error})") from None


def _verify(archive: Archive, path: Path, file: Path) -> None:
    with path.open("rb") as stream:
        digest = hashlib.file_digest(stream, lambda: hashlib.md5(usedforsecurity=False)).hexdigest()
    if digest != archive.md5:
        raise _unavailable(archive, file, f"its MD5 is {digest}, not {archive.md5}")


def _unavailable(archive: Archive, file: Path, cause: str) -> InputError:
    return InputError(f"{archive.name}: {cause}. Fetch {archive.url} yourself and save it as {file}, or give --data")
