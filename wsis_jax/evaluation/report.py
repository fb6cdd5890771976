"""One self-contained HTML page for reviewing masks.

Each picture is an inert text block that the page decodes only when it is shown, and masks are outlines that the
browser draws, so the page opens quickly at any number of images and can hide or pick out single objects.
"""

import base64
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import cv2
import jinja2
import numpy as np

from wsis_jax.core.files import atomic_path
from wsis_jax.core.masks import Mask
from wsis_jax.core.progress import progress
from wsis_jax.core.resize import resize
from wsis_jax.core.threads import thread_map
from wsis_jax.evaluation import tables
from wsis_jax.evaluation.alignment import ImagePair, single_objects
from wsis_jax.evaluation.evaluate import Evaluation

_PIXEL_BUDGET = 5e8  # for all the pictures together, which keeps 10,000 of them near 100 MB
_SIDES = (160, 640)
_RECALLS = np.linspace(0, 1, 51)
_CONFUSED_CLASSES = 40
_TEMPLATES = jinja2.Environment(loader=jinja2.PackageLoader(__package__ or ""), autoescape=True)


def write_report(evaluation: Evaluation, out: Path, title: str, made_by: Mapping[str, Any], min_score: float) -> None:
    summary = evaluation.summary()
    scored = summary["confusion"] is not None
    detections = any(pair.found.instances.confidence is not None for pair in evaluation.alignment.pairs)
    page = _TEMPLATES.get_template("report.html").stream(
        title=title,
        summary=summary,
        made_by=made_by,
        missing=len(evaluation.alignment.missing),
        min_score=min_score if detections else None,
        has_ious=evaluation.label_ious is not None,
        class_names=evaluation.alignment.class_names,
        figures=[(name, summary[key]) for key, name in tables.TITLES.items() if summary[key] is not None],
        class_table=tables.class_table(summary) if scored or detections else None,
        notes=tables.notes(summary),
        curves=list(_curves(evaluation)),
        confusion=_confusion(summary["confusion"]) if scored else None,
        cards=_cards(evaluation, min_score),
    )
    with atomic_path(out, alone=True) as draft:
        page.dump(str(draft), encoding="utf-8")


def _cards(evaluation: Evaluation, min_score: float) -> Iterator[tuple[dict[str, Any], str]]:
    pairs = evaluation.alignment.pairs
    side = int(np.clip((_PIXEL_BUDGET / len(pairs)) ** 0.5, *_SIDES))
    counts = [len(single_objects(pair.found.instances)) for pair in pairs]
    ious = np.full(sum(counts), np.nan) if evaluation.label_ious is None else evaluation.label_ious
    jobs = zip(pairs, np.split(ious, np.cumsum(counts)), strict=False)
    yield from progress(thread_map(lambda job: _card(*job, side, min_score), jobs), "drawing", len(pairs))


def _card(pair: ImagePair, ious: np.ndarray, side: int, min_score: float) -> tuple[dict[str, Any], str]:
    """An image's objects in its picture's pixels, and the picture as base64."""
    true, instances = pair.true, single_objects(pair.found.read_instances())
    scale = min(1, side / max(true.width, true.height))
    size = max(1, round(true.width * scale)), max(1, round(true.height * scale))
    pixels = cv2.cvtColor(resize(true.read_image(scale), *size), cv2.COLOR_RGB2BGR)
    picture = cv2.imencode(".jpg", pixels, (cv2.IMWRITE_JPEG_QUALITY, 70))[1]
    objects = [
        {
            "class": int(instances.class_id[index]),
            "score": round(float(instances.score[index]), 3),
            "iou": None if np.isnan(ious[index]) else round(float(ious[index]), 3),
            "box": (instances.xyxy[index] * scale).round(1).tolist(),
            "path": _svg_path(mask, scale) if mask and mask.area else "",
        }
        for index, mask in enumerate(instances.masks or ())
        if instances.confidence is None or instances.confidence[index] >= min_score
    ]
    return {"name": true.file_name, "size": size, "objects": objects}, base64.b64encode(picture.tobytes()).decode()


def _svg_path(mask: Mask, scale: float) -> str:
    contours, _ = cv2.findContours(mask.foreground.view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    rings = [
        (cv2.approxPolyDP(contour, 0.6 / scale, True)[:, 0] + mask.window[:2] + 0.5) * scale for contour in contours
    ]
    return "".join(f"M{' '.join(map(str, ring.round().astype(int).ravel().tolist()))}Z" for ring in rings)


def _curves(evaluation: Evaluation) -> Iterator[tuple[str, list[str]]]:
    """Each class's name, and its precision-recall curves at IoU 0.5 and 0.75 as SVG points."""
    for class_id in evaluation.curves[50]:
        precisions = [evaluation.curves[threshold][class_id].at(_RECALLS) for threshold in (50, 75)]
        lines = [
            " ".join(f"{100 * r:.0f},{100 - 100 * p:.1f}" for r, p in zip(_RECALLS, each, strict=True))
            for each in precisions
        ]
        yield evaluation.alignment.class_names[class_id], lines


def _confusion(confusion: Mapping[str, Any]) -> dict[str, Any]:
    """Row shares of the classes with the most pixels."""
    shown = np.sort(np.argsort(-np.sum(confusion["pixels"], axis=1), kind="stable")[:_CONFUSED_CLASSES])
    shares = tables.row_shares(confusion)[np.ix_(shown, shown)].round().astype(int).tolist()
    names = [confusion["names"][index] for index in shown]
    return {
        "names": names,
        "rows": list(zip(names, shares, strict=True)),
        "hidden": len(confusion["names"]) - len(names),
    }
