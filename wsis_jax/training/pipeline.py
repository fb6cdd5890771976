"""Records to batches through tf.data, in the order that `Examples` sets."""

from collections.abc import Iterator, Sequence
from dataclasses import astuple
from pathlib import Path

import numpy as np

from wsis_jax.models.task import Example
from wsis_jax.training.examples import Draw, Examples
from wsis_jax.training.records import SCHEMA, from_record, tf


class Pipeline:
    """Any step can come first, so the records are held in memory, still serialised: a few kB an image."""

    def __init__(self, examples: Examples, files: Sequence[Path]) -> None:
        self._examples = examples
        self._errors: list[Exception] = []
        self._types = {name: array.dtype for name, array in examples.make(examples.draws(0)[0]).items()}
        stored = (
            tf.data.TFRecordDataset([str(file) for file in files]).batch(len(examples.dataset)).get_single_element()
        )
        indices = tf.io.parse_example(stored, {"index": tf.io.FixedLenFeature([], tf.int64)})["index"]
        self._records = tf.gather(stored, tf.argsort(indices))

    def batches(self, start: int, stop: int) -> Iterator[Example]:
        def draws() -> Iterator[np.ndarray]:
            return (np.array([astuple(draw) for draw in self._examples.own_draws(step)]) for step in range(start, stop))

        stream = (
            tf.data.Dataset.from_generator(draws, output_signature=tf.TensorSpec((None, 3), tf.int64))
            .unbatch()
            .map(self._load, num_parallel_calls=tf.data.AUTOTUNE, deterministic=True)
            .batch(len(self._examples.own_draws(0)))
            .prefetch(2)
        )
        try:
            yield from ({name: np.asarray(tensor) for name, tensor in batch.items()} for batch in stream)
        except tf.errors.OpError as error:
            raise (self._errors[0] if self._errors else error) from None

    @tf.autograph.experimental.do_not_convert
    def _load(self, draw: tf.Tensor) -> dict[str, tf.Tensor]:
        record = SCHEMA.deserialize_example(self._records[draw[0]])

        def make(numbers: np.ndarray, *fields: np.ndarray) -> list[np.ndarray]:
            return self._make(Draw(*numbers.tolist()), dict(zip(record, fields, strict=True)))

        arrays = tf.numpy_function(make, [draw, *record.values()], list(self._types.values()), stateful=False)
        return dict(zip(self._types, arrays, strict=True))

    def _make(self, draw: Draw, record: dict[str, np.ndarray]) -> list[np.ndarray]:
        try:
            example = self._examples.make(draw, from_record(record, self._examples.dataset.samples[draw.image]))
        except Exception as error:
            self._errors.append(error)  # tf.data would hand on only its traceback, as text
            raise
        return [example[name] for name in self._types]
