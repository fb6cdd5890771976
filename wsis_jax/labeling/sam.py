"""SAM 2.1 as a labeller. It was pretrained on masks, so what it labels is not box-only."""

from collections import defaultdict
from concurrent.futures import Future
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
from PIL import Image

from wsis_jax.core.cache import content_key
from wsis_jax.core.errors import InputError
from wsis_jax.core.geometry import Box, Boxes, Window, pixel_window, widen
from wsis_jax.core.images import Rgb
from wsis_jax.core.resize import sample_grid
from wsis_jax.core.threads import Background
from wsis_jax.labeling.labeller import Prompts, SoftMask
from wsis_jax.labeling.table import SAM_WEIGHTS
from wsis_jax.models.compiled import IN_FLIGHT
from wsis_jax.models.devices import matmul_dtype, start_jax
from wsis_jax.models.pretrained import Pretrained
from wsis_jax.models.sam.encoder import CELL
from wsis_jax.models.sam.model import Candidates, Sam

DEFAULT_SIZE = 896  # its attention windows fill this size exactly, where most sizes need padding
_SIZES = range(256, 2049, CELL)
_MARGIN = 0.25  # of a box's sides: how far past it a mask may reach
_STABLE = 0.98
_HOLDS = {1024: 0.24}  # the published size is for the published masks, so only the clearest pixels are taken from them
_WANTED_SIDE = 96  # of a box in the input's pixels. One with under half of it gets a tile, if the image has the detail
_TILE_OVERLAP = 0.2


class Answer(NamedTuple):
    window: Window
    logits: np.ndarray  # only the cells under the window, so that hundreds of boxes take little memory
    extent: Box  # of those cells in the image
    quality: float


Pending = tuple[Future[list[Answer]], int]  # a tile's answers, and one box's place among them


class SamLabeller:
    name, pretrained_on_masks = "sam", True

    def __init__(self, weights: str | None = None, size: int | None = None) -> None:
        self.weights, self.size = Pretrained(weights or SAM_WEIGHTS), size or DEFAULT_SIZE
        if self.size not in _SIZES:
            raise InputError(f"--size {size}: sam takes a multiple of {CELL} from {_SIZES[0]} to {_SIZES[-1]}")
        self.key = content_key(self.name, 3, self.weights.key(), self.size)
        self.background = Background(IN_FLIGHT)

    @cached_property
    def model(self) -> Sam:
        start_jax()
        return Sam(self.weights, self.size, matmul_dtype())

    def prepare(self, image: Rgb, prompts: Prompts) -> list[Pending]:
        boxes, groups, pending = prompts.xyxy, defaultdict(list), dict[int, Pending]()
        for index, box in enumerate(boxes):
            groups[tile_for(box, image.shape[1], image.shape[0], self.size)].append(index)
        for tile, members in groups.items():
            answers = self.background.start(self._answers, self.model, image, tile, boxes[members])
            pending |= {index: (answers, place) for place, index in enumerate(members)}
        return [pending[index] for index in range(len(boxes))]

    def _answers(self, model: Sam, image: Rgb, tile: Window, boxes: Boxes) -> list[Answer]:
        square = Image.fromarray(image[tile.slices]).resize((self.size, self.size), Image.Resampling.BILINEAR)
        inside = boxes - tile[:2] * 2
        candidates = model(np.asarray(square), inside * self.size / ((tile.width, tile.height) * 2))
        return list(map(partial(_answer, tile), candidates, inside))

    def segment(self, prepared: list[Pending], index: int) -> SoftMask:
        answers, place = prepared[index]
        window, logits, extent, quality = answers.result()[place]
        return SoftMask.from_logits(window, sample_grid(logits, extent, window), quality, _HOLDS.get(self.size, 0))


def choose(candidates: Candidates) -> int:
    """SAM 2's own rule: its single answer, unless a small shift of the threshold changes that much."""
    logits, ious = candidates
    stable = np.count_nonzero(logits[0] > 0.05) >= _STABLE * np.count_nonzero(logits[0] > -0.05)
    return 0 if stable else 1 + int(ious[1:].argmax())


def tile_for(box: Box, width: int, height: int, size: int) -> Window:
    """The whole image, unless scaling that down would leave little of the box. Then it is one tile of a pyramid."""
    if max(width, height) < 2 * size:
        return Window(0, 0, width, height)
    sides = box[2:] - box[:2]
    least = max(size / 2, np.sqrt(sides.prod()) * size / _WANTED_SIDE, 4 * sides.max())
    cell = max(width, height) / 2 ** max(0, np.floor(np.log2(max(width, height) / least)))
    corner = (box[:2] + box[2:]) / 2 // cell * cell
    return pixel_window(widen(np.r_[corner, corner + cell], _TILE_OVERLAP), width, height)


def _answer(tile: Window, candidates: Candidates, box: Box) -> Answer:
    """`box` is in the tile's pixels, and the result in the image's."""
    best, width, height = choose(candidates), tile.width, tile.height
    logits, window = candidates[0][best], pixel_window(widen(box, _MARGIN, 2), width, height)
    cell = np.array((width, height) * 2) / len(logits)
    cells = pixel_window(widen(np.array(window) / cell, 0, 2), len(logits), len(logits))
    placed, extent = Window(*np.add(window, tile[:2] * 2).tolist()), np.array(cells) * cell + tile[:2] * 2
    return Answer(placed, logits[cells.slices].copy(), extent, float(candidates[1][best]))
