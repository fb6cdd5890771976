"""What a network gives the one training loop and the Predictor."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar, NamedTuple

import numpy as np
from flax import nnx
from jaxtyping import Array, Float, Key, UInt8
from ml_collections import ConfigDict

from wsis_jax.core.dataset import Dataset, Sample
from wsis_jax.core.views import View
from wsis_jax.models.backbones.table import Backbone, build_backbone
from wsis_jax.models.devices import matmul_dtype
from wsis_jax.models.layers import freeze, round_kernels

Example = dict[str, np.ndarray]  # a batch is the same, with a leading axis
Features = Float[Array, "b h w c"]
Terms = dict[str, Float[Array, " b"]]


class Network(nnx.Module):
    """Its `nnx.Param` variables train and are saved; `layers.freeze` takes a part out of that."""

    def __init__(self, backbone: Backbone, head: Any) -> None:
        self.backbone, self.head = backbone, head

    def features(self, inputs: UInt8[Array, "b height width 3"] | Features) -> Features:
        """The backbone's output, from pixels or from what the feature store kept of it."""
        return (self.backbone(inputs) if inputs.dtype == np.uint8 else inputs).astype(np.float32)


class Moment(NamedTuple):
    """What a loss may know of the training around it."""

    keys: Key[Array, " b"]  # one for each example, the same however the batch is split
    step: Array  # the updates so far
    teacher: nnx.Module | None  # the head's moving average, if `config.train.teacher_decay` is set


class Task(ABC):
    labeller: ClassVar[str | None] = None  # the method that runs it on given boxes
    semantic: ClassVar[bool] = False  # it gives one region for each class, and does not tell objects apart
    use: ClassVar[str] = "no detector"  # what to tell a user who gives its run to `wsis predict`

    def __init__(self, config: ConfigDict, class_names: Sequence[str]) -> None:
        self.config, self.class_names = config, tuple(class_names)
        self.dtype = matmul_dtype(config.precision)

    @classmethod  # noqa: B027
    def fit(cls, config: ConfigDict, dataset: Dataset) -> None:
        """Fill in the fields of `config` that follow from the training boxes."""

    def build(self) -> Network:
        rng = np.random.default_rng(self.config.seed)
        backbone = build_backbone(self.config.backbone, self.dtype, rng)
        if self.config.backbone.frozen:
            round_kernels(backbone)
            freeze(backbone)
        return Network(backbone, self.build_head(backbone, rng))

    @abstractmethod
    def build_head(self, backbone: Backbone, rng: np.random.Generator) -> nnx.Module: ...

    def class_layers(self) -> dict[str, tuple[int, int]]:
        """The weights whose last axis follows the classes, by the start of their names: how many of its entries all
        classes share, and how many each then has."""
        return {}

    @abstractmethod
    def views(self, sample: Sample) -> Sequence[View]:
        """The views of an image that one epoch shows. Each canvas size compiles once."""

    def jitter(self, view: View, rng: np.random.Generator) -> View:
        """A random change to a view that keeps its canvas. A frozen backbone's features are cached, so it gets none."""
        return view

    @abstractmethod
    def make_example(
        self, sample: Sample, index: int, view: View, inputs: np.ndarray, rng: np.random.Generator
    ) -> Example:
        """The arrays for `view`, which comes from `views(sample)[index]`; their shapes depend on its canvas alone.

        `inputs` is the view's pixels, or a frozen backbone's float16 features; it goes under "inputs".
        It is called on several threads at once.
        """

    @abstractmethod
    def loss(self, head: Any, features: Features, batch: dict[str, Array], moment: Moment) -> Terms:
        """Each weighted term for each example. Pure; one example's terms depend on no other example."""
