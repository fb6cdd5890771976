"""The prompt encoder and the mask decoder, for one box."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from flax import nnx
from jax.typing import DTypeLike
from jaxtyping import Array, Float

from wsis_jax.models.layers import Dense, LayerNorm, attention, gelu
from wsis_jax.models.pretrained import Tensors
from wsis_jax.models.sam.encoder import Features
from wsis_jax.ops.matmul import matmul

STRIDE = 16
_EPSILON = 1e-5  # of the transformer's norms
_IOU_TOKEN, _FIRST_MASK_TOKEN = 1, 2

Tokens = Float[Array, "n c"]
Pixels = Float[Array, "t c"]


class Attention(nnx.Module):
    """Attention among a box's nine tokens, or between them and the image's thousands.

    The image is never projected. Its projections are applied to the tokens instead, which is the same sum in
    another order, and leaves two plain matmuls over the image for all heads together.
    """

    def __init__(self, tensors: Tensors, name: str, heads: int, dtype: DTypeLike) -> None:
        self.heads, self.dtype = heads, dtype
        self.query, self.key, self.value, self.out = (Dense.load(tensors, f"{name}.{p}_proj", dtype) for p in "qkvo")

    def among_tokens(self, placed: Tokens, tokens: Tokens) -> Tokens:
        query, key, value = (self._split(x)[None] for x in (self.query(placed), self.key(placed), self.value(tokens)))
        return self.out(self._join(attention(query, key, value, self.dtype)[0]))

    def read_image(self, tokens: Tokens, placed: Pixels, image: Pixels) -> Tokens:
        # The key's bias adds the same to all of a token's logits, so the softmax drops it.
        weights = jax.nn.softmax(self._logits(self._split(self.query(tokens)), self.key, placed))
        pooled = matmul(jax.lax.collapse(weights, 0, 2), image, self.dtype).reshape(*weights.shape[:2], -1)
        values = matmul(pooled, self._split(self.value.kernel[...]), self.dtype)
        return self.out(self._join(values) + self.value.bias[...])

    def write_image(self, image: Pixels, placed: Tokens, tokens: Tokens) -> Pixels:
        keys = self._split(self.key(placed))
        bias = (keys * self._split(self.query.bias[...][None])).sum(axis=-1, keepdims=True) * keys.shape[-1] ** -0.5
        weights = jax.nn.softmax(self._logits(keys, self.query, image) + bias, axis=1)
        out = self.out.kernel[...].reshape(self.heads, keys.shape[-1], -1)
        values = matmul(self._split(self.value(tokens)), out, self.dtype)
        return (
            matmul(jax.lax.collapse(weights, 0, 2).T, jax.lax.collapse(values, 0, 2), self.dtype) + self.out.bias[...]
        )

    def _logits(self, tokens: Float[Array, "heads n d"], project: Dense, image: Pixels) -> Float[Array, "heads n t"]:
        probes = matmul(tokens * tokens.shape[-1] ** -0.5, self._split(project.kernel[...]).mT, self.dtype)
        return matmul(jax.lax.collapse(probes, 0, 2), image.T, self.dtype).reshape(*tokens.shape[:2], -1)

    def _split(self, x: Float[Array, "n c"]) -> Float[Array, "heads n d"]:
        return x.reshape(len(x), self.heads, -1).swapaxes(0, 1)

    def _join(self, x: Float[Array, "heads n d"]) -> Float[Array, "n c"]:
        return x.swapaxes(0, 1).reshape(x.shape[1], -1)


class Mlp(nnx.Module):
    def __init__(self, tensors: Tensors, name: str, depth: int, dtype: DTypeLike) -> None:
        names = ["proj_in", *(f"layers.{i}" for i in range(depth - 2)), "proj_out"]
        self.layers = nnx.List(Dense.load(tensors, f"{name}.{layer}", dtype) for layer in names)

    def __call__(self, x: Array) -> Array:
        *hidden, last = self.layers
        for layer in hidden:
            x = jax.nn.relu(layer(x))
        return last(x)


class TwoWayBlock(nnx.Module):
    def __init__(self, tensors: Tensors, index: int, heads: int, dtype: DTypeLike) -> None:
        name, self.first = f"mask_decoder.transformer.layers.{index}", index == 0
        self.mix, self.read, self.write = (
            Attention(tensors, f"{name}.{part}", heads, dtype)
            for part in ("self_attn", "cross_attn_token_to_image", "cross_attn_image_to_token")
        )
        self.mlp = Mlp(tensors, f"{name}.mlp", 2, dtype)
        self.norms = nnx.List(LayerNorm.load(tensors, f"{name}.layer_norm{i}", _EPSILON) for i in (1, 2, 3, 4))

    def __call__(self, tokens: Tokens, image: Pixels, prompt: Tokens, positions: Pixels) -> tuple[Tokens, Pixels]:
        if self.first:
            tokens = self.norms[0](self.mix.among_tokens(tokens, tokens))
        else:
            tokens = self.norms[0](tokens + self.mix.among_tokens(tokens + prompt, tokens))
        placed = image + positions
        tokens = self.norms[1](tokens + self.read.read_image(tokens + prompt, placed, image))
        tokens = self.norms[2](tokens + self.mlp(tokens))
        return tokens, self.norms[3](image + self.write.write_image(placed, tokens + prompt, tokens))


class Prompt(nnx.Module):
    """The tokens that ask for a box's masks, and the positions of the image's tokens in the same code."""

    def __init__(self, tensors: Tensors, size: int) -> None:
        self.size = size
        outputs = [tensors[f"mask_decoder.{name}.weight"] for name in ("obj_score_token", "iou_token", "mask_tokens")]
        self.outputs = nnx.Param(jax.device_put(np.concatenate(outputs)))
        self.corners = nnx.Param(jax.device_put(tensors["prompt_encoder.point_embed.weight"][2:]))
        self.end = nnx.Param(jax.device_put(tensors["prompt_encoder.not_a_point_embed.weight"]))
        self.frequencies = nnx.Param(jax.device_put(tensors["prompt_encoder.shared_embedding.positional_embedding"]))
        centres = (np.arange(size // STRIDE, dtype=np.float32) + 0.5) * STRIDE / size
        grid = np.stack(np.meshgrid(centres, centres), axis=-1).reshape(-1, 2)
        self.positions = nnx.Param(
            jax.device_put(_fourier(grid, tensors["shared_image_embedding.positional_embedding"]))
        )

    def __call__(self, box: Float[Array, "4"]) -> Tokens:
        corners = _fourier((box.reshape(2, 2) + 0.5) / self.size, self.frequencies[...]) + self.corners[...]
        return jnp.concatenate([self.outputs[...], corners, self.end[...]])


class Upscaler(nnx.Module):
    """Two transposed convolutions of size and stride 2, which are matmuls that give each token four children."""

    def __init__(self, tensors: Tensors, dtype: DTypeLike) -> None:
        self.first, self.second = (self._load(tensors, f"mask_decoder.upscale_conv{i}", dtype) for i in (1, 2))
        self.norm = LayerNorm.load(tensors, "mask_decoder.upscale_layer_norm")

    @staticmethod
    def _load(tensors: Tensors, name: str, dtype: DTypeLike) -> Dense:
        kernel = tensors[f"{name}.weight"]
        return Dense(kernel.transpose(0, 2, 3, 1).reshape(len(kernel), -1), np.tile(tensors[f"{name}.bias"], 4), dtype)

    def __call__(self, image: Pixels, features: Features) -> Float[Array, "t*16 32"]:
        x = gelu(self.norm((self.first(image) + features.middle).reshape(4 * len(image), -1)))
        return gelu(self.second(x) + features.fine).reshape(16 * len(image), -1)


class Decoder(nnx.Module):
    def __init__(self, tensors: Tensors, config: dict[str, Any], size: int, dtype: DTypeLike) -> None:
        heads, name = config["num_attention_heads"], "mask_decoder.transformer"
        self.side, self.dtype = size // STRIDE, dtype
        self.prompt, self.upscale = Prompt(tensors, size), Upscaler(tensors, dtype)
        # What tells the model that there is no earlier frame and no mask in the prompt.
        alone = tensors["no_memory_embedding"][0] + tensors["prompt_encoder.no_mask_embed.weight"]
        self.alone = nnx.Param(jax.device_put(alone))
        self.blocks = nnx.List(TwoWayBlock(tensors, i, heads, dtype) for i in range(config["num_hidden_layers"]))
        self.read = Attention(tensors, f"{name}.final_attn_token_to_image", heads, dtype)
        self.norm = LayerNorm.load(tensors, f"{name}.layer_norm_final_attn", _EPSILON)
        self.iou = Mlp(tensors, "mask_decoder.iou_prediction_head", config["iou_head_depth"], dtype)
        self.filters = nnx.List(
            Mlp(tensors, f"mask_decoder.output_hypernetworks_mlps.{i}", 3, dtype)
            for i in range(config["num_multimask_outputs"] + 1)
        )

    def __call__(
        self, features: Features, box: Float[Array, "4"]
    ) -> tuple[Float[Array, "masks size/4 size/4"], Float[Array, " masks"]]:
        """The logits of each candidate mask, and its predicted IoU, for a box in the input's pixels."""
        prompt, positions = self.prompt(box), self.prompt.positions[...]
        tokens, image = prompt, features.coarse + self.alone[...]
        for block in self.blocks:
            tokens, image = block(tokens, image, prompt, positions)
        tokens = self.norm(tokens + self.read.read_image(tokens + prompt, image + positions, image))
        filters = jnp.stack([mlp(tokens[_FIRST_MASK_TOKEN + i]) for i, mlp in enumerate(self.filters)], axis=1)
        logits = matmul(self.upscale(image, features), filters, self.dtype)
        logits = logits.reshape(self.side, self.side, 2, 2, 2, 2, -1).transpose(6, 0, 2, 4, 1, 3, 5)
        return logits.reshape(-1, 4 * self.side, 4 * self.side), jax.nn.sigmoid(self.iou(tokens[_IOU_TOKEN]))


def _fourier(points: Float[Array | np.ndarray, "n 2"], frequencies: Float[Array | np.ndarray, "2 f"]) -> Any:
    """Random Fourier features of points in the unit square, in the library that the points are in."""
    xp = points.__array_namespace__()
    # A sum in place of a matmul, which accelerators would round.
    angles = 2 * np.pi * ((2 * points - 1)[:, :, None] * frequencies).sum(axis=1)
    return xp.concatenate([xp.sin(angles), xp.cos(angles)], axis=-1)
