"""YOLO's sum of squared errors (Redmon et al. 2016, eq. 3), for one image."""

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int
from ml_collections import ConfigDict

from wsis_jax.models.yolo.network import Grid
from wsis_jax.ops.boxes import centres, iou, mostly_inside, sides


def yolo_loss(
    grid: Grid, predicted: Array, boxes: Float[Array, "g 4"], labels: Int[Array, " g"], config: ConfigDict
) -> dict[str, Float[Array, ""]]:
    """`predicted` are the grid's boxes. They and the true `boxes` are in shares of the canvas's sides."""
    rows, columns, count = grid.confidence.shape
    places = centres(boxes) * np.array((columns, rows))
    cells = jnp.clip(places.astype(int), 0, np.array((columns - 1, rows - 1)))
    (x, y), counted = cells.T, _first_in_cell(cells, labels > 0)
    overlaps = jax.lax.stop_gradient(iou(predicted[y, x], boxes[:, None]))
    codes = jnp.concatenate([places - cells - 0.5, jnp.sqrt(sides(boxes))], axis=-1)
    errors = ((grid.codes[y, x] - codes[:, None]) ** 2).sum(axis=-1)
    # The predictor that overlaps an object most is responsible for it; if none does, the nearest is.
    responsible = jax.nn.one_hot((overlaps - 1e-4 * errors).argmax(axis=1), count) * counted[:, None]
    idle = (1 - jnp.zeros_like(grid.confidence).at[y, x].add(responsible)) * ~_in_crowd(predicted, boxes, labels)
    wrong_class = (grid.classes[y, x] - jax.nn.one_hot(labels - 1, grid.classes.shape[-1])) ** 2
    return {
        "box": config.box_weight * (responsible * errors).sum(),
        "object": (responsible * (grid.confidence[y, x] - overlaps) ** 2).sum(),
        "no_object": config.no_object_weight * (idle * grid.confidence**2).sum(),
        "class": (counted[:, None] * wrong_class).sum(),
    }


def _first_in_cell(cells: Int[Array, "g 2"], present: Array) -> Array:
    """A cell has one class, so it learns one object."""
    return present & ~jnp.tril((cells[:, None] == cells).all(axis=-1) & present, -1).any(axis=1)


def _in_crowd(predicted: Array, boxes: Array, labels: Array) -> Array:
    return (mostly_inside(predicted[..., None, :], boxes) & (labels < 0)).any(axis=-1)
