"""Finished masks on disk, one file an image, so that a killed job continues and memory stays flat."""

import zipfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from jaxtyping import Float

from wsis_jax.core.cache import cache_dir, content_key, file_key
from wsis_jax.core.dataset import Sample
from wsis_jax.core.files import atomic_path
from wsis_jax.core.masks import Mask
from wsis_jax.labeling.finish import REVISION
from wsis_jax.labeling.labeller import Prompts


@dataclass(frozen=True)
class StoredMasks:
    """The masks of one image's usable boxes, which may not have been made yet."""

    path: Path

    @classmethod
    def of(cls, sample: Sample, prompts: Prompts, labeller_key: str) -> "StoredMasks":
        # The size is there because it decides whether a photo is turned upright.
        key = content_key(file_key(sample.path), sample.width, sample.height, vars(prompts), labeller_key, REVISION)
        return cls(cache_dir("masks") / key[:2] / f"{key}.npz")

    def exists(self) -> bool:
        """A file that a power cut left short has no zip directory at its end, and is made again."""
        return zipfile.is_zipfile(self.path)

    def write(self, masks: Sequence[Mask], quality: Sequence[float]) -> None:
        corners = np.array([(mask.x0, mask.y0) for mask in masks])
        with atomic_path(self.path) as draft:
            np.savez_compressed(draft, *(mask.pixels for mask in masks), corners=corners, quality=quality)

    def quality(self) -> Float[np.ndarray, " n"]:
        with np.load(self.path) as arrays:
            return arrays["quality"]

    def masks(self) -> list[Mask]:
        with np.load(self.path) as arrays:
            return [Mask(arrays[f"arr_{i}"], x0, y0) for i, (x0, y0) in enumerate(arrays["corners"].tolist())]
