"""Time the labellers and prediction against their peers in one run, on the same cores. It needs the benchmark extra.

python -m scripts.benchmark DATA --split val
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from scripts.peers import pydensecrf_labels, torchvision_mask_rcnn, transformers_sam
from wsis_jax import Predictor, label_image, read_dataset
from wsis_jax.baselines.crf import CrfSettings, DenseCrf
from wsis_jax.core.geometry import Boxes
from wsis_jax.core.images import Rgb
from wsis_jax.core.resize import resize
from wsis_jax.core.threads import core_count

CLASSICAL = ("grabcut", "kmeans-mid", "kmeans-overlap", "kmeans-overlap-adaptive", "mbod", "rbd", "mcg")
PEER = "SAM 2.1 tiny in transformers"
NETWORKS: dict[str, dict[str, Any]] = {
    "sam --size 1024": {"method": "sam", "size": 1024},
    "sam": {"method": "sam"},
    "sam --size 640": {"method": "sam", "size": 640},
    "dino": {"method": "dino"},
}


def command_seconds(*words: str) -> float:
    """A whole Python command, start-up included, with no mask in its cache."""
    with tempfile.TemporaryDirectory() as cache:
        start = time.perf_counter()
        command = [sys.executable, "-m", *(word.format(cache=cache) for word in words)]
        subprocess.run(command, check=True, capture_output=True, env=os.environ | {"WSIS_CACHE_DIR": cache})
        return time.perf_counter() - start


def classical(data: str, split: str) -> None:
    peer = command_seconds("scripts.peers", data, split)
    print(f"cv2.grabCut, whole command: {peer:.1f} s")
    for method in CLASSICAL:
        label = ("wsis_jax", "label", data, "--split", split, "--method", method, "--out", "{cache}/masks.json")
        if method != "mcg":  # Numba compiles once after an install; JAX's compiling is counted
            command_seconds(*label, "--limit", "2")
        ours = command_seconds(*label)
        print(f"{method}: {ours:.1f} s, {peer / ours:.1f}x", flush=True)


def crf(data: str, split: str, count: int) -> None:
    """From an image and 21 blotchy unary terms to labels, on one core each."""
    rng, seconds, agreement = np.random.default_rng(0), [], []
    for sample in read_dataset(data, split=split, limit=count + 1):
        image = sample.read_image()
        logits = resize(rng.normal(0, 2, (8, 10, 21)).astype(np.float32), sample.width, sample.height)
        start, ours = time.perf_counter(), DenseCrf(image).infer(logits).argmax(axis=-1)
        middle, theirs = time.perf_counter(), pydensecrf_labels(image, logits, CrfSettings())
        seconds.append((middle - start, time.perf_counter() - middle))
        agreement.append(np.mean(ours == theirs))
    mean, peer = np.mean(seconds[1:], axis=0)
    print(f"DenseCRF: {mean:.3f} s an image; pydensecrf: {peer:.3f} s; {peer / mean:.1f}x", end="; ")
    print(f"the same label on {np.mean(agreement):.4%} of pixels")


def networks(data: str, split: str, count: int) -> None:
    """Warm, from an array to masks. The methods take turns on each image, so that a busy spell slows them all."""
    samples = [sample for sample in read_dataset(data, split=split) if len(sample.instances)]
    samples = [samples[index] for index in np.random.default_rng(0).permutation(len(samples))[:count]]
    methods: dict[str, Callable[[Rgb, Boxes], np.ndarray]] = {PEER: transformers_sam()}
    methods |= {name: partial(_masks, **options) for name, options in NETWORKS.items()}
    seconds, agreement = defaultdict(list), defaultdict(list)
    for sample in [samples[0], *samples]:
        image, masks = sample.read_image(), {}
        for name, method in methods.items():
            start = time.perf_counter()
            masks[name] = method(image, sample.instances.xyxy)
            seconds[name].append(time.perf_counter() - start)
            union = (masks[name] | masks[PEER]).sum(axis=(1, 2))
            agreement[name].append(np.where(union, (masks[name] & masks[PEER]).sum(axis=(1, 2)) / union.clip(1), 1))
    print(f"{len(samples)} images, {sum(len(sample.instances) for sample in samples)} boxes")
    for name in methods:
        mean, peer, iou = np.mean(seconds[name][1:]), np.mean(seconds[PEER][1:]), np.concatenate(agreement[name][1:])
        print(f"{name}: {mean:.2f} s an image, {peer / mean:.1f}x; IoU with the peer's masks {iou.mean():.4f}")


def prediction(data: str, split: str, run: str, count: int) -> None:
    """Warm, from an array to masks, with the threshold that keeps each number of objects."""
    predictor, peer, seconds = Predictor(run), torchvision_mask_rcnn(50), defaultdict(list)
    for sample in read_dataset(data, split=split, limit=count):
        image = sample.read_image()
        scores = predictor(image, 0).score
        methods: dict[str, Callable[[], Any]] = {
            f"{n} of ours": partial(predictor, image, scores[:n].min()) for n in (1, 50)
        }
        methods["50 of Mask R-CNN"] = partial(peer, image)
        for name, method in methods.items():
            start, found = time.perf_counter(), len(method())
            seconds[name].append((time.perf_counter() - start, found))
    means = {name: np.mean(values[1:], axis=0) for name, values in seconds.items()}
    for name, (mean, found) in means.items():
        print(f"{name}: {mean:.3f} s an image, {found:.0f} objects, {means['50 of Mask R-CNN'][0] / mean:.1f}x")


def _masks(image: Rgb, boxes: Boxes, **options: Any) -> np.ndarray:
    return label_image(image, boxes, **options).mask


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", metavar="DATA")
    parser.add_argument("--split", default="val")
    parser.add_argument("--count", type=int, default=30, help="images for all but classical. Default: 30")
    parser.add_argument("--only", nargs="+", choices=("classical", "crf", "networks", "prediction"))
    parser.add_argument("--run", help="a run folder, to time its prediction too")
    arguments = parser.parse_args()
    print(f"{core_count()} cores")
    parts: dict[str, Callable[[str, str], None]] = {
        "crf": partial(crf, count=arguments.count),
        "classical": classical,
        "networks": partial(networks, count=arguments.count),
    }
    if arguments.run:
        parts["prediction"] = partial(prediction, run=arguments.run, count=arguments.count)
    elif "prediction" in (arguments.only or ()):
        parser.error("prediction needs --run")
    for name in arguments.only or parts:
        parts[name](arguments.data, arguments.split)
