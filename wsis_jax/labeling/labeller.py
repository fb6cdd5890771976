"""What a box-to-mask method gives the code that runs it over a dataset."""

from dataclasses import dataclass
from typing import Protocol, TypeVar

import numpy as np
from jaxtyping import Bool, Float

from wsis_jax.core.geometry import Boxes, Window
from wsis_jax.core.images import Rgb

Prepared = TypeVar("Prepared")

_SOFTENING = 4  # raw logits saturate, and could not then say which of two masks has the better claim


@dataclass(frozen=True, eq=False)
class SoftMask:
    """One object's foreground probability, at the image's resolution, over a window inside the image."""

    window: Window
    probability: Float[np.ndarray, "h w"]
    quality: float  # the estimated IoU with the true mask, from 0 to 1
    ignore: Bool[np.ndarray, "h w"] | None = None  # pixels that training should learn nothing from
    hold: float = 0.0  # how much surer another mask must be to take a pixel from this one; at 1, none can

    @classmethod
    def from_logits(
        cls, window: Window, logits: Float[np.ndarray, "h w"], quality: float, hold: float = 0
    ) -> "SoftMask":
        return cls(window, 0.5 + 0.5 * np.tanh(logits / (2 * _SOFTENING)), quality, hold=hold)


class Labeller(Protocol[Prepared]):
    @property
    def name(self) -> str: ...

    @property
    def key(self) -> str:
        """A content key of all that decides its masks (method, revision, options, weights), for the cache."""

    @property
    def pretrained_on_masks(self) -> bool: ...

    def prepare(self, image: Rgb, boxes: Boxes) -> Prepared:
        """Run any network, on the main thread. There is at least one box, and each has an area inside the image."""

    def segment(self, prepared: Prepared, index: int) -> SoftMask:
        """The mask of `boxes[index]`, in NumPy. It is called on several threads at once."""
