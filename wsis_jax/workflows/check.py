"""What a dataset holds, and all that is wrong with it."""

from collections import Counter
from dataclasses import asdict
from pathlib import Path
from typing import Any

from wsis_jax.core.dataset import Problem, Sample
from wsis_jax.core.errors import InputError
from wsis_jax.core.images import verify_image
from wsis_jax.core.progress import progress
from wsis_jax.core.threads import thread_map
from wsis_jax.evaluation.tables import grid, printable
from wsis_jax.formats.read import read_leniently

UNREADABLE = "unreadable"


def check(
    data: Path | str, *, images: Path | str | None = None, split: str | None = None, limit: int | None = None
) -> dict[str, Any]:
    """`wsis check`: counts and problems as JSON values. It goes on past files that other commands refuse."""
    dataset, failures = read_leniently(data, images=images, split=split, limit=limit)
    inspected = list(progress(thread_map(_inspect, dataset), "checking", len(dataset)))
    problems = [*map(_unreadable, failures), *(p for _, found in inspected for p in found), *dataset.problems]
    objects = Counter(c for sample in dataset for c in sample.instances.class_id.tolist())
    pictures = Counter(c for sample in dataset for c in set(sample.instances.class_id.tolist()))
    return {
        "format": dataset.format,
        "images": len(dataset),
        "empty_images": sum(not len(sample.instances) for sample in dataset),
        "objects": objects.total(),
        "masks": sum(masks for masks, _ in inspected),
        "crowds": sum(int(sample.instances.crowd.sum()) for sample in dataset),
        "splits": dict(Counter(sample.split for sample in dataset if sample.split)),
        "classes": [
            {"name": n, "objects": objects[c], "images": pictures[c]} for c, n in enumerate(dataset.class_names)
        ],
        "problems": [asdict(problem) for problem in problems],
    }


def format_check(found: dict[str, Any]) -> str:
    head = (
        "{format}: {images:,} images ({empty_images:,} empty), "
        "{objects:,} objects ({masks:,} with masks, {crowds:,} crowds)"
    )
    splits = ", ".join(f"{name} {count:,}" for name, count in found["splits"].items())
    rows = [
        [row["name"], str(row["objects"]), f"{100 * row['objects'] / max(found['objects'], 1):.1f}", str(row["images"])]
        for row in sorted(found["classes"], key=lambda row: -row["objects"])
    ]
    problems = [printable("{file}: {message} [{kind}]".format(**problem)) for problem in found["problems"]]
    blocks = [
        f"{head.format(**found)}\nsplits: {printable(splits) or 'none'}",
        grid([["class", "objects", "%", "images"], *rows]),
    ]
    return "\n\n".join(filter(None, [*blocks, "\n".join([f"problems: {len(problems) or 'none'}", *problems])]))


def _inspect(sample: Sample) -> tuple[int, list[Problem]]:
    """How many masks an image has, and its problems."""
    instances, masks = sample.instances[sample.instances.usable], 0
    copies = Counter(zip(instances.class_id.tolist(), map(tuple, instances.xyxy.tolist()), strict=True))
    message = "{} boxes of one class are all ({:g}, {:g}, {:g}, {:g})"
    problems = [
        Problem(str(sample.path), "repeated box", message.format(n, *box)) for (_, box), n in copies.items() if n > 1
    ]
    try:
        masks = sum(mask is not None for mask in sample.read_masks())
    except InputError as error:
        problems.append(_unreadable(error))
    try:
        verify_image(sample.path, (sample.width, sample.height))
    except InputError as error:
        problems.append(_unreadable(error))
    return masks, problems


def _unreadable(error: InputError) -> Problem:
    file, _, message = str(error).partition(": ")
    return Problem(file, UNREADABLE, message)
