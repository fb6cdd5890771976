"""What the writers share."""

import shutil
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import count
from pathlib import Path, PurePosixPath
from typing import Any

from PIL import Image

from wsis_jax.core.dataset import Dataset, Sample
from wsis_jax.core.images import is_turned
from wsis_jax.core.masks import Mask
from wsis_jax.core.progress import progress
from wsis_jax.core.threads import thread_map
from wsis_jax.formats.locate import stem
from wsis_jax.formats.shapes import inside_image

Masks = tuple[Mask | None, ...]


def with_masks(dataset: Dataset) -> Iterator[tuple[Sample, Masks]]:
    """Each image with its objects' masks, which only one image at a time holds in memory."""
    return ((sample, _masks(sample)) for sample in progress(dataset, "writing", len(dataset)))


def write_each(samples: Sequence[Sample], write: Callable[[str, Sample, Masks], None]) -> list[str]:
    """Have each image's own files written, on all cores, under a stem that no other has. The result is the stems."""
    stems = unique_stems(samples)
    done = thread_map(lambda job: write(*job, _masks(job[1])), zip(stems, samples, strict=True))
    list(progress(done, "writing", len(samples)))
    return stems


def _masks(sample: Sample) -> Masks:
    return tuple(mask and inside_image(mask, sample.width, sample.height) for mask in sample.read_masks())


def object_extras(sample: Sample) -> Sequence[Mapping[str, Any]]:
    return sample.object_extra or ({},) * len(sample.instances)


def unique_stems(samples: Sequence[Sample]) -> list[str]:
    """Names for images that will share one folder. A name that is taken, in any letter case, gets a number."""
    stems = [stem(PurePosixPath(sample.file_name).name) for sample in samples]
    reserved, used = {name.casefold() for name in stems}, set[str]()
    for index, name in enumerate(stems):
        if name.casefold() in used:
            stems[index] = next(new for n in count(2) if (new := f"{name}_{n}").casefold() not in reserved)
        used.add(stems[index].casefold())
        reserved.add(stems[index].casefold())
    return stems


def copy_image(sample: Sample, folder: Path, name: str) -> Path:
    """Put an image in a folder. Tools disagree on EXIF rotation, so one that has any is saved as its masks see it."""
    folder.mkdir(parents=True, exist_ok=True)
    target = folder / (name + sample.path.suffix)
    if is_turned(sample.path):
        Image.fromarray(sample.read_image()).save(target, quality=95)
    else:
        shutil.copyfile(sample.path, target)
    return target
