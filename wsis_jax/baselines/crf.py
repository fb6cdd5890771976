"""DenseCRF (Krähenbühl and Koltun 2011; Schmidt 2017, eq. 4.18): mean field over all pairs of pixels."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from jaxtyping import Float, Int
from numba import njit

from wsis_jax.baselines import lanes
from wsis_jax.baselines.lattice import Lattice, blur
from wsis_jax.core.images import Rgb

_ABSENT = -1e4  # the logit of the labels that pad a row


@dataclass(frozen=True)
class CrfSettings:
    """The defaults are DeepLab's."""

    steps: int = 10
    smooth_weight: float = 3.0
    smooth_sigma: float = 3.0
    colour_weight: float = 4.0
    place_sigma: float = 121.0
    colour_sigma: float = 5.0


class DenseCrf:
    """The pairwise terms of one image, which any number of unary terms can then use."""

    def __init__(self, image: Rgb, settings: CrfSettings | None = None) -> None:
        self.settings = settings = settings or CrfSettings()
        points = np.empty((5, *image.shape[:2]), np.float32)
        points[0], points[1] = np.arange(image.shape[1]), np.arange(image.shape[0])[:, None]
        points[2:] = np.moveaxis(image, -1, 0)
        sigmas = np.array([settings.place_sigma] * 2 + [settings.colour_sigma] * 3, np.float32)[:, None]
        self._smooth = Lattice.of(points[:2].reshape(2, -1) / np.float32(settings.smooth_sigma))
        self._colour = Lattice.of(points.reshape(5, -1) / sigmas)

    def infer(self, logits: Float[np.ndarray, "h w labels"]) -> Float[np.ndarray, "h w labels"]:
        """Each label's probability. `logits` are the negated unary terms."""
        labels, settings = logits.shape[-1], self.settings
        groups = (0,) * -(-labels // lanes.WIDTH)  # a tuple's length is known when it compiles, so loops unroll
        rows = lanes.aligned_zeros(logits.size // labels, len(groups) * lanes.WIDTH)
        rows[:, :labels], rows[:, labels:] = logits.reshape(-1, labels), _ABSENT
        lattices, gains = (self._smooth, self._colour), (settings.smooth_weight, settings.colour_weight)
        messages = [lanes.aligned_zeros(lattice.vertices, rows.shape[1]) for lattice in lattices]
        chunk = lanes.aligned_zeros(64, rows.shape[1])
        for _ in range(settings.steps):
            spread = [lanes.aligned_zeros(*values.shape) for values in messages]
            _sweep(rows, groups, chunk, *lattices, *messages, *spread, False)
            for values, lattice, gain in zip(spread, lattices, gains, strict=True):
                blur(values, lattice.neighbours, float(gain))
            messages = spread
        _sweep(rows, groups, chunk, *lattices, *messages, *messages, True)
        return rows[:, :labels].reshape(logits.shape)

    def foreground(self, log_odds: Float[np.ndarray, "h w"]) -> Float[np.ndarray, "h w"]:
        """`infer` for an object against its background."""
        return self.infer(np.stack([log_odds, np.zeros_like(log_odds)], axis=-1))[..., 0]


def refine_map(image: Rgb, labels: Int[np.ndarray, "h w"], trust: float = 0.7) -> Int[np.ndarray, "h w"]:
    """A map of labels after the CRF, where each pixel's own label starts with the probability `trust`."""
    present, places = np.unique(labels, return_inverse=True)
    if len(present) == 1:
        return labels
    lead = np.float32(np.log(trust * (len(present) - 1) / (1 - trust)))
    logits = (places.reshape(*labels.shape, 1) == np.arange(len(present))) * lead
    return present[DenseCrf(image).infer(logits).argmax(axis=-1)]


@njit(nogil=True, cache=True, error_model="numpy", _nrt=False)  # type: ignore[call-overload]
def _sweep(
    logits: np.ndarray,
    groups: tuple,
    rows: np.ndarray,
    smooth: Lattice,
    colour: Lattice,
    from_smooth: np.ndarray,
    from_colour: np.ndarray,
    to_smooth: np.ndarray,
    to_colour: np.ndarray,
    last: bool,
) -> None:
    """Each pixel reads both lattices, takes a softmax, and spreads it for the next step, so that no step stores the
    probabilities. The last puts them in place of the logits."""
    blocks, chunk = len(groups), len(rows)
    (near, near_weights, _), (alike, alike_weights, _) = smooth, colour
    for start in range(0, len(logits), chunk):
        size = min(chunk, len(logits) - start)
        for i in range(size):
            point, top = np.uint64(start + i), lanes.fill(-np.inf)
            for block in range(blocks):
                value = lanes.load(logits, (start + i) * blocks + block)
                for k in range(3):
                    vertex = lanes.load(from_smooth, near[point, k] * blocks + block)
                    value = lanes.multiply_add(vertex, lanes.fill(near_weights[point, k]), value)
                for k in range(6):
                    vertex = lanes.load(from_colour, alike[point, k] * blocks + block)
                    value = lanes.multiply_add(vertex, lanes.fill(alike_weights[point, k]), value)
                lanes.store(rows, i * blocks + block, value)
                top = lanes.maximum(top, value)
            top = lanes.peak(top)
            for block in range(blocks):
                lanes.store(rows, i * blocks + block, lanes.subtract(lanes.load(rows, i * blocks + block), top))
        for own in range(size * blocks):
            lanes.store(rows, own, _exp(lanes.load(rows, own)))
        for i in range(size):
            total = lanes.fill(0)
            for block in range(blocks):
                total = lanes.add(total, lanes.load(rows, i * blocks + block))
            scale = lanes.divide(lanes.fill(1), lanes.total(total))
            for block in range(blocks):
                lanes.store(rows, i * blocks + block, lanes.multiply(lanes.load(rows, i * blocks + block), scale))
        if last:
            for own in range(size * blocks):
                lanes.store(logits, start * blocks + own, lanes.load(rows, own))
        else:
            _spread(rows, blocks, near[start : start + size], near_weights[start:], 3, to_smooth)
            _spread(rows, blocks, alike[start : start + size], alike_weights[start:], 6, to_colour)


@njit(inline="always")
def _spread(
    rows: np.ndarray, blocks: int, corners: np.ndarray, weights: np.ndarray, count: int, vertices: np.ndarray
) -> None:
    for i in range(len(corners)):
        for k in range(count):
            first, weight = corners[i, k] * blocks, lanes.fill(weights[i, k])
            for block in range(blocks):
                value = lanes.multiply_add(
                    lanes.load(rows, i * blocks + block), weight, lanes.load(vertices, first + block)
                )
                lanes.store(vertices, first + block, value)


@njit(inline="always")
def _exp(x: Any) -> Any:
    """For x up to 0: a short series at x / 32, squared five times."""
    small = lanes.multiply(lanes.maximum(x, lanes.fill(-24)), lanes.fill(1 / 32))
    result = lanes.multiply_add(small, lanes.fill(1 / 24), lanes.fill(1 / 6))
    result = lanes.multiply_add(small, result, lanes.fill(0.5))
    result = lanes.multiply_add(small, lanes.multiply_add(small, result, lanes.fill(1)), lanes.fill(1))
    for _ in range(5):
        result = lanes.multiply(result, result)
    return result
