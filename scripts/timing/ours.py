"""This package's side of each comparison. Each function prepares, untimed, and returns the work to time."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

import wsis_jax
from scripts.timing.inputs import Input
from wsis_jax.core.cache import clear_cache
from wsis_jax.core.resize import resize

Work = Callable[[], Any]
DETECTIONS, STEP_IMAGES = 50, 16


def label(input: Input, method: str) -> Work:
    from wsis_jax.labeling.run import label_dataset

    dataset, labeller = input.read("coco.json"), _labeller(input.root, method)
    clear_cache("masks")
    return lambda: label_dataset(dataset, labeller)


def labeller_options(input: Input, method: str) -> dict[str, str]:
    """`method` is a name, then perhaps a preset to take the weights from or a size, after a colon."""
    name, _, more = method.partition(":")
    if not more or more.isdecimal():
        return {"method": name, "size": more} if more else {"method": name}
    from scripts.timing.networks import run_of

    return {"method": name, "weights": str(run_of(input, more))}


@functools.cache
def _labeller(root: Any, method: str) -> Any:
    from wsis_jax.labeling.table import make_labeller

    options = labeller_options(Input(root, "1"), method)
    return make_labeller(options["method"], weights=options.get("weights"), size=int(options.get("size", 0)))


def blotches(image: np.ndarray) -> np.ndarray:
    """Unary terms of 21 labels."""
    return resize(np.random.default_rng(0).normal(0, 2, (8, 10, 21)).astype(np.float32), image.shape[1], len(image))


def crf(input: Input, _: str) -> Work:
    from wsis_jax.baselines.crf import DenseCrf

    scenes = [(image, blotches(image)) for image in (sample.read_image() for sample in input.read())]
    return lambda: [DenseCrf(image).infer(logits).argmax(axis=-1) for image, logits in scenes]


def read(input: Input, kind: str) -> Work:
    return functools.partial(wsis_jax.read_dataset, input.file(kind))


def write(input: Input, format: str) -> Work:
    dataset, out = input.read(), input.folder / f"written-{format}"
    return lambda: wsis_jax.write_dataset(dataset, out, format)


def records(input: Input, _: str) -> Work:
    from wsis_jax.training.records import write_records

    dataset = input.read()
    clear_cache("records")
    return lambda: write_records(dataset, [sample.image_key() for sample in dataset])


def pipeline(input: Input, which: str) -> Work:
    """`which` is a preset and a `train.pipeline`."""
    from scripts.timing.networks import examples_of

    preset, kind = which.split(":")
    examples = batches = examples_of(input, preset, build=preset.endswith("_cpu"))[0]
    if kind == "tf.data":
        from wsis_jax.training.pipeline import Pipeline
        from wsis_jax.training.records import write_records

        batches = Pipeline(examples, write_records(examples.dataset, examples.image_keys))  # type: ignore[assignment]
    steps = pipeline_images(input) // examples.task.config.train.batch_size
    return lambda: sum(1 for _ in batches.batches(0, steps))


def pipeline_images(input: Input) -> int:
    return 400 if input.name == "100" else 16


def step(input: Input, preset: str) -> Work:
    import jax

    from scripts.timing.networks import examples_of
    from wsis_jax.training.update import Updater

    examples, network = examples_of(input, preset)
    updater, batch = Updater(examples.task, network, 100), next(examples.batches(0, 1))
    states = [jax.block_until_ready(updater(updater.first_state(), batch, 0))[0]]

    def work() -> None:
        for number in range(max(1, STEP_IMAGES // len(batch["seed"]))):
            states[0] = updater(states[0], batch, number)[0]
        jax.block_until_ready(states)

    return work


def predict(input: Input, preset: str) -> Work:
    from scripts.timing.networks import run_of

    dataset, predictor = input.read(), _predictor(run_of(input, preset))
    return lambda: predictor.predict_dataset(dataset)


@functools.cache
def _predictor(run: Any) -> Any:
    return wsis_jax.Predictor(run)


def evaluate(input: Input, _: str) -> Work:
    files = input.file("truth.json"), input.file("found.json")
    return lambda: wsis_jax.evaluate(*files).summary()


def report(input: Input, _: str) -> Work:
    return functools.partial(
        wsis_jax.report, input.file("coco.json"), input.file("truth.json"), input.folder / "a.html"
    )
