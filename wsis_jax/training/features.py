"""A frozen backbone's features on disk, keyed by image, weights and view, for every labeller and run to share."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import astuple, replace
from pathlib import Path

import jax
import numpy as np
from flax import nnx
from jaxtyping import Float16
from ml_collections import ConfigDict

from wsis_jax.core.cache import cache_dir, content_key
from wsis_jax.core.dataset import Sample
from wsis_jax.core.files import atomic_path
from wsis_jax.core.images import Rgb
from wsis_jax.core.progress import progress
from wsis_jax.core.threads import thread_map
from wsis_jax.core.views import View, read_views
from wsis_jax.models.backbones.table import Backbone
from wsis_jax.models.task import Network
from wsis_jax.runs.checkpoints import by_path

_Pending = tuple[Path, Rgb]


class FeatureStore:
    """One memory-mapped file for each view of each image."""

    def __init__(self, backbone: Backbone, config: ConfigDict) -> None:
        self._backbone, self._mirror = backbone, config.mirror_features
        graph, self._weights = nnx.split(backbone)
        self._run = jax.jit(lambda weights, images: nnx.merge(graph, weights)(images).astype(np.float16))
        weights = {name: np.asarray(value) for name, value in by_path(self._weights).items()}
        self._folder = cache_dir("features") / content_key(config.name, config.layers, weights)

    @classmethod
    def of(cls, network: Network, config: ConfigDict) -> "FeatureStore | None":
        return cls(network.backbone, config.backbone) if config.backbone.frozen else None

    def read(self, image_key: str, view: View) -> Float16[np.ndarray, "h w c"]:
        features = np.load(self._path(image_key, self._stored(view)), mmap_mode="r")
        return features if self._stored(view) == view else features[:, ::-1]

    def missing(self, image_key: str, views: Iterable[View]) -> list[View]:
        return [view for view in dict.fromkeys(map(self._stored, views)) if not self._path(image_key, view).exists()]

    def bytes_for(self, view: View) -> int:
        return 2 * self._backbone.channels * view.canvas[0] * view.canvas[1] // self._backbone.stride**2

    def fill(self, samples: Sequence[Sample], image_keys: Sequence[str], views: Sequence[Sequence[View]]) -> None:
        """Compute what is not there yet."""
        jobs = [
            (sample, key, self.missing(key, shown))
            for sample, key, shown in zip(samples, image_keys, views, strict=True)
        ]
        jobs = [job for job in jobs if job[2]]
        pictures = progress(thread_map(lambda job: self._cut(*job), jobs), "features", len(jobs))
        # One batch's arithmetic leaves cores idle between its matmuls, which a second batch fills.
        for _ in thread_map(self._compute, _batched(picture for group in pictures for picture in group), ahead=3):
            pass

    def _stored(self, view: View) -> View:
        """Padding lies on the right of every view, so only one that fills its canvas can be mirrored afterwards."""
        return replace(view, flip=False) if self._mirror and view.size[0] == view.canvas[0] else view

    def _cut(self, sample: Sample, image_key: str, views: Sequence[View]) -> list[_Pending]:
        return list(zip((self._path(image_key, view) for view in views), read_views(sample, views), strict=True))

    def _compute(self, batch: list[_Pending]) -> None:
        images = np.stack([image for _, image in batch])
        full = np.resize(images, (_batch_size(images[0]), *images.shape[1:]))
        for (path, _), features in zip(batch, np.asarray(self._run(self._weights, full)), strict=False):
            with atomic_path(path) as draft:
                np.save(draft, features)

    def _path(self, image_key: str, view: View) -> Path:
        return self._folder / f"{content_key(image_key, astuple(view))}.npy"


def _batched(pictures: Iterable[_Pending]) -> Iterator[list[_Pending]]:
    waiting: dict[tuple[int, ...], list[_Pending]] = defaultdict(list)
    for path, image in pictures:
        waiting[image.shape].append((path, image))
        if len(waiting[image.shape]) == _batch_size(image):
            yield waiting.pop(image.shape)
    yield from waiting.values()


def _batch_size(image: Rgb) -> int:
    """A CPU is fastest while the activations fit its cache; an accelerator needs far more work at once."""
    pixels = 2**18 if jax.default_backend() == "cpu" else 2**22
    return max(1, pixels // (image.shape[0] * image.shape[1]))
