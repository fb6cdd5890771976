"""DeepMask's two branches (Pinheiro et al. 2015, section 3.1)."""

import jax
import jax.numpy as jnp
import numpy as np
from flax import nnx
from jax.typing import DTypeLike
from jaxtyping import Array, Float, Key
from ml_collections import ConfigDict

from wsis_jax.core.resize import resize
from wsis_jax.models.convolution import Adapter, Maps, max_pool
from wsis_jax.models.layers import Dense, dropout, fold_in


class DeepMask(nnx.Module):
    def __init__(
        self, channels: int, cells: int, config: ConfigDict, dtype: DTypeLike, rng: np.random.Generator
    ) -> None:
        self.neck = Adapter(channels, config.neck, dtype, rng) if config.neck.width else None
        channels, self.size, self.rate = config.neck.width or channels, config.size, config.dropout
        self.reduce = Dense.new(channels, config.width, dtype, rng, std=0.1 * channels**-0.5)
        self.down, self.up = _low_rank(cells, config, dtype, rng)
        widths = (cells // 2) ** 2 * channels, *config.score_widths
        self.hidden = nnx.List(Dense.new(widths[n], widths[n + 1], dtype, rng) for n in range(len(widths) - 1))
        self.score = Dense.new(widths[-1], 1, dtype, rng, std=0.001)

    def __call__(
        self, x: Maps, keys: Key[Array, " b"] | None = None
    ) -> tuple[Float[Array, "b m m"], Float[Array, " b"]]:
        """The logits of the mask, and of whether the patch has an object in its middle, at about the right size."""
        x = x if self.neck is None else self.neck(x, keys)
        masks = self.up(self.down(jax.nn.relu(self.reduce(x)).reshape(len(x), -1)))
        hidden = max_pool(x, 2).reshape(len(x), -1)
        for number, layer in enumerate(self.hidden):
            hidden = dropout(jax.nn.relu(layer(hidden)), fold_in(keys, number), self.rate)
        return masks.reshape(-1, self.size, self.size), self.score(hidden)[:, 0]


def _low_rank(cells: int, config: ConfigDict, dtype: DTypeLike, rng: np.random.Generator) -> tuple[Dense, Dense]:
    """Two linear layers with nothing between them. They start as a bilinear upsampling of the difference of two
    channels, which a few thousand masks are too few to teach them."""
    down = Dense.new(cells**2 * config.width, config.rank, dtype, rng, std=0.001)
    up = Dense.new(config.rank, config.size**2, dtype, rng, std=0.001)
    if config.rank >= cells**2:
        own, line = np.arange(cells**2), resize(np.eye(cells, dtype=np.float32), config.size, cells)
        down.kernel[...] = down.kernel[...].at[own * config.width + [[0], [1]], own].add(jnp.array([[1], [-1]]))
        up.kernel[...] = up.kernel[...].at[own].add(np.kron(line, line))
    return down, up
