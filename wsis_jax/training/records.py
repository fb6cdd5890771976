"""The labels of a training set as a TFDS dataset in the cache, keyed by their content.

A record holds no pixels, only its image's key. So relabelling rewrites megabytes, and images are decoded by the
same reader, with the same EXIF rule, as everywhere else.
"""

import contextlib
import io
import itertools
import os
import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import filelock
import numpy as np

from wsis_jax.core.cache import cache_dir, content_key
from wsis_jax.core.dataset import Dataset, Sample
from wsis_jax.core.instances import Instances
from wsis_jax.core.packed import pack_masks, unpack_masks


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
SCHEMA = tfds.features.FeaturesDict(
    {
        "index": np.int64,  # TFDS stores examples in the order of a hash
        "image_key": np.str_,
        "xyxy": tfds.features.Tensor(shape=(None, 4), dtype=np.float64, encoding="bytes"),
        "class_id": tfds.features.Tensor(shape=(None,), dtype=np.int64),
        "crowd": tfds.features.Tensor(shape=(None,), dtype=np.bool_),
        "masks": np.str_,  # a line for each object, as `rle.pack` writes it
    }
)


class WsisRecords(tfds.core.GeneratorBasedBuilder):
    """Boxes, classes and masks with their ignore regions."""

    VERSION = tfds.core.Version("1.0.0")

    def __init__(self, records: Sequence[Record]) -> None:
        self._records, self.folder = records, cache_dir("records") / content_key(list(map(content_key, records)))
        super().__init__(data_dir=self.folder, file_format="tfrecord")

    def _info(self) -> tfds.core.DatasetInfo:
        return tfds.core.DatasetInfo(builder=self, features=SCHEMA)

    def _split_generators(self, dl_manager: Any) -> dict[str, Iterator[tuple[int, Record]]]:
        return {"train": self._generate_examples()}

    def _generate_examples(self) -> Iterator[tuple[int, Record]]:
        return enumerate(self._records)


def write_records(dataset: Dataset, image_keys: Sequence[str]) -> list[Path]:
    """The TFRecord files of a labelled dataset, written unless the cache has them. TFDS renames them in when whole."""
    tfds.disable_progress_bar()
    tfds.core.utils.gcs_utils._is_gcs_disabled = True  # or it would ask Google's storage for a dataset of this name
    records = list(map(to_record, itertools.count(), dataset, image_keys))
    with _silenced():
        builder = WsisRecords(records)
        builder.folder.mkdir(parents=True, exist_ok=True)
        with filelock.FileLock(builder.folder / ".lock"):
            builder.download_and_prepare(download_config=tfds.download.DownloadConfig(try_download_gcs=False))
    return sorted(Path(builder.data_dir).glob("*.tfrecord-*"))


def to_record(index: int, sample: Sample, image_key: str) -> Record:
    return {
        "index": index,
        "image_key": image_key,
        "xyxy": sample.instances.xyxy.astype(np.float64),
        "class_id": sample.instances.class_id.astype(np.int64),
        "crowd": sample.instances.crowd,
        "masks": "".join(f"{line}\n" for line in pack_masks(sample)),
    }


def from_record(record: Record, image: Sample) -> Sample:
    """An image's Sample, with the record's labels in place of its own."""
    instances, lines = Instances(record["xyxy"], record["class_id"], record["crowd"]), record["masks"].decode()
    return replace(image, instances=instances, read_segmentation=partial(unpack_masks, image, lines.splitlines()))
