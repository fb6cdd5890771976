"""DINOv2 (Oquab et al. 2023): a vision transformer pretrained without any label."""

from collections.abc import Sequence

import cv2
import jax
import jax.numpy as jnp
import numpy as np
from flax import nnx
from jax.typing import DTypeLike
from jaxtyping import Array, Float, UInt8

from wsis_jax.core.errors import InputError
from wsis_jax.models.layers import Dense, Frozen, LayerNorm, attention, freeze, gelu, imagenet_normalise, patches
from wsis_jax.models.pretrained import Pretrained, Tensors


class Block(nnx.Module):
    def __init__(self, tensors: Tensors, name: str, heads: int, dtype: DTypeLike) -> None:
        self.heads, self.dtype = heads, dtype
        self.norm1, self.norm2 = LayerNorm.load(tensors, f"{name}.norm1"), LayerNorm.load(tensors, f"{name}.norm2")
        self.query, self.key, self.value = (
            Dense.load(tensors, f"{name}.attention.attention.{part}", dtype) for part in ("query", "key", "value")
        )
        self.out = Dense.load(tensors, f"{name}.attention.output.dense", dtype)
        self.fc1, self.fc2 = (
            Dense.load(tensors, f"{name}.mlp.fc1", dtype),
            Dense.load(tensors, f"{name}.mlp.fc2", dtype),
        )
        self.gain1 = nnx.Param(jax.device_put(tensors[f"{name}.layer_scale1.lambda1"]))
        self.gain2 = nnx.Param(jax.device_put(tensors[f"{name}.layer_scale2.lambda1"]))

    @jax.jit  # so that the blocks are traced once for all, which shortens the start-up
    def __call__(self, x: Float[Array, "b t c"]) -> Float[Array, "b t c"]:
        normed = self.norm1(x)
        query, key, value = (
            part(normed).reshape(*x.shape[:2], self.heads, -1).swapaxes(1, 2)
            for part in (self.query, self.key, self.value)
        )
        x += self.gain1[...] * self.out(attention(query, key, value, self.dtype).swapaxes(1, 2).reshape(x.shape))
        return x + self.gain2[...] * self.fc2(gelu(self.fc1(self.norm2(x))))


class Dinov2(nnx.Module):
    """The normalised patch tokens after each of `layers` (counted from 1), side by side. Later blocks are dropped.

    With `frozen_layers`, the embedding and that many blocks do not train.
    """

    def __init__(
        self, weights: Pretrained, dtype: DTypeLike, layers: Sequence[int] = (), frozen_layers: int = 0
    ) -> None:
        config, tensors = weights.config(), weights.tensors()
        patch = tensors["embeddings.patch_embeddings.projection.weight"]
        self.layers = tuple(layers) or (config["num_hidden_layers"],)
        if not all(1 <= layer <= config["num_hidden_layers"] for layer in self.layers):
            raise InputError(f"{weights.source}: it has layers 1 to {config['num_hidden_layers']}, not {self.layers}")
        self.stride, self.channels = patch.shape[-1], len(patch) * len(self.layers)
        kernel = patch.transpose(2, 3, 1, 0).reshape(-1, len(patch))
        self.embed = Dense(kernel, tensors["embeddings.patch_embeddings.projection.bias"], dtype)
        positions = tensors["embeddings.position_embeddings"][0]
        side = round((len(positions) - 1) ** 0.5)
        self.class_token: nnx.Variable = nnx.Param(jax.device_put(tensors["embeddings.cls_token"][0] + positions[:1]))
        self.positions: nnx.Variable = nnx.Param(jax.device_put(positions[1:].reshape(side, side, -1)))
        heads = config["num_attention_heads"]
        self.blocks = nnx.List(Block(tensors, f"encoder.layer.{i}", heads, dtype) for i in range(max(self.layers)))
        self.norm = LayerNorm.load(tensors, "layernorm")
        if frozen_layers:
            self.class_token, self.positions = Frozen(self.class_token[...]), Frozen(self.positions[...])
            for part in [self.embed, *self.blocks[:frozen_layers]]:
                freeze(part)

    def __call__(self, images: UInt8[Array, "b height width 3"]) -> Float[Array, "b h w c"]:
        x = self.embed(patches(imagenet_normalise(images), self.stride))
        batch, rows, columns, _ = x.shape
        x = x.reshape(batch, rows * columns, -1) + self._positions(rows, columns)
        x = jnp.concatenate([jnp.broadcast_to(self.class_token[...], (batch, 1, x.shape[-1])), x], axis=1)
        taken = []
        for number, block in enumerate(self.blocks, start=1):
            x = block(x)
            if number in self.layers:
                taken.append(self.norm(x[:, 1:]))
        return jnp.concatenate(taken, axis=-1).reshape(batch, rows, columns, -1)

    def _positions(self, rows: int, columns: int) -> Float[Array, "t c"]:
        # OpenCV's bicubic kernel is PyTorch's, which the weights were made with; jax.image's is another.
        side = self.positions.shape[0]
        down, across = (
            cv2.resize(np.eye(side, dtype=np.float32), (side, size), interpolation=cv2.INTER_CUBIC)
            for size in (rows, columns)
        )
        return jnp.einsum("hy,wx,yxc->hwc", down, across, self.positions[...]).reshape(rows * columns, -1)
