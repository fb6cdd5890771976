"""Whether the fast results are the right ones: against the peers', and on an accelerator against the CPU's."""

import sys
from pathlib import Path
from typing import Any

import jax
import numpy as np

from scripts.timing import ours, peers, theirs
from scripts.timing.inputs import Input
from scripts.timing.networks import examples_of
from wsis_jax import label_image


def crf(input: Input, _: str) -> str:
    pairs = zip(ours.crf(input, "")(), theirs.crf(input, "")(), strict=True)
    return f"DenseCRF has pydensecrf2's label on {np.mean([np.mean(a == b) for a, b in pairs]):.2%} of the pixels"


def sam(input: Input, _: str) -> str:
    peer, ious = peers.transformers_sam(), []
    for sample in input.read():
        image, boxes = sample.read_image(), sample.instances.xyxy
        first, second = label_image(image, boxes, method="sam", size=1024).mask, peer(image, boxes)
        ious += ((first & second).sum(axis=(1, 2)) / (first | second).sum(axis=(1, 2)).clip(1)).tolist()
    return f"sam --size 1024 agrees with PyTorch's to a mean IoU of {np.mean(ious):.3f}"


def device(input: Input, preset: str) -> str:
    """One image's features and best scores, on the default device and on the CPU."""
    examples, network = examples_of(input, preset)
    sample, task = input.read().samples[0], examples.task
    view = task.views(sample)[0]

    def forward(net: Any, pixels: jax.Array, sizes: jax.Array) -> tuple[jax.Array, jax.Array]:
        features = net.features(pixels)
        return features, task.predict(net.head, features, sizes).scores[:, :10]  # type: ignore[attr-defined]

    inputs = network, view.pixels(sample.read_image())[None], np.array([view.size], np.float32)
    here, there = (jax.jit(forward)(*jax.device_put(inputs, d)) for d in (jax.devices()[0], jax.devices("cpu")[0]))
    errors = [np.linalg.norm(np.subtract(a, b)) / np.linalg.norm(b) for a, b in zip(here, there, strict=True)]
    kind = jax.devices()[0].device_kind
    return f"On {kind}, {preset}'s features differ from the CPU's by {errors[0]:.2%}, and its scores by {errors[1]:.2%}"


if __name__ == "__main__":
    root, check, preset = sys.argv[1:]
    print({"crf": crf, "sam": sam, "device": device}[check](Input(Path(root), "10"), preset))
