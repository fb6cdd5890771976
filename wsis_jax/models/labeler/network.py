"""A class-agnostic mask head on frozen features, and the classifier that helps to teach it."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from flax import nnx
from jax.typing import DTypeLike
from jaxtyping import Array, Float
from ml_collections import ConfigDict

from wsis_jax.models.backbones.colours import split_colours
from wsis_jax.models.layers import Dense, unpatch
from wsis_jax.ops.affinity import Plane, Similarity, colour_field, inside_share, similarity
from wsis_jax.ops.boxes import area, coverage
from wsis_jax.ops.warp import resize

Tokens = Float[Array, "b h w d"]
CropBoxes = Float[Array, "b n 4"]  # in shares of the crop's side; the object's own comes first
_TYPICAL_SHARE = 0.6  # the `inside_share` that best parts an object from the rest of its box
_SURE = 6.0  # the most that a logit counts before colour has its say


class Crops(NamedTuple):
    """What the head and its teachers read of each crop, whichever box they are asked about."""

    features: Tokens
    deepest: Tokens  # the last layer's features
    alike: Similarity
    colours: Float[Array, "b 4*h 4*w 3"]

    @classmethod
    def of(cls, outputs: Float[Array, "b h w c"], layers: int, dtype: DTypeLike) -> "Crops":
        features, colours = split_colours(outputs)
        deepest = features[..., -features.shape[-1] // layers :]
        return cls(features, deepest, similarity(deepest, dtype), colours)

    def objectness(self, box: Float[Array, "b 4"]) -> Plane:
        """Without any training: over 0 where a cell is more like the box's inside than its surroundings."""
        return inside_share(self.alike, coverage(box, self.features.shape[1])) - _TYPICAL_SHARE


class Block(nnx.Module):
    """Each cell is gated by a summary of the object and of its surroundings, and then passes an MLP."""

    def __init__(self, width: int, dtype: DTypeLike, rng: np.random.Generator) -> None:
        self.gate = Dense.new(2 * width, width, dtype, rng, std=0.3 * (2 * width) ** -0.5)
        self.up = Dense.new(width, 2 * width, dtype, rng, std=width**-0.5)
        self.down = Dense.new(2 * width, width, dtype, rng, std=0.3 * (2 * width) ** -0.5)

    def __call__(self, x: Tokens, regions: Float[Array, "b 2 h w"]) -> Tokens:
        normed = _normalise(x)
        x += normed * self.gate(_summary(normed, regions))
        return x + self.down(jax.nn.relu(self.up(_normalise(x))))


class MaskHead(nnx.Module):
    """It is never told where a cell lies in its box, so it learns appearance and not an average shape."""

    def __init__(self, channels: int, config: ConfigDict, dtype: DTypeLike, rng: np.random.Generator) -> None:
        width = config.width
        self.embed = Dense.new(channels, width, dtype, rng, std=0.5 * channels**-0.5)
        self.cues = Dense.new(3, width, dtype, rng, std=0.15)
        self.blocks = nnx.List(Block(width, dtype, rng) for _ in range(config.blocks))
        self.filter = Dense.new(2 * width, width, dtype, rng, std=0.1 * (2 * width) ** -0.5)
        self.quarters = Dense.new(width, 4, dtype, rng, std=0.1 * width**-0.5)

    def __call__(self, crops: Crops, boxes: CropBoxes) -> Float[Array, "b 2*h 2*w"]:
        cells, objectness = crops.features.shape[1], crops.objectness(boxes[:, 0])
        covered = coverage(boxes, cells)
        inside, others = covered[:, 0], covered[:, 1:]
        smaller = (area(boxes[:, 1:]) < area(boxes[:, :1]))[..., None, None]
        cues = jnp.stack([4 * objectness, (others * smaller).max(axis=1), (others * ~smaller).max(axis=1)], axis=-1)
        regions = jnp.stack([inside * (objectness + _TYPICAL_SHARE) ** 2, 1 - inside], axis=1)
        x = self.embed(crops.features) + self.cues(cues)
        for block in self.blocks:
            x = block(x, regions)
        x = _normalise(x)
        quarters = self.quarters(x)
        whole = (x * self.filter(_summary(x, regions))).sum(axis=-1) * x.shape[-1] ** -0.5 + quarters.mean(axis=-1)
        return resize(whole, 2 * cells) + unpatch(quarters, 2)[..., 0]


class Labeler(nnx.Module):
    """Only `mask` labels. `classes` tells training which cells of a box belong to some other kind of object."""

    def __init__(self, mask: MaskHead, classes: Dense) -> None:
        self.mask, self.classes = mask, classes


def follow_colours(logits: Plane, colours: Array, box: Float[Array, "b 4"], config: ConfigDict) -> Plane:
    """Logits at the size of `colours`, whose outline has moved to the colour edges and lies inside the box."""
    side = colours.shape[1]
    logits = jnp.where(coverage(box, side) > 0.25, resize(logits, side).clip(-_SURE, _SURE), -8.0)
    return colour_field(logits, colours, config.reaches, config.weight, config.sigma, config.steps)


def _normalise(x: Tokens) -> Tokens:
    return jax.nn.standardize(x, epsilon=1e-5)


def _summary(x: Tokens, regions: Float[Array, "b 2 h w"]) -> Float[Array, "b 1 1 2*d"]:
    means = jnp.einsum("brhw,bhwd->brd", regions, x) / (regions.sum(axis=(2, 3))[..., None] + 1e-3)
    return means.reshape(len(x), 1, 1, -1)
