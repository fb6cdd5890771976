"""What a box-to-mask method gives the code that runs it over a dataset."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Protocol, TypeVar

import numpy as np
from jaxtyping import Bool, Float

from wsis_jax.core.geometry import Boxes, Window, pixel_window
from wsis_jax.core.images import Rgb
from wsis_jax.core.instances import Instances
from wsis_jax.core.masks import reframed

Prepared = TypeVar("Prepared")

_SOFTENING = 4  # raw logits saturate, and could not then say which of two masks has the better claim
_SURE = 0.5  # a detection's confidence


@dataclass(frozen=True, eq=False)
class Prompts:
    """The boxes of one image that need masks. There is at least one, and each has an area inside the image."""

    xyxy: Boxes
    names: tuple[str, ...]  # of their classes; "" where none is known
    sure: Bool[np.ndarray, " n"]  # False for a doubtful detection, which must not shape another box's mask

    @classmethod
    def of(cls, instances: Instances, class_names: Sequence[str] = ()) -> "Prompts":
        usable = instances[instances.usable]
        names = tuple(class_names[c] if class_names else "" for c in usable.class_id)
        sure = np.ones(len(usable), bool) if usable.confidence is None else usable.confidence >= _SURE
        return cls(np.asarray(usable.xyxy, float), names, sure)

    def windows(self, image: Rgb) -> list[Window]:
        return [pixel_window(box, image.shape[1], image.shape[0]) for box in self.xyxy]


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

    @classmethod
    def scored_by_fill(cls, window: Window, probability: Float[np.ndarray, "h w"]) -> "SoftMask":
        """For a method with no measure of its own: a mask that fills little of its box has usually lost a part."""
        return cls(window, probability, 0.9 * float(np.mean(probability >= 0.5)) ** 0.5)

    def within(self, window: Window) -> "SoftMask":
        """A copy over another window, with zeros where this one has nothing."""
        ignore = None if self.ignore is None else reframed(self.ignore, self.window, window)
        return replace(self, window=window, probability=reframed(self.probability, self.window, window), ignore=ignore)


class Labeller(Protocol[Prepared]):
    @property
    def name(self) -> str: ...

    @property
    def key(self) -> str:
        """A content key of all that decides its masks (method, revision, options, weights), for the cache."""

    @property
    def pretrained_on_masks(self) -> bool: ...

    def prepare(self, image: Rgb, prompts: Prompts) -> Prepared:
        """Run or start any network, on the main thread."""

    def segment(self, prepared: Prepared, index: int) -> SoftMask:
        """The mask of `prompts.xyxy[index]`, in NumPy. It is called on several threads at once."""
