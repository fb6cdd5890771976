"""Records through tf.data, in the order that `Examples` sets."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from wsis_jax.models.task import Example
from wsis_jax.training.examples import Examples
from wsis_jax.training.records import SCHEMA, from_record, tf

_AHEAD = 64  # records


class Pipeline:
    """Any step can come first, so the records are held in memory, still serialised: a few kB an image.

    Pixels stay out of TensorFlow, whose copies of them would take a third of the time or more.
    """

    def __init__(self, examples: Examples, files: Sequence[Path]) -> None:
        self._examples = examples
        stored = (
            tf.data.TFRecordDataset([str(file) for file in files]).batch(len(examples.dataset)).get_single_element()
        )
        indices = tf.io.parse_example(stored, {"index": tf.io.FixedLenFeature([], tf.int64)})["index"]
        self._records = tf.gather(stored, tf.argsort(indices))

    def batches(self, start: int, stop: int) -> Iterator[Example]:
        def images() -> Iterator[list[int]]:
            return ([draw.image for draw in self._examples.own_draws(step)] for step in range(start, stop))

        options = tf.data.Options()
        options.autotune.enabled = False  # its thread sleeps for seconds, and the end of the stream waits for it
        stream = tf.data.Dataset.from_generator(images, output_signature=tf.TensorSpec((None,), tf.int64)).unbatch()
        records = stream.map(self._load).prefetch(_AHEAD).with_options(options).as_numpy_iterator()
        samples = (from_record(record, self._examples.dataset.samples[record["index"]]) for record in records)
        return self._examples.batches(start, stop, samples)

    @tf.autograph.experimental.do_not_convert
    def _load(self, image: tf.Tensor) -> dict[str, tf.Tensor]:
        return SCHEMA.deserialize_example(self._records[image])
