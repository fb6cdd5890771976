"""The weights of the Multi-task Network Cascade (Dai et al. 2016; Schmidt 2017, 2.6 and 4.1.2.3)."""

from itertools import pairwise
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from flax import nnx
from jax.typing import DTypeLike
from jaxtyping import Array, Float
from ml_collections import ConfigDict

from wsis_jax.core.errors import InputError
from wsis_jax.models.backbones.table import Backbone
from wsis_jax.models.cascade.outline import OutlineHead
from wsis_jax.models.convolution import Conv, Maps, max_pool
from wsis_jax.models.layers import Dense, LayerNorm
from wsis_jax.ops.warp import resize, warp


class Outputs(NamedTuple):
    """What a pair of stages, 2 and 3 or 4 and 5, says of each RoI. Class 0 is the background."""

    mask_logits: Float[Array, "b r m m"]
    box_logits: Float[Array, "b r classes+1"]  # that the box is an object of each class
    instance_logits: Float[Array, "b r classes+1"]  # that the mask is one
    deltas: Float[Array, "b r classes 4"]


class Levels(NamedTuple):
    wide: Maps  # what the neck's last pointwise layer reads
    maps: Maps  # its output


class Neck(nnx.Module):
    """Narrows a frozen backbone's features, which makes warping cheap, and lets neighbouring cells mix."""

    def __init__(self, inputs: int, config: ConfigDict, dtype: DTypeLike, rng: np.random.Generator) -> None:
        widths = (inputs, *config.neck_widths)
        self.channels = width = widths[-1]
        self.wide_channels = widths[-2:][0]
        self.layers = nnx.List(Dense.new(first, second, dtype, rng) for first, second in pairwise(widths))
        self.norms = nnx.List(LayerNorm.new(size) for size in config.neck_widths)
        self.convs = nnx.List(
            Conv.new(3, width, width, dtype, rng, std=0.01, dilation=d) for d in config.neck_dilations
        )

    def __call__(self, x: Maps) -> Levels:
        wide = x
        for number, (layer, norm) in enumerate(zip(self.layers, self.norms, strict=True)):
            wide = jax.nn.relu(x) if number else x
            x = norm(layer(wide))
        for conv in self.convs:
            x += conv(jax.nn.relu(x))
        return Levels(wide, x)


class Rpn(nnx.Module):
    """Stage 1: for each anchor, the logit that it holds an object, and the way to that object's box."""

    def __init__(self, inputs: int, width: int, shapes: int, dtype: DTypeLike, rng: np.random.Generator) -> None:
        self.conv = Conv.new(3, inputs, width, dtype, rng, std=0.01)
        self.out = Dense.new(width, 5 * shapes, dtype, rng, std=0.01)

    def __call__(self, maps: Maps) -> Float[Array, "b n 5"]:
        return self.out(jax.nn.relu(self.conv(maps))).reshape(len(maps), -1, 5)


class MaskHead(nnx.Module):
    """Stages 2 and 4: a class-agnostic mask from two fully connected layers."""

    def __init__(self, channels: int, config: ConfigDict, dtype: DTypeLike, rng: np.random.Generator) -> None:
        self.size = config.size
        self.hidden = Dense.new(config.input_size**2 * channels, config.width, dtype, rng, std=config.first_std)
        self.out = Dense.new(config.width, config.size**2, dtype, rng, std=0.001)
        self.filter = Dense.new(config.width, channels, dtype, rng, std=0.001) if config.dot_product else None

    def __call__(self, rois: Float[Array, "b r s s c"]) -> Float[Array, "b r m m"]:
        hidden = jax.nn.relu(self.hidden(jax.lax.collapse(rois, 2)))
        logits = self.out(hidden).reshape(*rois.shape[:2], self.size, self.size)
        if self.filter is None:
            return logits
        return logits + resize((rois * self.filter(hidden)[:, :, None, None]).sum(axis=-1), self.size)


class Pathway(nnx.Module):
    def __init__(self, first: Dense, second: Dense) -> None:
        self.first, self.second = first, second

    def __call__(self, rois: Float[Array, "b r s s c"]) -> Float[Array, "b r width"]:
        return jax.nn.relu(self.second(jax.nn.relu(self.first(jax.lax.collapse(rois, 2)))))


class Cascade(nnx.Module):
    """Stages 4 and 5 are a second call of `stages`, so they share every weight with 2 and 3."""

    def __init__(
        self, backbone: Backbone, config: ConfigDict, classes: int, dtype: DTypeLike, rng: np.random.Generator
    ) -> None:
        self.stride, self.dtype = backbone.stride, dtype
        self.warp_size, self.mask_input, self.class_input = config.warp_size, config.mask.input_size, config.class_input
        self.neck = Neck(backbone.channels, config, dtype, rng)
        scales, ratios = len(config.rpn.anchor_scales), len(config.rpn.anchor_ratios)
        self.rpn = Rpn(self.neck.channels, config.rpn.width, scales * ratios, dtype, rng)
        self.mask = MaskHead(self.neck.channels, config.mask, dtype, rng)
        self.plain, self.masked = (_pathway(backbone, self.neck.channels, config, dtype, rng) for _ in range(2))
        width = 2 * self.plain.second.bias.shape[0]
        self.box_class, self.instance_class = (Dense.new(width, classes + 1, dtype, rng, std=0.01) for _ in range(2))
        self.deltas = Dense.new(width, 4 * classes, dtype, rng, std=0.001)
        outline = self.neck.wide_channels, self.stride, config.outline
        self.outline = OutlineHead(*outline, dtype, rng) if config.outline.width else None

    def proposals(self, levels: Levels) -> tuple[Float[Array, "b n"], Float[Array, "b n 4"]]:
        """Stage 1's logits and deltas, in the order of `flow.anchors_of`."""
        values = self.rpn(levels.maps)
        return values[..., 0], values[..., 1:]

    def stages(self, levels: Levels, boxes: Float[Array, "b r 4"]) -> Outputs:
        rois = warp(levels.maps, boxes / self.stride, self.warp_size, self.dtype)
        rois = max_pool(rois, self.warp_size // self.mask_input)
        mask_logits = self.mask(rois)
        masked = rois * resize(jax.nn.sigmoid(mask_logits), self.mask_input)[..., None]
        factor = self.mask_input // self.class_input
        joined = jnp.concatenate([self.plain(max_pool(rois, factor)), self.masked(max_pool(masked, factor))], axis=-1)
        deltas = self.deltas(joined).reshape(*boxes.shape[:2], -1, 4)
        return Outputs(mask_logits, self.box_class(joined), self.instance_class(joined), deltas)


def _pathway(
    backbone: Backbone, channels: int, config: ConfigDict, dtype: DTypeLike, rng: np.random.Generator
) -> Pathway:
    inputs, width = config.class_input**2 * channels, config.pathway_width
    if width:
        return Pathway(Dense.new(inputs, width, dtype, rng, std=inputs**-0.5), Dense.new(width, width, dtype, rng))
    first, second = backbone.top_layers() if hasattr(backbone, "top_layers") else (None, None)
    if first is None or second is None or first.kernel.shape[0] != inputs:
        raise InputError("cascade.pathway_width 0 takes fc6 and fc7, which need vgg16, no neck and a class_input of 7")
    return Pathway(first, second)
