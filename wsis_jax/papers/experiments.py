"""The labellings, trainings and timings that the tables are made of. Each result is kept, so a repeat continues."""

import copy
import json
import re
import shutil
import time
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from ml_collections import ConfigDict

from wsis_jax.baselines.crf import refine_map
from wsis_jax.configs.deeplab import as_variant
from wsis_jax.core.cache import content_key
from wsis_jax.core.classmaps import predicted_map
from wsis_jax.core.dataset import Dataset, Sample
from wsis_jax.core.errors import InputError
from wsis_jax.core.files import atomic_path
from wsis_jax.core.images import Rgb
from wsis_jax.core.progress import log
from wsis_jax.core.version import VERSION
from wsis_jax.evaluation.evaluate import evaluate
from wsis_jax.evaluation.precision import voc_curves
from wsis_jax.evaluation.protocol import DEFAULT_PROTOCOL, Protocol
from wsis_jax.formats import pascal
from wsis_jax.formats.read import read_dataset
from wsis_jax.formats.write import write_dataset
from wsis_jax.inference.predictor import Predictor
from wsis_jax.labeling.finish import finish
from wsis_jax.labeling.labeller import Labeller, Prompts
from wsis_jax.labeling.run import claim_boxes, label_dataset
from wsis_jax.labeling.table import make_labeller
from wsis_jax.runs.checkpoints import Checkpoints
from wsis_jax.runs.folder import Run, write_json
from wsis_jax.workflows.boxes import with_boxes
from wsis_jax.workflows.selection import Data, Selection
from wsis_jax.workflows.train import first_round, train

Scores = dict[str, Any]
CURVE = np.arange(10, 95, 5)  # IoU thresholds, in percent
_YOLO_SCORE = 0.3  # the least of a box that is segmented; it leaves about 6 for 7 objects, as in the thesis
_PROPOSAL_SCORE = 0.05  # and of one that a network segments, whose AP gains from the doubtful ones
_TIMED = 12  # images


class Presets(NamedTuple):
    cascade: ConfigDict
    yolo: ConfigDict | Path  # a config to train, or a run
    semantic: ConfigDict
    deeplab_box: ConfigDict
    deepmask: ConfigDict


class Experiments:
    def __init__(
        self,
        out: Path,
        data: Path | None,
        presets: Presets,
        limit: int | None = None,
        coco: Path | None = None,
        rounds: int = 3,
    ) -> None:
        """Without `data`, VOC 2012 and SBD are downloaded. `coco` is the second dataset of table S2."""
        self.data, self.presets, self.limit, self.coco, self.rounds = data, presets, limit, coco, rounds
        training, self.val = Selection(data, limit=limit).read(presets.cascade)
        if not any(sample.read_segmentation for sample in self.val):
            raise InputError(f"{data}: the tables need validation images with true masks")
        networks = [
            (Checkpoints(each).key(), Run.open(each).config.to_dict()) if isinstance(each, Path) else each.to_dict()
            for each in presets
        ]
        self.folder = out / "work" / content_key(_key(training), _key(self.val), networks, VERSION)[:12]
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
        config = copy.deepcopy(self.presets.cascade)
        config.data.method = method
        if trained_on == "SBD":
            return Predictor(self._trained(f"mnc-{method}-SBD", config, self.data))
        data = self.data or pascal.fetch(pascal.VOC)
        return Predictor(self._trained(f"mnc-{method}-VOC", config, data, "Segmentation/train"))

    def boxwise(self, network: str, method: str) -> Scores:
        """The preset `network`, trained on the masks of `method`, on YOLO's boxes."""

        def measure() -> Scores:
            config = copy.deepcopy(getattr(self.presets, network))
            config.data.method = method
            labeller = make_labeller(weights=self._trained(f"{network}-{method}", config, self.data))
            return _scores(self.val, label_dataset(with_boxes(self.val, self._detections_file), labeller))

        return self._kept(f"{network}-{method}", measure)

    def semantic(self, variant: str, with_coco: bool = False) -> Scores:
        """A row of table S2."""
        if variant == "Box":
            return self.recursion(True, True, True)[-1]
        name = "semantic-" + re.sub(r"\W+", "-", variant, flags=re.ASCII).strip("-")
        config = as_variant(self.presets.semantic, variant)
        if with_coco and self.coco:
            name += "-" + _key(read_dataset(self.coco, limit=self.limit))[:12]
            return _metrics(self._trained(name, config, [self.data, self.coco]))
        return _metrics(self._trained(name, config, self.data))

    def recursion(self, enforce: bool, reset: bool, crf: bool) -> list[Scores]:
        """Each round's scores, from rectangles. The first round is the same under any stages, so it trains once."""
        config, name = as_variant(self.presets.semantic, "Box", self.rounds), f"recursion-{self.rounds}"
        config.rounds.update(enforce_boxes=enforce, least_fill=config.rounds.least_fill * reset, crf=crf)
        first = self._trained(name, first_round(config), self.data)
        folder = first.with_name(f"{name}-{enforce:d}{reset:d}{crf:d}")
        if not (folder / "rounds/1").exists():
            with atomic_path(folder / "rounds/1") as draft:
                shutil.copytree(first, draft)
        self._trained(folder.name, config, self.data)
        return [*(_metrics(folder / f"rounds/{number}") for number in range(1, self.rounds)), _metrics(folder)]

    @cached_property
    def _yolo_run(self) -> Path:
        yolo = self.presets.yolo
        return yolo if isinstance(yolo, Path) else self._trained("yolo", yolo, self.data)

    @cached_property
    def _detections(self) -> Dataset:
        return with_boxes(self.val, self._detections_file, _YOLO_SCORE)

    @cached_property
    def _detections_file(self) -> Path:
        if not (file := self.folder / "detections.json").exists():
            write_dataset(with_boxes(self.val, self._yolo_run, _PROPOSAL_SCORE), file)
        return file

    @cached_property
    def _detector(self) -> Predictor:
        return Predictor(self._yolo_run)

    def _labeller(self, method: str) -> Labeller:
        if method not in self._labellers:
            self._labellers[method] = make_labeller(method, weights=self._yolo_run if method == "yolo-grid" else None)
        return self._labellers[method]

    def _trained(self, name: str, config: ConfigDict, data: Data, split: str | None = None) -> Path:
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


def _key(dataset: Dataset) -> str:
    return content_key([(s.image_key(), s.instances.xyxy, s.instances.class_id) for s in dataset])


def _metrics(run: Path) -> Scores:
    return json.loads((run / "metrics.json").read_bytes())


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
