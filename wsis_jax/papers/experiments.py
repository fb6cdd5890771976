"""The labellings, trainings and timings that the tables are made of. Each result is kept, so a repeat continues."""

import copy
import json
import time
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
from ml_collections import ConfigDict

from wsis_jax.baselines.crf import refine_map
from wsis_jax.core.cache import content_key
from wsis_jax.core.dataset import Dataset, Sample
from wsis_jax.core.errors import InputError
from wsis_jax.core.images import Rgb
from wsis_jax.core.progress import log
from wsis_jax.evaluation.evaluate import evaluate
from wsis_jax.evaluation.precision import voc_curves
from wsis_jax.evaluation.protocol import DEFAULT_PROTOCOL, Protocol
from wsis_jax.evaluation.semantic import predicted_map
from wsis_jax.formats import pascal
from wsis_jax.formats.write import write_dataset
from wsis_jax.inference.predictor import Predictor
from wsis_jax.labeling.finish import finish
from wsis_jax.labeling.labeller import Labeller, Prompts
from wsis_jax.labeling.run import claim_boxes, label_dataset
from wsis_jax.labeling.table import make_labeller
from wsis_jax.runs.checkpoints import Checkpoints
from wsis_jax.runs.folder import Run, write_json
from wsis_jax.training.examples import image_key
from wsis_jax.workflows.boxes import with_boxes
from wsis_jax.workflows.selection import Selection
from wsis_jax.workflows.train import train

Scores = dict[str, Any]
CURVE = np.arange(10, 95, 5)  # IoU thresholds, in percent
_YOLO_SCORE = 0.3  # the least of a box that is segmented; it leaves about 6 for 7 objects, as in the thesis
_TIMED = 12  # images


class Experiments:
    def __init__(
        self, out: Path, data: Path | None, cascade: ConfigDict, yolo: ConfigDict | Path, limit: int | None = None
    ) -> None:
        """`yolo` is a config to train, or a run. Without `data`, VOC 2012 and SBD are downloaded."""
        self.data, self.cascade, self.yolo, self.limit = data, cascade, yolo, limit
        training, self.val = Selection(data, limit=limit).read(cascade)
        if not any(sample.read_segmentation for sample in self.val):
            raise InputError(f"{data}: the tables need validation images with true masks")
        images = [(image_key(s), s.instances.xyxy, s.instances.class_id) for s in (*training, *self.val)]
        detector = (
            (Checkpoints(yolo).key(), Run.open(yolo).config.to_dict()) if isinstance(yolo, Path) else yolo.to_dict()
        )
        self.folder = out / "work" / content_key(images, cascade.to_dict(), detector, version("wsis_jax"))[:12]
        self._labellers: dict[str, Labeller] = {}

    def baseline(self, method: str, detected: bool, crf: bool = False) -> Scores:
        """Every box that is segmented enters the class map, whatever its confidence."""
        name, protocol = (
            f"{method}{'-detected' * detected}{'-crf' * crf}",
            Protocol(miou_min_confidence=0, miou_crf=crf),
        )
        return self._kept(name, lambda: _scores(self.val, self.labelled(method, detected), protocol))

    def labelled(self, method: str, detected: bool, images: slice = slice(None)) -> Dataset:
        boxes = self._detections if detected else self.val.without_masks()
        return label_dataset(replace(boxes, samples=boxes.samples[images]), self._labeller(method))

    def baseline_time(self, method: str, crf: bool = False) -> tuple[float, float]:
        """The mean and deviation of the milliseconds from an image to its masks, with YOLO's time."""
        times = self._kept(f"{method}-time", lambda: self._time_baseline(method))
        return _spread(np.sum(times, axis=1) if crf else np.array(times)[:, 0])

    def mnc(self, method: str, trained_on: str = "SBD", scored_on: str = "VOC") -> Scores:
        """With data of one's own, "SBD" is its train split, "VOC" its Segmentation/train, and both score on val."""
        if scored_on == "SBD" and self.data is None:
            name, truth = f"mnc-{method}-{trained_on}-on-SBD", lambda: pascal.sbd_val(self.limit)
        else:
            name, truth = f"mnc-{method}-{trained_on}", lambda: self.val
        return self._kept(
            name, lambda: _scores(val := truth(), self.predictor(method, trained_on).predict_dataset(val))
        )

    def mnc_time(self, method: str) -> tuple[float, float]:
        def measure() -> list[float]:
            predictor = self.predictor(method)
            return self._timed(lambda _, image: _milliseconds(lambda: predictor(image))[0])

        return _spread(self._kept(f"mnc-{method}-time", measure))

    def predictor(self, method: str, trained_on: str = "SBD") -> Predictor:
        config = copy.deepcopy(self.cascade)
        config.data.method = method
        if trained_on == "SBD":
            return Predictor(self._trained(f"mnc-{method}-SBD", config, self.data))
        data = self.data or pascal.fetch(pascal.VOC)
        return Predictor(self._trained(f"mnc-{method}-VOC", config, data, "Segmentation/train"))

    @cached_property
    def _yolo_run(self) -> Path:
        return self.yolo if isinstance(self.yolo, Path) else self._trained("yolo", self.yolo, self.data)

    @cached_property
    def _detections(self) -> Dataset:
        if not (file := self.folder / "detections.json").exists():
            write_dataset(with_boxes(self.val, self._yolo_run, _YOLO_SCORE), file)
        return with_boxes(self.val, file)

    @cached_property
    def _detector(self) -> Predictor:
        return Predictor(self._yolo_run)

    def _labeller(self, method: str) -> Labeller:
        if method not in self._labellers:
            self._labellers[method] = make_labeller(method, weights=self._yolo_run if method == "yolo-grid" else None)
        return self._labellers[method]

    def _trained(self, name: str, config: ConfigDict, data: Path | None, split: str | None = None) -> Path:
        folder = self.folder / "runs" / name
        if not (folder / "metrics.json").exists():
            train(config, folder, data, train_split=split, limit=self.limit)
        return folder

    def _time_baseline(self, method: str) -> list[tuple[float, float]]:
        def segment(sample: Sample, image: Rgb) -> np.ndarray:
            found = self._detector(image, _YOLO_SCORE)
            scenes = [(image, Prompts.of(found, self._detector.class_names))] if len(found) else []
            masks = [mask for claims in claim_boxes(self._labeller(method), scenes) for mask in finish(claims)]
            return predicted_map(replace(sample, instances=found), masks, 0)

        def both(sample: Sample, image: Rgb) -> tuple[float, float]:
            taken, classes = _milliseconds(lambda: segment(sample, image))
            return taken, _milliseconds(lambda: refine_map(image, classes))[0]

        return self._timed(both)

    def _timed(self, work: Callable[[Sample, Rgb], Any]) -> list[Any]:
        """One image at a time, after a first image of each orientation has compiled what it needs."""
        samples = self.val.samples[:: max(1, len(self.val) // _TIMED)][:_TIMED]
        first = {np.sign(sample.width - sample.height): sample for sample in samples}.values()
        return [work(sample, sample.read_image()) for sample in (*first, *samples)][len(first) :]

    def _kept(self, name: str, compute: Callable[[], Any]) -> Any:
        if not (file := self.folder / f"{name}.json").exists():
            log.info("measuring %s", name)
            write_json(file, compute())
        return json.loads(file.read_bytes())


def _scores(truth: Dataset, found: Dataset, protocol: Protocol = DEFAULT_PROTOCOL) -> Scores:
    """`wsis evaluate`'s figures, and the mAP at each threshold of CURVE."""
    scored = evaluate(truth, found, protocol)
    masks = scored.comparison.masks
    curves = [voc_curves(masks, threshold / 100).values() for threshold in CURVE] if masks else []
    return {**scored.summary(), "curve": [100 * np.mean([c.average(protocol.ap) for c in each]) for each in curves]}


def _milliseconds(work: Callable[[], Any]) -> tuple[float, Any]:
    start, result = time.perf_counter(), work()
    return 1000 * (time.perf_counter() - start), result


def _spread(times: Any) -> tuple[float, float]:
    return float(np.mean(times)), float(np.std(times))
