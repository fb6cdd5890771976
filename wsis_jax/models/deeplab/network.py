"""The heads that give every cell a class: DeepLab-LargeFOV's (Chen et al. 2015), and a light one for a CPU."""

import jax
import numpy as np
from flax import nnx
from jax.typing import DTypeLike
from jaxtyping import Array, Key
from ml_collections import ConfigDict

from wsis_jax.core.errors import InputError
from wsis_jax.models.backbones.table import Backbone
from wsis_jax.models.backbones.vgg import Vgg16, pool_in_place
from wsis_jax.models.convolution import Adapter, Conv, Maps, upsample
from wsis_jax.models.layers import Dense, dropout, fold_in, unpatch

_THINNING = 4  # one in so many of VGG-16's 4,096 fully connected units is kept


class LargeFov(nnx.Module):
    """VGG-16's fc6 as a 3 x 3 convolution dilated by 12, and its fc7, both thinned to 1,024 channels."""

    detail = 1

    def __init__(self, backbone: Vgg16, outputs: int, rate: float, dtype: DTypeLike, rng: np.random.Generator) -> None:
        (fc6, fc7), kept = backbone.top_layers(), slice(None, None, _THINNING)
        kernel = np.asarray(fc6.kernel[...]).reshape(7, 7, backbone.channels, -1)[::3, ::3, :, kept]
        self.fc6 = Conv(kernel, np.asarray(fc6.bias[...])[kept], dtype, dilation=12)
        self.fc7 = Dense(fc7.kernel[...][kept, kept], fc7.bias[...][kept], dtype)
        self.classifier, self.rate = Dense.new(kernel.shape[-1], outputs, dtype, rng, std=0.01), rate

    def __call__(self, x: Maps, keys: Key[Array, " b"] | None = None) -> Maps:
        x = nnx.avg_pool(pool_in_place(x), (3, 3), padding="SAME")
        for number, layer in enumerate((self.fc6, self.fc7)):
            x = dropout(jax.nn.relu(layer(x)), fold_in(keys, number), self.rate)
        return self.classifier(x)


class LightHead(nnx.Module):
    """A cell's classes, spread smoothly over `detail` by `detail` parts, with a correction for each part."""

    def __init__(
        self, channels: int, outputs: int, config: ConfigDict, dtype: DTypeLike, rng: np.random.Generator
    ) -> None:
        self.neck, self.detail = Adapter(channels, config, dtype, rng), config.detail
        self.classifier = Dense.new(config.width, outputs, dtype, rng, std=0.01)
        self.parts = Dense.new(config.width, config.detail**2 * outputs, dtype, rng, std=0.001)

    def __call__(self, x: Maps, keys: Key[Array, " b"] | None = None, region: Maps | None = None) -> Maps:
        x = self.neck(x, keys, region)
        return upsample(self.classifier(x), self.detail) + unpatch(self.parts(x), self.detail)


def pixel_head(
    backbone: Backbone, outputs: int, config: ConfigDict, dtype: DTypeLike, rng: np.random.Generator
) -> LargeFov | LightHead:
    if config.width:
        return LightHead(backbone.channels, outputs, config, dtype, rng)
    if not isinstance(backbone, Vgg16):
        raise InputError("LargeFOV's head starts from VGG-16's; on another backbone, set deeplab.width")
    return LargeFov(backbone, outputs, config.dropout, dtype, rng)
