"""The image encoder: Hiera (Ryali et al. 2023) and its feature pyramid."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import cv2
import jax
import jax.numpy as jnp
import numpy as np
from flax import nnx
from jax.typing import DTypeLike
from jaxtyping import Array, Float, UInt8

from wsis_jax.models.convolution import max_pool
from wsis_jax.models.layers import Dense, LayerNorm, attention, gelu, imagenet_normalise, patches
from wsis_jax.models.pretrained import Tensors

CELL = 32  # pixels: the stride of the last stage, and the reach of every window of the first two
_PATCH = 4
_TRUNK = "vision_encoder.backbone"

Grid = Float[Array, "h w c"]


class Features(NamedTuple):
    """One image at strides 4, 8 and 16. The finer two are grouped by the coarse token that they refine."""

    fine: Float[Array, "t*4 128"]
    middle: Float[Array, "t 256"]
    coarse: Float[Array, "t 256"]


class Layout(NamedTuple):
    stage: int
    heads: int
    window: int  # in the block's input tokens; 0 for attention over the whole image
    pools: bool  # it opens a stage, halving the grid and doubling the channels


class Block(nnx.Module):
    def __init__(self, tensors: Tensors, name: str, layout: Layout, dtype: DTypeLike) -> None:
        self.stage, self.heads, self.window, self.pools = layout
        self.dtype = dtype
        self.norm1, self.norm2 = (LayerNorm.load(tensors, f"{name}.layer_norm{i}") for i in (1, 2))
        kernels, biases = (np.split(tensors[f"{name}.attn.qkv.{part}"], 3) for part in ("weight", "bias"))
        self.query, self.key, self.value = (Dense(k.T, b, dtype) for k, b in zip(kernels, biases, strict=True))
        self.out = Dense.load(tensors, f"{name}.attn.proj", dtype)
        self.fc1, self.fc2 = (Dense.load(tensors, f"{name}.mlp.proj_{end}", dtype) for end in ("in", "out"))
        if self.pools:
            self.widen = Dense.load(tensors, f"{name}.proj", dtype)

    @jax.jit  # blocks of one shape are then traced once
    def __call__(self, x: Grid) -> Grid:
        normed = self.norm1(x)
        x = (max_pool(self.widen(normed), 2) if self.pools else x) + self.out(self._attend(normed))
        return x + self.fc2(gelu(self.fc1(self.norm2(x))))

    def _attend(self, x: Grid) -> Grid:
        query, window = self.query(x), self.window or len(x)
        # The published model pads before it projects. Padding with the bias afterwards is the same, for less work.
        key, value = (_to_windows(part(x), window, self.heads, part.bias[...]) for part in (self.key, self.value))
        if self.pools:
            query, window = max_pool(query, 2), window // 2
        attended = attention(_to_windows(query, window, self.heads), key, value, self.dtype)
        return _from_windows(attended, window, *query.shape[:2])


class Encoder(nnx.Module):
    """For square images of one size, a multiple of CELL."""

    def __init__(self, tensors: Tensors, config: dict[str, Any], size: int, dtype: DTypeLike) -> None:
        self.patch = nnx.Param(jax.device_put(tensors[f"{_TRUNK}.patch_embed.projection.weight"].transpose(2, 3, 1, 0)))
        self.positions = nnx.Param(jax.device_put(_positions(tensors, size // _PATCH)))
        self.blocks = nnx.List(
            Block(tensors, f"{_TRUNK}.blocks.{i}", layout, dtype) for i, layout in enumerate(_layouts(config))
        )
        self.fine, self.middle = (_skip_connection(tensors, level, dtype) for level in (0, 1))
        self.coarse, self.top = (Dense(*_pointwise(tensors, f"vision_encoder.neck.convs.{i}"), dtype) for i in (1, 0))

    def __call__(self, image: UInt8[Array, "size size 3"]) -> Features:
        x = jax.lax.conv_general_dilated(
            imagenet_normalise(image)[None],
            self.patch[...],
            window_strides=(_PATCH, _PATCH),
            padding=[(len(self.patch) // 2,) * 2] * 2,
            dimension_numbers=("NHWC", "HWIO", "NHWC"),
        )
        strips = (x[0] + self.positions[...]).reshape(-1, CELL // _PATCH, *x.shape[2:])
        # No early window crosses a strip, and a CPU is much faster on one strip at a time, which fits its cache.
        together = None if jax.default_backend() == "cpu" else len(strips)
        fine, middle, x = map(jax.lax.collapse, jax.lax.map(self._early, strips, batch_size=together), [0] * 3, [2] * 3)
        x = self._run(x, [block for block in self.blocks if block.stage == 2][1:])
        top = self.top(self._run(x, [block for block in self.blocks if block.stage == 3]))
        coarse = self.coarse(x) + top.repeat(2, axis=0).repeat(2, axis=1)
        return Features(jax.lax.collapse(fine, 0, 2), *(jax.lax.collapse(grid, 0, 2) for grid in (middle, coarse)))

    def _early(self, strip: Grid) -> tuple[Array, Array, Grid]:
        """The first two stages, with their skip connections, and the block that opens the third."""
        first = self._run(strip, [block for block in self.blocks if block.stage == 0])
        second = self._run(first, [block for block in self.blocks if block.stage == 1])
        third = next(block for block in self.blocks if block.stage == 2)(second)
        fine = _group(_group(self.fine(first)))
        return fine.reshape(len(fine), -1, fine.shape[-1] // 4), _group(self.middle(second)), third

    @staticmethod
    def _run(x: Grid, blocks: list[Block]) -> Grid:
        for block in blocks:
            x = block(x)
        return x


def _layouts(config: dict[str, Any]) -> Iterator[Layout]:
    stages = [stage for stage, count in enumerate(config["blocks_per_stage"]) for _ in range(count)]
    # A block that opens a stage still has the window of the stage before.
    for index, (before, stage) in enumerate(zip([0, *stages], stages, strict=False)):
        window = 0 if index in config["global_attention_blocks"] else config["window_size_per_stage"][before]
        yield Layout(stage, config["num_attention_heads_per_stage"][stage], window, stage != before)


def _positions(tensors: Tensors, side: int) -> Float[np.ndarray, "side side c"]:
    """The position embedding at this size, with the bias of the patch embedding."""
    background, window = tensors[f"{_TRUNK}.pos_embed"][0], tensors[f"{_TRUNK}.pos_embed_window"][0]
    # OpenCV's bicubic kernel is PyTorch's, which the weights were made with.
    planes = np.stack([cv2.resize(plane, (side, side), interpolation=cv2.INTER_CUBIC) for plane in background])
    planes += np.tile(window, (1, side // window.shape[1], side // window.shape[2]))
    return planes.transpose(1, 2, 0) + tensors[f"{_TRUNK}.patch_embed.projection.bias"]


def _pointwise(tensors: Tensors, name: str) -> tuple[Float[np.ndarray, "i o"], Float[np.ndarray, " o"]]:
    return tensors[f"{name}.weight"][:, :, 0, 0].T, tensors[f"{name}.bias"]


def _skip_connection(tensors: Tensors, level: int, dtype: DTypeLike) -> Dense:
    """The pyramid's projection and then the decoder's, as one: the 256 channels between them are never made."""
    first, first_bias = _pointwise(tensors, f"vision_encoder.neck.convs.{3 - level}")
    second, second_bias = _pointwise(tensors, f"mask_decoder.conv_s{level}")
    return Dense(first @ second, first_bias @ second + second_bias, dtype)


def _group(x: Grid) -> Float[Array, "h/2 w/2 4*c"]:
    return patches(x[None], 2)[0]


def _to_windows(x: Grid, window: int, heads: int, fill: Array | float = 0.0) -> Float[Array, "windows heads t d"]:
    if x.shape[0] % window or x.shape[1] % window:
        x = jnp.pad(x - fill, ((0, -x.shape[0] % window), (0, -x.shape[1] % window), (0, 0))) + fill
    x = x.reshape(x.shape[0] // window, window, x.shape[1] // window, window, heads, -1)
    return x.transpose(0, 2, 4, 1, 3, 5).reshape(-1, heads, window * window, x.shape[-1])


def _from_windows(x: Float[Array, "windows heads t d"], window: int, height: int, width: int) -> Grid:
    rows = -(-height // window)
    x = x.reshape(rows, -1, x.shape[1], window, window, x.shape[-1]).transpose(0, 3, 1, 4, 2, 5)
    return x.reshape(rows * window, x.shape[2] * window, -1)[:height, :width]
