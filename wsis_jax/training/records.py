"""The labels of a training set as a TFDS dataset in the cache, keyed by their content.

A record holds no pixels, only its image's key. So relabelling rewrites megabytes, and images are decoded by the
same reader, with the same EXIF rule, as everywhere else.
"""

import contextlib
import io
import os
import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import filelock
import numpy as np

from wsis_jax.core.cache import cache_dir, content_key
from wsis_jax.core.dataset import Dataset, Sample, Segmentation
from wsis_jax.core.instances import Instances
from wsis_jax.core.masks import Mask
from wsis_jax.core.threads import thread_map


@contextlib.contextmanager
def _silenced() -> Iterator[None]:
    """TensorFlow's C++ side writes to the descriptor of stderr as it loads, and TFDS prints to stdout."""
    sys.stderr.flush()
    saved = os.dup(2)
    try:
        with Path(os.devnull).open("w") as nowhere, contextlib.redirect_stdout(io.StringIO()):
            os.dup2(nowhere.fileno(), 2)
            yield
    finally:
        os.dup2(saved, 2)
        os.close(saved)


with _silenced():
    import tensorflow as tf
    import tensorflow_datasets as tfds

    with contextlib.suppress(RuntimeError):  # the user's program has started TensorFlow, and made its own choice
        tf.config.set_visible_devices([], "GPU")

Record = Mapping[str, Any]
_NO_MASK = (0, 0, -1, -1)
SCHEMA = tfds.features.FeaturesDict(
    {
        "index": np.int64,  # TFDS stores examples in the order of a hash
        "image_key": np.str_,
        "xyxy": tfds.features.Tensor(shape=(None, 4), dtype=np.float64, encoding="bytes"),
        "class_id": tfds.features.Tensor(shape=(None,), dtype=np.int64),
        "crowd": tfds.features.Tensor(shape=(None,), dtype=np.bool_),
        "mask_xywh": tfds.features.Tensor(shape=(None, 4), dtype=np.int64),  # each crop's place; -1 wide if none
        "mask_pixels": tfds.features.Tensor(shape=(None,), dtype=np.uint8, encoding="zlib"),  # the crops, end to end
    }
)


class WsisRecords(tfds.core.GeneratorBasedBuilder):
    """Boxes, classes and cropped masks with their ignore regions."""

    VERSION = tfds.core.Version("1.0.0")

    def __init__(self, dataset: Dataset, image_keys: Sequence[str]) -> None:
        self._dataset, self._image_keys = dataset, image_keys
        self.folder = cache_dir("records") / content_key([content_key(record) for record in self._records()])
        super().__init__(data_dir=self.folder, file_format="tfrecord")

    def _info(self) -> tfds.core.DatasetInfo:
        return tfds.core.DatasetInfo(builder=self, features=SCHEMA)

    def _split_generators(self, dl_manager: Any) -> dict[str, Iterator[tuple[int, Record]]]:
        return {"train": self._generate_examples()}

    def _generate_examples(self) -> Iterator[tuple[int, Record]]:
        return enumerate(self._records())

    def _records(self) -> Iterator[Record]:
        return thread_map(
            lambda i: to_record(i, self._dataset.samples[i], self._image_keys[i]), range(len(self._dataset))
        )


def write_records(dataset: Dataset, image_keys: Sequence[str]) -> list[Path]:
    """The TFRecord files of a labelled dataset, written unless the cache has them. TFDS renames them in when whole."""
    tfds.disable_progress_bar()
    tfds.core.utils.gcs_utils._is_gcs_disabled = True  # or it would ask Google's storage for a dataset of this name
    with _silenced():
        builder = WsisRecords(dataset, image_keys)
        builder.folder.mkdir(parents=True, exist_ok=True)
        with filelock.FileLock(builder.folder / ".lock"):
            builder.download_and_prepare(download_config=tfds.download.DownloadConfig(try_download_gcs=False))
    return sorted(Path(builder.data_dir).glob("*.tfrecord-*"))


def to_record(index: int, sample: Sample, image_key: str) -> Record:
    instances = sample.read_instances()
    masks = instances.masks or ()
    places = [(mask.x0, mask.y0, *mask.pixels.shape[::-1]) if mask else _NO_MASK for mask in masks]
    return {
        "index": index,
        "image_key": image_key,
        "xyxy": instances.xyxy.astype(np.float64),
        "class_id": instances.class_id.astype(np.int64),
        "crowd": instances.crowd,
        "mask_xywh": np.array(places, np.int64).reshape(-1, 4),
        "mask_pixels": np.concatenate([np.zeros(0, np.uint8), *(mask.pixels.ravel() for mask in masks if mask)]),
    }


def from_record(record: Record, image: Sample) -> Sample:
    """An image's Sample, with the record's labels in place of its own."""
    places = record["mask_xywh"]
    crops = np.split(record["mask_pixels"], np.cumsum(places[:, 2:].clip(0).prod(axis=1)))
    masks = tuple(
        Mask(crop.reshape(height, width), x0, y0) if width >= 0 else None
        for crop, (x0, y0, width, height) in zip(crops, places.tolist(), strict=False)
    )
    instances = Instances(record["xyxy"], record["class_id"], record["crowd"])
    return replace(image, instances=instances, read_segmentation=lambda: Segmentation(masks))
