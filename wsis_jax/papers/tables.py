"""Each table's rows, measured, beside the paper's."""

import itertools
from collections.abc import Callable

from wsis_jax.formats.voc import PASCAL_CLASSES
from wsis_jax.papers import published
from wsis_jax.papers.experiments import Experiments, Scores
from wsis_jax.papers.layout import Table
from wsis_jax.papers.published import Row

_INSTANCE = {"ap30": "AP30", "ap50": "AP50", "ap75": "AP75", "abo": "ABO"}
_WITH_COCO = ", with COCO"
_STAGES = {
    "Naive": (False, False, False),
    "Box enforcing": (True, False, False),
    "Box enforcing and outlier reset": (True, True, False),
    "Both, and the CRF": (True, True, True),
}


def table_5_1(lab: Experiments) -> Table:
    cases = list(itertools.product((False, True), repeat=2))
    rows = {
        method: tuple(
            None if crf and method == "box" else lab.baseline(method, yolo, crf)["miou"] for yolo, crf in cases
        )
        for method in published.TABLE_5_1
    }
    columns = "True boxes", "True boxes, CRF", "YOLO's boxes", "YOLO's boxes, CRF"
    return Table("Table 5.1: semantic mIoU of the baselines", columns, rows, published.TABLE_5_1)


def table_5_2(lab: Experiments) -> Table:
    rows = {method: _pick(lab.baseline(method, True), *_INSTANCE) for method in published.TABLE_5_2}
    return Table("Table 5.2: the baselines on YOLO's boxes", tuple(_INSTANCE.values()), rows, published.TABLE_5_2)


def table_5_3(lab: Experiments) -> Table:
    def half(method: str, crf: bool) -> Row:
        if crf and method == "box":
            return (None,) * 3
        return *lab.baseline_time(method, crf), lab.baseline(method, True, crf)["miou"]

    rows = {method: half(method, False) + half(method, True) for method in published.TABLE_5_3}
    columns = "ms", "± ms", "mIoU", "ms, CRF", "± ms, CRF", "mIoU, CRF"
    return Table("Table 5.3: time for one image, YOLO's included", columns, rows, published.TABLE_5_3)


def table_5_4(lab: Experiments) -> Table:
    rows, paper = {}, {}
    for method, theirs in published.TABLE_5_4_BASELINES.items():
        name = f"YOLO and {method}"
        rows[name], paper[name] = _pick(lab.baseline(method, True), *_INSTANCE, "miou"), theirs
    for (method, images), theirs in published.TABLE_5_4.items():
        split = "train" if images == "SBD" and method != "given" else "Segmentation/train"
        name = f"{mnc_name(method)}, {images if lab.data is None else split}"
        rows[name], paper[name] = _pick(lab.mnc(method, images), *_INSTANCE, "miou"), theirs
    return Table("Table 5.4: Weak-MNC, by its masks and training images", (*_INSTANCE.values(), "mIoU"), rows, paper)


def table_5_5(lab: Experiments) -> Table:
    weak, full = (
        {
            row["name"]: row["ap50"]
            for row in (*scores["classes"], {**scores, "name": "mean"})
            if row["ap50"] is not None
        }
        for scores in (lab.mnc("grabcut"), lab.mnc("given"))
    )
    names = sorted(weak, key=lambda name: (name == "mean", full[name] - weak[name]))
    rows = {name: (weak[name], full[name], full[name] - weak[name]) for name in names}
    return Table("Table 5.5: AP50 by class", (mnc_name("grabcut"), "Full-MNC", "Difference"), rows, published.TABLE_5_5)


def table_5_6(lab: Experiments) -> Table:
    scores = {"DeepLab on M∩G+": lab.semantic("M∩G+")}
    scores |= {f"YOLO and {method}": lab.baseline(method, True) for method in ("grabcut", "mcg")}
    scores |= {mnc_name(method): lab.mnc(method) for method in published.TABLE_5_7}
    rows = {name: _pick(each, "miou") for name, each in scores.items()}
    return Table("Table 5.6: semantic segmentation", ("mIoU",), rows, published.TABLE_5_6)


def table_5_7(lab: Experiments) -> Table:
    rows = {mnc_name(method): _pick(lab.mnc(method, scored_on="SBD"), "ap50", "ap70") for method in published.TABLE_5_7}
    paper = {mnc_name(method): row for method, row in published.TABLE_5_7.items()}
    return Table(f"Table 5.7: on {'SBD val' if lab.data is None else 'val'}", ("AP50", "AP70"), rows, paper)


def table_5_8(lab: Experiments) -> Table:
    scores = {}
    for supervision, (method, *others) in {"full": ["given"], "weak": ["grabcut", "mcg", "grabcut-mcg"]}.items():
        scores[f"DeepLab-BOX, {supervision}"] = lab.boxwise("deeplab_box", method)
        scores[f"DeepMask, {supervision}"] = lab.boxwise("deepmask", method)
        scores |= {mnc_name(each): lab.mnc(each) for each in (method, *others)}
    rows = {name: _pick(each, "ap50", "ap75", "abo") for name, each in scores.items()}
    title = "Table 5.8: the cascade, and the networks that segment YOLO's boxes"
    return Table(title, ("AP50", "AP75", "ABO"), rows, published.TABLE_5_8)


def table_s2(lab: Experiments) -> Table:
    """The paper's figures are for VOC's classes, so with others only its means are shown."""
    names, rows = sorted(set(lab.val.class_names)), {}
    for row in published.TABLE_S2:
        if lab.coco or not row.endswith(_WITH_COCO):
            scores = lab.semantic(row.removesuffix(_WITH_COCO), row.endswith(_WITH_COCO))
            ious = {each["name"]: each["miou"] for each in scores["classes"]}
            rows[row] = (scores["miou"], *map(ious.get, names))
    shown = None if names == list(PASCAL_CLASSES) else 1
    paper = {name: row[:shown] for name, row in published.TABLE_S2.items()}
    return Table("Table S2: semantic IoU by class", ("mean", *names), rows, paper)


def table_recursion(lab: Experiments) -> Table:
    rows = {name: tuple(each["miou"] for each in lab.recursion(*stages)) for name, stages in _STAGES.items()}
    paper = {name: (*[None] * (lab.rounds - 1), last) for name, last in published.RECURSION.items()}
    columns = tuple(f"Round {number}" for number in range(1, lab.rounds + 1))
    return Table("Recursive training from rectangles: mIoU", columns, rows, paper)


def table_s1(lab: Experiments) -> Table:
    rows = {method: _pick(lab.baseline(method, False), "iou") for method in published.TABLE_S1}
    return Table("Table S1: GrabCut's variants on the true boxes", ("Mean IoU",), rows, published.TABLE_S1)


def mnc_name(method: str) -> str:
    return "Full-MNC" if method == "given" else f"Weak-MNC on {method}"


def _pick(scores: Scores, *keys: str) -> Row:
    return tuple(scores[key] for key in keys)


TABLES: dict[str, Callable[[Experiments], Table]] = {
    "5.1": table_5_1,
    "5.2": table_5_2,
    "5.3": table_5_3,
    "5.4": table_5_4,
    "5.5": table_5_5,
    "5.6": table_5_6,
    "5.7": table_5_7,
    "5.8": table_5_8,
    "S1": table_s1,
    "S2": table_s2,
    "recursion": table_recursion,
}
