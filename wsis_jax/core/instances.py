"""The one value that passes between readers, labellers, networks, metrics and writers."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from jaxtyping import Bool, Float, Int

from wsis_jax.core.geometry import Boxes, box_area
from wsis_jax.core.masks import Mask


@dataclass(frozen=True, eq=False)
class Instances:
    """The objects of one image. Fields that `supervision` also has carry its names."""

    xyxy: Boxes  # continuous and finite; all zeros where the annotation's box was unusable
    class_id: Int[np.ndarray, " n"]  # from 0, indexing the dataset's categories
    crowd: Bool[np.ndarray, " n"]
    confidence: Float[np.ndarray, " n"] | None = None  # a detector's, that the object is there
    quality: Float[np.ndarray, " n"] | None = None  # a labeller's estimate of each mask's IoU
    masks: tuple[Mask | None, ...] | None = None  # an entry is None where that object has no mask

    def __post_init__(self) -> None:
        if self.xyxy.ndim != 2 or self.xyxy.shape[1] != 4:
            raise ValueError(f"boxes must have the shape (n, 4), not {self.xyxy.shape}")
        if not all(0 <= x1 - x0 < math.inf and 0 <= y1 - y0 < math.inf for x0, y0, x1, y1 in self.xyxy.tolist()):
            raise ValueError("boxes must be finite, with x0 <= x1 and y0 <= y1")
        for name, values in vars(self).items():
            if values is not None and len(values) != len(self.xyxy):
                raise ValueError(f"{name} has {len(values)} entries for {len(self)} boxes")

    @classmethod
    def from_boxes(cls, xyxy: Boxes | Sequence, class_id: np.ndarray | Sequence[int] | None = None) -> "Instances":
        boxes = np.asarray(xyxy, float).reshape(-1, 4)
        classes = np.zeros(len(boxes), np.int64) if class_id is None else np.asarray(class_id, np.int64)
        return cls(boxes, classes, np.zeros(len(boxes), bool))

    def __len__(self) -> int:
        return len(self.xyxy)

    def __getitem__(self, which: np.ndarray | slice | list[int]) -> "Instances":
        """The objects at some indices, or where a bool array is true."""
        index = np.arange(len(self))[which]
        return Instances(
            self.xyxy[index],
            self.class_id[index],
            self.crowd[index],
            None if self.confidence is None else self.confidence[index],
            None if self.quality is None else self.quality[index],
            None if self.masks is None else tuple(self.masks[i] for i in index),
        )

    @property
    def usable(self) -> Bool[np.ndarray, " n"]:
        """The single objects that have a box: what labellers segment and networks learn from."""
        return (box_area(self.xyxy) > 0) & ~self.crowd

    @property
    def is_scored(self) -> bool:
        return self.confidence is not None or self.quality is not None

    @property
    def score(self) -> Float[np.ndarray, " n"]:
        """What files store and rankings use: the confidence, or else the quality, or else 1."""
        if self.confidence is not None:
            return self.confidence
        return np.ones(len(self)) if self.quality is None else self.quality

    def dense_masks(self, height: int, width: int) -> Bool[np.ndarray, "n height width"]:
        """Every mask at the size of the image, as `supervision` holds them."""
        dense = np.zeros((len(self), height, width), bool)
        for plane, mask in zip(dense, self.masks or (), strict=False):
            if mask is not None:
                plane[mask.window.slices] = mask.foreground
        return dense
