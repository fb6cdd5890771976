"""The backbones by name."""

from collections.abc import Callable
from functools import partial
from typing import Protocol

import numpy as np
from jax.typing import DTypeLike
from jaxtyping import Array, Float, UInt8
from ml_collections import ConfigDict

from wsis_jax.core.tables import look_up
from wsis_jax.models.backbones.colours import WithColours
from wsis_jax.models.backbones.darknet import Darknet
from wsis_jax.models.backbones.dinov2 import Dinov2
from wsis_jax.models.backbones.resnet import ResNet
from wsis_jax.models.backbones.small import SmallNet
from wsis_jax.models.backbones.vgg import Vgg16
from wsis_jax.models.pretrained import Pretrained


class Backbone(Protocol):
    """An `nnx.Module`. Cell (x, y) of its output describes the `stride` by `stride` pixels at that place."""

    stride: int
    channels: int

    def __call__(self, images: UInt8[Array, "b height width 3"]) -> Float[Array, "b h w c"]: ...


def _vgg16(config: ConfigDict, dtype: DTypeLike, _: np.random.Generator, **form: bool) -> Vgg16:
    return Vgg16(Pretrained(config.weights), dtype, config.frozen_layers, **form)


def _dinov2(config: ConfigDict, dtype: DTypeLike) -> Dinov2:
    return Dinov2(Pretrained(config.weights), dtype, config.layers, config.frozen_layers)


# Each is built from `config.backbone`. A config file may add its own.
BACKBONES: dict[str, Callable[[ConfigDict, DTypeLike, np.random.Generator], Backbone]] = {
    "vgg16": _vgg16,
    "vgg16-dilated": partial(_vgg16, dilated=True),
    "vgg16-dilated+box": partial(_vgg16, dilated=True, box=True),
    "resnet": lambda config, dtype, _: ResNet(Pretrained(config.weights), dtype, config.frozen_layers),
    "dinov2": lambda config, dtype, _: _dinov2(config, dtype),
    "dinov2+colours": lambda config, dtype, _: WithColours(_dinov2(config, dtype)),
    "darknet": lambda _, dtype, rng: Darknet(dtype, rng),
    "small": lambda _, dtype, rng: SmallNet(dtype, rng),
}


def build_backbone(config: ConfigDict, dtype: DTypeLike, rng: np.random.Generator) -> Backbone:
    return look_up(BACKBONES, config.name, "backbone")(config, dtype, rng)
