"""An evaluation's summary in words and plain-text tables."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

Summary = Mapping[str, Any]

TITLES = {
    "iou": "IoU per box",
    "ap30": "AP30",
    "ap50": "AP50",
    "ap70": "AP70",
    "ap75": "AP75",
    "abo": "ABO",
    "miou": "mIoU",
    "coco_ap": "COCO AP",
    "box_ap50": "box AP50",
}
_COCO_TITLES = ("AP", "AP50", "AP75", "APs", "APm", "APl", "AR1", "AR10", "AR100", "ARs", "ARm", "ARl")
_IGNORED = {
    "extra_images": "predicted images that the truth lacks",
    "crowds": "crowd regions",
    "incomplete_objects": "true objects without a mask or usable box",
}


def format_summary(summary: Summary, whole_confusion: bool) -> str:
    blocks = [grid(class_table(summary)), grid(coco_table(summary))]
    if confusion := summary["confusion"]:
        blocks.append(grid(_confusion_table(confusion)) if whole_confusion else grid(error_table(confusion, 5)))
    return "\n\n".join(filter(None, [*blocks, "\n".join(map(printable, notes(summary)))]))


def class_table(summary: Summary) -> list[list[str]]:
    """A heading, a row for each class, and a row for all. Figures that the data cannot support have no column."""
    keys = [key for key in TITLES if summary[key] is not None]
    rows = [*summary["classes"], {**summary, "name": "all"}]
    if keys == ["miou"]:  # class maps have no objects to count
        rows.insert(0, {"name": "background", "miou": summary["background_iou"]})
        return [["class", "IoU"], *([row["name"], _cell(row["miou"])] for row in rows)]
    cells = [
        [row["name"], str(row["objects"]), str(row["predictions"]), *(_cell(row[k]) for k in keys)] for row in rows
    ]
    return [["class", "objects", "predicted", *(TITLES[key] for key in keys)], *cells]


def coco_table(summary: Summary) -> list[list[str]]:
    kinds = {"masks": summary["coco"], "boxes": summary["coco_box"]}
    rows = [[kind, *map(_cell, figures.values())] for kind, figures in kinds.items() if figures]
    return [["COCO", *_COCO_TITLES], *rows]


def error_table(confusion: Summary, limit: int) -> list[list[str]]:
    """A heading, and the confusions that take the largest share of a class's pixels."""
    names, shares = confusion["names"], row_shares(confusion)
    np.fill_diagonal(shares, 0)
    worst = np.argsort(-shares, axis=None, kind="stable")[: min(limit, np.count_nonzero(shares))]
    cells = [divmod(int(index), len(names)) for index in worst]
    rows = [[f"{names[true]} as {names[found]}", _cell(shares[true, found])] for true, found in cells]
    return [["most confused", "% of its pixels"], *rows]


def notes(summary: Summary) -> list[str]:
    """What a reader must know to interpret the figures."""
    lines = [f"Images: {summary['images']}. Figures are in percent.", _protocol_note(summary)]
    if summary["iou"] is not None:
        ranking = "" if summary["spearman"] is None else f" Spearman of score and IoU: {summary['spearman']:.2f}."
        lines.append(f"One mask per true box: {summary['iou_above_75']:.1f}% reach IoU 0.75.{ranking}")
    if summary["confusion"] is None:
        lines.append("Only boxes are scored: mask figures need masks in both the truth and the predictions.")
    if counts := [f"{what}: {summary['ignored'][key]}" for key, what in _IGNORED.items() if summary["ignored"][key]]:
        lines.append(f"Ignored {'; '.join(counts)}.")
    if unknown := summary["ignored"]["unknown_classes"]:
        lines.append(f"Predicted classes that the truth does not name, and that have no AP: {', '.join(unknown)}.")
    return lines


def _protocol_note(summary: Summary) -> str:
    protocol = summary["protocol"]
    parts = ["AP is the area under the precision envelope" if protocol["ap"] == "area" else "AP is the 11-point mean"]
    parts *= summary["box_ap50"] is not None or summary["ap50"] is not None
    if summary["confusion"] is not None:
        floor = protocol["miou_min_confidence"]
        parts.append("void pixels are left out" if protocol["void"] == "ignored" else "void pixels are background")
        parts.append("mIoU counts the background and " + (f"detections from {floor}" if floor else "every mask"))
        parts += ["a DenseCRF refines its class maps"] * protocol["miou_crf"]
    return f"Protocol: {'; '.join(parts)}."


def row_shares(confusion: Summary) -> np.ndarray:
    pixels = np.array(confusion["pixels"]).reshape(len(confusion["names"]), len(confusion["names"]))
    return 100 * pixels / np.maximum(pixels.sum(axis=1, keepdims=True), 1)


def _confusion_table(confusion: Summary) -> list[list[str]]:
    rows = enumerate(zip(confusion["names"], row_shares(confusion), strict=True))
    cells = [[f"{n:>2} {name}", *(f"{share:.0f}" if share else "." for share in row)] for n, (name, row) in rows]
    return [["% of true class, predicted as", *map(str, range(len(cells)))], *cells]


def _cell(value: float | None) -> str:
    return "-" if value is None else f"{value:.1f}"


def printable(text: str) -> str:
    """A class name cannot break a row or steer the terminal."""
    return "".join(letter if letter.isprintable() else " " for letter in text)


def grid(table: Sequence[Sequence[str]]) -> str:
    """Aligned columns, or nothing for a heading alone."""
    rows = [[printable(row[0]), *row[1:]] for row in table]
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    lines = ["  ".join([row[0].ljust(first), *map(str.rjust, row[1:], widths)]) for row in rows]
    return "\n".join(lines) if len(lines) > 1 else ""
