"""Generated scenes with known masks, for the demo: discs, triangles and crosses on a mottled ground."""

import colorsys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
from jaxtyping import Float, UInt8
from PIL import Image

from wsis_jax.core.dataset import Category, Dataset, Sample, Segmentation
from wsis_jax.core.files import atomic_path
from wsis_jax.core.images import Rgb
from wsis_jax.core.instances import Instances
from wsis_jax.core.masks import Mask
from wsis_jax.formats.labelmaps import mask_boxes
from wsis_jax.formats.shapes import ellipse, rotate
from wsis_jax.formats.write import write_dataset

SIDE = 128
_ARM = np.array([(1, -0.33), (1, 0.33), (0.33, 0.33)])
_OUTLINES = {
    "disc": ellipse((0, 0), (0.9, 0.9)),
    "triangle": np.array([(0, -1.15), (1, 0.58), (-1, 0.58)]),
    "cross": np.concatenate([_ARM @ np.linalg.matrix_power([[0, 1], [-1, 0]], turn) for turn in range(4)]),
}


def write_scenes(folder: Path, train: int = 600, val: int = 60, seed: int = 0) -> Path:
    """A COCO dataset with a train and a val split, unless `folder` already holds it. The result is its file."""
    if not folder.exists():
        with atomic_path(folder) as draft:
            (draft / "images").mkdir(parents=True)
            rng = np.random.default_rng(seed)
            samples = [_sample(draft, n, "train" if n < train else "val", rng) for n in range(train + val)]
            write_dataset(Dataset(tuple(samples), tuple(map(Category, _OUTLINES))), draft / "scenes.json")
    return folder / "scenes.json"


def _sample(folder: Path, number: int, split: str, rng: np.random.Generator) -> Sample:
    image, instances = draw_scene(rng)
    path = folder / "images" / f"{number:04}.png"
    Image.fromarray(image).save(path, compress_level=1)
    segmentation = Segmentation(instances.masks or ())
    return Sample(path.name, path, SIDE, SIDE, replace(instances, masks=None), lambda: segmentation, split)


def draw_scene(rng: np.random.Generator) -> tuple[Rgb, Instances]:
    ground = rng.uniform(60, 170, (5, 5, 1)) + rng.normal(0, 12, (5, 5, 3))
    image = cv2.resize(ground, (SIDE, SIDE), interpolation=cv2.INTER_CUBIC)
    classes, masks = [], []
    for class_id, pixels in _shapes(rng):
        image[pixels == 1] = 255 * np.array(colorsys.hsv_to_rgb(rng.random(), *rng.uniform(0.6, 1, 2)))
        classes.append(class_id)
        masks.append(Mask.tight(pixels))
    instances = replace(Instances.from_boxes(mask_boxes(masks), classes), masks=tuple(masks))
    return (image + rng.normal(0, 6, image.shape)).clip(0, 255).astype(np.uint8), instances


def _shapes(rng: np.random.Generator) -> Iterator[tuple[int, UInt8[np.ndarray, "h w"]]]:
    """Up to five that do not touch."""
    taken = np.zeros((SIDE, SIDE), np.uint8)
    for _ in range(5):
        class_id, radius = int(rng.integers(len(_OUTLINES))), rng.uniform(12, 28)
        outline: Float[np.ndarray, "n 2"] = rotate(list(_OUTLINES.values())[class_id], rng.uniform(-20, 20))
        corners = (outline * radius + rng.uniform(radius, SIDE - radius, 2)).round().astype(np.int32)
        pixels = cv2.fillPoly(np.zeros_like(taken), [corners], 1)
        if not (pixels & taken).any():
            taken |= pixels
            yield class_id, pixels
