"""Finished masks on disk, one file an image, so that a killed job continues and memory stays flat."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from jaxtyping import Float

from wsis_jax.core.cache import cache_dir, content_key
from wsis_jax.core.dataset import Sample
from wsis_jax.core.files import write_atomically
from wsis_jax.core.masks import Mask
from wsis_jax.core.packed import pack_masks, unpack_masks
from wsis_jax.labeling.finish import REVISION
from wsis_jax.labeling.labeller import Prompts


@dataclass(frozen=True)
class StoredMasks:
    """The masks of one image's usable boxes, which may not have been made yet."""

    path: Path
    sample: Sample = field(compare=False)

    @classmethod
    def of(cls, sample: Sample, prompts: Prompts, labeller_key: str) -> "StoredMasks":
        key = content_key(sample.image_key(), vars(prompts), labeller_key, REVISION)
        return cls(cache_dir("masks") / key[:2] / f"{key}.json", sample)

    def exists(self) -> bool:
        """A file that a power cut left short is made again."""
        return self.path.is_file() and self.path.read_bytes().endswith(b"]}\n")

    def write(self, masks: Sequence[Mask], quality: Sequence[float]) -> None:
        write_atomically(self.path, json.dumps({"masks": pack_masks(self.sample, masks), "quality": quality}) + "\n")

    def quality(self) -> Float[np.ndarray, " n"]:
        return np.array(json.loads(self.path.read_bytes())["quality"])

    def masks(self) -> tuple[Mask | None, ...]:
        return unpack_masks(self.sample, json.loads(self.path.read_bytes())["masks"]).masks
