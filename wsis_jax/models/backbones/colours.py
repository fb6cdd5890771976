"""A backbone that also passes on a thumbnail, so that a head on cached features can see colour edges."""

import jax
import jax.numpy as jnp
import numpy as np
from flax import nnx
from jaxtyping import Array, Float, UInt8

from wsis_jax.models.backbones.dinov2 import Dinov2
from wsis_jax.models.layers import patches, unpatch

DETAIL = 4  # the thumbnail's pixels along a cell's side
_CHANNELS = 3 * DETAIL**2
# Luma and chroma from RGB. Luma counts less, because shading changes it within one object.
_OPPONENTS = np.array([(0.15, 0.29, 0.06), (-0.3, -0.6, 0.9), (0.9, -0.75, -0.15)], np.float32)


class WithColours(nnx.Module):
    def __init__(self, backbone: Dinov2) -> None:
        self.backbone, self.stride, self.channels = backbone, backbone.stride, backbone.channels + _CHANNELS

    def __call__(self, images: UInt8[Array, "b height width 3"]) -> Float[Array, "b h w c"]:
        features = self.backbone(images)
        batch, rows, columns, _ = features.shape
        small = jax.image.resize(images.astype(np.float32), (batch, DETAIL * rows, DETAIL * columns, 3), "linear")
        return jnp.concatenate([features, patches(opponents(small), DETAIL)], axis=-1)


def opponents(rgb: Float[Array, "... 3"]) -> Float[Array, "... 3"]:
    return (rgb[..., None, :] * _OPPONENTS).sum(axis=-1)


def split_colours(x: Float[Array, "b h w c"]) -> tuple[Float[Array, "b h w d"], Float[Array, "b 4*h 4*w 3"]]:
    """The features and the thumbnail."""
    return x[..., :-_CHANNELS], unpatch(x[..., -_CHANNELS:], DETAIL)


def feature_channels(channels: int) -> int:
    return channels - _CHANNELS
