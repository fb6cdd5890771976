"""The papers' figures, drawn from the same experiments as their tables."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

import numpy as np
from matplotlib.figure import Figure

from wsis_jax.core.classmaps import ClassMap, labelled_map, painted, predicted_map
from wsis_jax.core.dataset import Sample
from wsis_jax.core.images import Rgb
from wsis_jax.evaluation.semantic import true_layers
from wsis_jax.evaluation.tables import printable, row_shares
from wsis_jax.formats.labelmaps import PALETTE
from wsis_jax.papers import published
from wsis_jax.papers.experiments import CURVE, Experiments
from wsis_jax.papers.tables import mnc_name, table_recursion

_INPUTS = ("box", "box-inner", "grabcut", "grabcut-plus", "grabcut-plus-votes", "mcg-best", "mcg-grabcut-plus")
_BEIGE = (224, 224, 192)
_GROUPS = (
    "aeroplane bicycle boat bus car motorbike train bird cat cow dog horse sheep "
    "bottle chair diningtable pottedplant sofa tvmonitor person"
)


def figure_5_4(lab: Experiments) -> Figure:
    shown = _spaced(lab, 3)
    val = replace(lab.val, samples=lab.val.samples[shown])
    found = {
        "YOLO and grabcut": (lab.labelled("grabcut", True, shown), 0.0),
        mnc_name("grabcut"): (lab.predictor("grabcut").predict_dataset(val), 0.5),
    }
    columns = {"Image": [sample.read_image() for sample in val]}
    for name, (dataset, least) in found.items():
        numbers = np.array([0, *(val.class_names.index(each) + 1 for each in dataset.class_names)])
        columns[name] = [_errors(_true(a), numbers[_predicted(b, least)]) for a, b in zip(val, dataset, strict=True)]
    return _sheet(columns, "Green is right, red is wrongly claimed, and blue is missed")


def figure_5_5(lab: Experiments) -> Figure:
    figure = Figure((7, 4.5), layout="constrained")
    axes = figure.subplots()
    for colour, method in enumerate(("box", "grabcut", "mcg", "grabcut-mcg", "given")):
        if method in published.TABLE_5_4_BASELINES:
            axes.plot(CURVE / 100, lab.baseline(method, True)["curve"], f"C{colour}--", label=f"YOLO and {method}")
        if method in published.TABLE_5_7:
            axes.plot(CURVE / 100, lab.mnc(method)["curve"], f"C{colour}-", label=mnc_name(method))
    axes.set(xlabel="IoU threshold", ylabel="Mask mAP, %", ylim=(0, None))
    axes.legend()
    return figure


def figure_5_7(lab: Experiments) -> Figure:
    confusion, places = lab.mnc("grabcut")["confusion"], {name: n for n, name in enumerate(_GROUPS.split(), 1)}
    order = np.argsort([places.get(name, 0) for name in confusion["names"]], kind="stable")
    names, figure = [printable(confusion["names"][n]) for n in order], Figure((7.5, 6.5), layout="constrained")
    axes = figure.subplots()
    shares = axes.imshow(row_shares(confusion)[np.ix_(order, order)], "Blues", vmin=0, vmax=100)
    axes.set_xticks(range(len(names)), names, rotation=90, parse_math=False)
    axes.set_yticks(range(len(names)), names, parse_math=False)
    axes.set(xlabel="Predicted class", ylabel="True class", title=mnc_name("grabcut"))
    figure.colorbar(shares, label="% of the true class's pixels")
    return figure


def figure_5_8(lab: Experiments) -> Figure:
    figure = Figure((8, 4.5), layout="constrained")
    axes = figure.subplots()
    points = [(f"YOLO and {m}", lab.baseline_time(m), lab.baseline(m, True), "o") for m in published.TABLE_5_3]
    points += [(mnc_name(m), lab.mnc_time(m), lab.mnc(m), "s") for m in published.TABLE_5_7]
    for name, (mean, deviation), scores, marker in points:
        axes.errorbar(mean, scores["ap50"], xerr=deviation, fmt=marker, label=name)
    axes.set(xlabel="Milliseconds an image", ylabel="Mask AP50, %", xlim=(0, None))
    figure.legend(loc="outside right upper")
    return figure


def figure_s1(lab: Experiments) -> Figure:
    figure, rounds = Figure((7, 4.5), layout="constrained"), range(1, lab.rounds + 1)
    axes = figure.subplots()
    for (name, scores), marker in zip(table_recursion(lab).measured.items(), "os^D", strict=True):
        axes.plot(rounds, np.array(scores, float), marker=marker, label=name)
    axes.set(xlabel="Round", ylabel="mIoU, %", xticks=rounds, title="Recursive training from rectangles")
    axes.legend()
    return figure


def figure_s2(lab: Experiments) -> Figure:
    shown = _spaced(lab, 5)
    samples = lab.val.samples[shown]
    columns = {"Image": [s.read_image() for s in samples], "Truth": [_coloured(_true(s)) for s in samples]}
    for method in _INPUTS:
        labelled = lab.labelled(method, False, shown)
        columns[method] = [_coloured(labelled_map(s, s.read_masks())) for s in labelled]
    return _sheet(columns, "White is background, and beige is ignored")


def _spaced(lab: Experiments, count: int) -> slice:
    return slice(None, None, -(-len(lab.val) // count))


def _true(sample: Sample) -> ClassMap:
    if sample.read_segmentation is None:
        return np.zeros((sample.height, sample.width), int)
    return painted(sample, true_layers(sample, sample.read_segmentation(), "ignored"))


def _predicted(sample: Sample, least: float = 0) -> ClassMap:
    return predicted_map(sample, sample.read_masks(), least)


def _coloured(classes: ClassMap) -> Rgb:
    objects = np.resize(PALETTE[1:], (max(int(classes.max()), 0), 3))
    return np.vstack([(255, 255, 255), objects, _BEIGE]).astype(np.uint8)[classes]


def _errors(true: ClassMap, found: ClassMap) -> Rgb:
    right, counted = true == found, true >= 0
    channels = counted & (found > 0) & ~right, (found > 0) & right, (true > 0) & (found == 0)
    return np.stack(channels, axis=-1) * np.uint8(230)


def _sheet(columns: Mapping[str, Sequence[Rgb]], caption: str) -> Figure:
    heights = [len(picture) / picture.shape[1] for picture in columns["Image"]]
    figure = Figure((2.1 * len(columns), 2.1 * sum(heights) + 0.6), layout="constrained")
    grid = figure.subplots(len(heights), len(columns), squeeze=False, height_ratios=heights)
    for column, (title, pictures) in zip(grid.T, columns.items(), strict=True):
        column[0].set_title(title, fontsize=11)
        for axes, picture in zip(column, pictures, strict=True):
            axes.imshow(picture)
            axes.set(xticks=[], yticks=[])
    figure.supxlabel(caption, fontsize=11)
    return figure


# By the table whose experiments they show.
FIGURES: dict[str, dict[str, Callable[[Experiments], Figure]]] = {
    "5.4": {"5.4": figure_5_4, "5.5": figure_5_5, "5.8": figure_5_8},
    "5.5": {"5.7": figure_5_7},
    "S1": {"S2": figure_s2},
    "recursion": {"S1": figure_s1},
}
