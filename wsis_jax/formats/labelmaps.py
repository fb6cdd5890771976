"""Images whose pixels are object or class numbers, as VOC and SBD keep their masks."""

import zlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from jaxtyping import Int
from PIL import Image

from wsis_jax.core.classmaps import VOID
from wsis_jax.core.errors import InputError
from wsis_jax.core.geometry import Boxes, box_iou
from wsis_jax.core.instances import Instances
from wsis_jax.core.masks import Mask

LabelMap = Int[np.ndarray, "h w"]  # 0 for background, VOID, or a number from 1
# VOC's colours: the bits of a number are dealt in turn to red, green and blue, from each one's top bit down.
PALETTE = np.array(
    [[sum((n >> 3 * bit + channel & 1) << 7 - bit for bit in range(3)) for channel in range(3)] for n in range(256)],
    np.uint8,
)


def read_label_map(path: Path, width: int, height: int) -> LabelMap:
    """A palette, grey or 16-bit PNG, or an RGB one in VOC's colours. Its top value means void."""
    try:
        with Image.open(path) as image:
            if image.size != (width, height):
                raise ValueError(f"it is {image.width} x {image.height}, but its image is {width} x {height}")
            values = np.asarray(image)
        values = _from_colours(values[..., :3]) if values.ndim == 3 else values
    except (OSError, SyntaxError, ValueError, Image.DecompressionBombError) as error:
        raise InputError(f"{path}: the mask cannot be read ({error})") from None
    return np.where(values == (255 if values.itemsize == 1 else 65535), VOID, values.astype(np.int32))


def write_label_map(path: Path, labels: LabelMap) -> None:
    """A palette PNG, or a 16-bit one where the numbers pass 254."""
    wide = labels.max(initial=0) > 254
    image = Image.fromarray(labels.astype(np.uint16 if wide else np.uint8))  # VOID wraps to the top value
    if not wide:
        image.putpalette(PALETTE.tobytes())
    path.parent.mkdir(parents=True, exist_ok=True)
    image.save(path, compress_type=zlib.Z_RLE)  # the fastest, and as small for maps of long runs


def _from_colours(rgb: np.ndarray) -> np.ndarray:
    weights = np.array([65536, 256, 1])
    numbers = {code: number for number, code in enumerate((PALETTE @ weights).tolist())}
    codes, inverse = np.unique(rgb @ weights, return_inverse=True)
    if unknown := [code for code in codes.tolist() if code not in numbers]:
        raise ValueError(f"the colour #{unknown[0]:06x} is not in VOC's palette")
    return np.array([numbers[code] for code in codes.tolist()], np.uint8)[inverse].reshape(rgb.shape[:2])


def split_masks(labels: LabelMap, count: int = 0) -> list[Mask]:
    """The mask of each number from 1 to the largest, or to `count` if that is larger."""
    from scipy.ndimage import find_objects  # slow to load, and only datasets with masks need it

    count = max(count, int(labels.max(initial=0)))
    spans = find_objects(labels, max(count, 1))[:count]
    return [
        Mask((labels[span] == number).view(np.uint8), span[1].start, span[0].start) if span else Mask.empty()
        for number, span in enumerate(spans, 1)
    ]


def class_regions(classes: LabelMap) -> Instances:
    """A class map as one object for each class that it has. Its void pixels are a crowd."""
    found = [(number, mask) for number, mask in enumerate(split_masks(classes)) if mask.pixels.size]
    if has_void := bool(classes.min() == VOID):
        found.append((0, Mask.tight(classes == VOID)))
    masks, class_id = tuple(mask for _, mask in found), np.array([number for number, _ in found], np.int64)
    return Instances(mask_boxes(masks), class_id, np.arange(len(found)) >= len(found) - has_void, masks=masks)


def pair_boxes(first: Boxes, second: Boxes, allowed: np.ndarray | bool = True) -> dict[int, int]:
    """The one-to-one pairs of overlapping boxes with the largest total IoU."""
    from scipy.optimize import linear_sum_assignment

    overlap = box_iou(first, second) * allowed
    pairs = zip(*linear_sum_assignment(overlap, maximize=True), strict=True)
    return {int(row): int(column) for row, column in pairs if overlap[row, column] > 0}


def mask_boxes(masks: Sequence[Mask]) -> Boxes:
    return np.array([mask.window for mask in masks], float).reshape(-1, 4)
