"""Each table's rows, measured, beside the paper's."""

import csv
import io
import itertools
from collections.abc import Callable, Mapping
from typing import NamedTuple

from wsis_jax.evaluation.tables import printable
from wsis_jax.papers import published
from wsis_jax.papers.experiments import Experiments, Scores
from wsis_jax.papers.published import Row

_INSTANCE = {"ap30": "AP30", "ap50": "AP50", "ap75": "AP75", "abo": "ABO"}


class Table(NamedTuple):
    title: str
    columns: tuple[str, ...]
    measured: Mapping[str, Row]
    paper: Mapping[str, Row]

    def markdown(self) -> str:
        """The paper's figure follows each of ours, in brackets."""
        rows = [["", *self.columns], ["---"] * (len(self.columns) + 1)]
        for name, pairs in self._pairs().items():
            cells = (
                self._text(column, ours) + ("" if theirs is None else f" ({self._text(column, theirs)})")
                for column, (ours, theirs) in enumerate(pairs)
            )
            rows.append(["".join(f"\\{c}" if c in "\\|<>[]`*&" else c for c in printable(name)), *cells])
        return f"{self.title}\n\n" + "".join(f"| {' | '.join(row)} |\n" for row in rows)

    def csv(self) -> str:
        text = io.StringIO()
        writer = csv.writer(text, lineterminator="\n")
        writer.writerow(["row", *(title for column in self.columns for title in (column, f"{column}, paper"))])
        for name, pairs in self._pairs().items():
            # A spreadsheet would run a class name that starts like a formula.
            label = "'" * printable(name).lstrip().startswith(tuple("=+-@")) + printable(name)
            writer.writerow([label, *(value and round(value, 2) for pair in pairs for value in pair)])
        return text.getvalue()

    def _pairs(self) -> dict[str, list[tuple[float | None, float | None]]]:
        return {name: [*itertools.zip_longest(row, self.paper.get(name, ()))] for name, row in self.measured.items()}

    def _text(self, column: int, value: float | None) -> str:
        return "-" if value is None else f"{value:,.0f}" if "ms" in self.columns[column] else f"{value:.1f}"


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


def table_5_7(lab: Experiments) -> Table:
    rows = {mnc_name(method): _pick(lab.mnc(method, scored_on="SBD"), "ap50", "ap70") for method in published.TABLE_5_7}
    paper = {mnc_name(method): row for method, row in published.TABLE_5_7.items()}
    return Table(f"Table 5.7: on {'SBD val' if lab.data is None else 'val'}", ("AP50", "AP70"), rows, paper)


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
    "5.7": table_5_7,
    "S1": table_s1,
}
