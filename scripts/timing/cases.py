"""What is timed, on which inputs, and beside what."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from scripts.timing.inputs import CLASSES, CROWDED, HUGE, PHOTOS, Input
from scripts.timing.ours import STEP_IMAGES, labeller_options
from wsis_jax.formats.write import FORMATS
from wsis_jax.labeling.table import LABELLERS

_IMAGES, _FILES = ("1", "10", "100"), ("10", "100", "1000")
_TRAINED = {
    "segmenter": "best_cpu",
    "yolo-grid": "yolo_cpu",
    "deeplab-box": "deeplab_box_cpu",
    "deepmask": "deepmask_cpu",
}
_ON_BOUNDARIES = ("grabcut-plus", "mcg", "mcg-best", "grabcut-mcg", "mcg-grabcut-plus", "vote")
_MAIN = ("sam", "dino", "grabcut")


class Options(NamedTuple):
    every_input: bool
    preset: str
    on_cpu: bool

    @property
    def batch(self) -> int:
        """Of the peers' networks, as of ours."""
        return 1 if self.on_cpu else 8


class Side(NamedTuple):
    name: str
    function: str  # of ours.py or theirs.py
    argument: str = ""
    slow: bool = False  # its time for 100 images is taken as ten times that for 10
    times: int = 1  # the work is done once, and counted this often


class Case(NamedTuple):
    ours: Side
    peers: tuple[Side, ...]
    inputs: tuple[str, ...]
    command: Callable[[Input], list[object]] | None = None  # timed on the first two inputs
    one_core: bool = False


def labellers(options: Options) -> Iterator[Case]:
    """Networks stand beside SAM in PyTorch, and the rest beside OpenCV's GrabCut, with HED if they use boundaries."""
    for name in (*LABELLERS, "sam:640", "sam:1024"):
        method = f"{name}:{_TRAINED[name]}" if name in _TRAINED else name
        network = name.startswith(("sam", "dino")) or name in _TRAINED
        sam = Side("SAM 2.1 in PyTorch", "theirs:sam", slow=options.on_cpu)
        peer = sam if network else Side("cv2.grabCut", "theirs:grabcut")
        if name == "grabcut-plus-votes":
            peer = Side("cv2.grabCut 150 times", "theirs:grabcut", times=150)
        peers = (peer, *[Side("HED and cv2.grabCut", "theirs:hed_grabcut", "", True)] * (name in _ON_BOUNDARIES))
        inputs = (*_IMAGES, PHOTOS, CROWDED) if options.every_input or name in _MAIN else ("10",)

        def command(input: Input, method: str = method) -> list[object]:
            words = (f"--{option}={value}" for option, value in labeller_options(input, method).items())
            return ["label", input.file("coco.json"), *words, "--out", input.folder / "masks.json"]

        yield Case(Side(f"label {name}", "ours:label", method), peers, inputs, command)
    yield Case(Side("DenseCRF", "ours:crf"), (Side("pydensecrf2", "theirs:crf"),), ("1", "10"), one_core=True)


def _merging(kind: str, format: str) -> Callable[[Input], list[object]]:
    """`wsis merge` of one dataset only reads and writes it."""
    return lambda input: ["merge", input.file(kind), "--format", format, "--out", input.folder / f"merged-{format}"]


def readers(_: Options) -> Iterator[Case]:
    for kind in ("coco.json", "voc", "yolo", "cvat.xml", "labelme", "sbd"):
        peers = [Side("supervision", "theirs:supervision_read", kind)] * (kind in ("coco.json", "voc", "yolo"))
        peers += [Side("globox", "theirs:globox_read", kind)] * (kind in ("cvat.xml", "labelme"))
        peers += [Side("pycocotools", "theirs:coco_read")] * (kind == "coco.json")
        peers += [Side("SciPy and NumPy", "theirs:sbd_read")] * (kind == "sbd")
        inputs = (*_FILES, *[CROWDED, CLASSES] * (kind != "sbd"), *[HUGE] * (kind == "coco.json"))
        yield Case(
            Side(f"read {kind.partition('.')[0]}", "ours:read", kind), tuple(peers), inputs, _merging(kind, "coco")
        )


def writers(_: Options) -> Iterator[Case]:
    for format in FORMATS:
        peer = Side("pycocotools and json", "theirs:rle_write")
        if format in ("coco-polygons", "voc", "yolo"):
            peer = Side("supervision", "theirs:supervision_write", format)
        elif format == "maps":
            peer = Side("NumPy and Pillow", "theirs:png_write")
        inputs = (*_FILES, PHOTOS, CROWDED, CLASSES, *[HUGE] * (format == "coco"))
        yield Case(Side(f"write {format}", "ours:write", format), (peer,), inputs, _merging("truth.json", format))


def training(options: Options) -> Iterator[Case]:
    peer = Side("plain TFRecords", "theirs:records")
    yield Case(Side("records", "ours:records"), (peer,), (*_FILES, PHOTOS, CROWDED))
    peer = Side("torchvision", "theirs:pipeline")
    for which in ("weak_grabcut:tf.data", "weak_grabcut:threads", "best_cpu:tf.data"):
        inputs = ("100", PHOTOS, CROWDED) if which.endswith("t:tf.data") else ("100",)
        yield Case(Side(f"pipeline {which}", "ours:pipeline", which), (peer,), inputs, one_core=True)
    peer = Side("Mask R-CNN", "theirs:step", str(options.batch), times=STEP_IMAGES // options.batch)
    yield Case(Side(f"update {options.preset}", "ours:step", options.preset), (peer,), ("10", CROWDED, CLASSES))


def prediction(options: Options) -> Iterator[Case]:
    preset = options.preset

    def command(input: Input) -> list[object]:
        return ["predict", input.root / "runs" / preset, input.file("coco.json"), "--out", input.folder / "out.json"]

    peer = Side("Mask R-CNN", "theirs:predict", str(options.batch), slow=options.on_cpu)
    yield Case(Side(f"predict {preset}", "ours:predict", preset), (peer,), (*_IMAGES, PHOTOS), command)


def review(_: Options) -> Iterator[Case]:
    def evaluate(input: Input) -> list[object]:
        return ["evaluate", input.file("truth.json"), input.file("found.json")]

    def report(input: Input) -> list[object]:
        return ["report", input.file("coco.json"), input.file("truth.json"), "--out", input.folder / "a.html"]

    inputs, peers = (*_FILES, PHOTOS, CROWDED, CLASSES), ("pycocotools", "hotcoco")
    yield Case(
        Side("evaluate", "ours:evaluate"),
        tuple(Side(p, "theirs:evaluate", p) for p in peers),
        (*inputs, HUGE),
        evaluate,
    )
    yield Case(Side("report", "ours:report"), (Side("supervision", "theirs:report"),), inputs, report)


PARTS: dict[str, Callable[[Options], Iterator[Case]]] = {
    part.__name__: part for part in (labellers, readers, writers, training, prediction, review)
}
