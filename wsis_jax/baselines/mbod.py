"""Minimum barrier salient object detection (Zhang et al. 2015; Schmidt 2017, 4.1.2.4), on a box and its margin."""

from dataclasses import dataclass

import cv2
import numpy as np
from jaxtyping import Float

from wsis_jax.baselines.barrier import barrier_distance
from wsis_jax.baselines.crop import Crop, Plane
from wsis_jax.core.geometry import Window
from wsis_jax.core.images import Rgb

Colours = Float[np.ndarray, "h w 3"]


@dataclass(frozen=True)
class Mbod:
    side: int = 96
    margin: float = 0.1
    threshold: float = 0.65  # as a share of the mean saliency in the box

    def __call__(self, image: Rgb, box: Window) -> Plane:
        crop = Crop.around(image, box, self.side, self.margin)
        lab = cv2.medianBlur(crop.lab, 5).astype(np.float32)
        return crop.over_box(relative_saliency(_unit(barrier_map(lab)) + contrast_map(lab), crop, self.threshold), box)


def relative_saliency(saliency: Plane, crop: Crop, threshold: float) -> Plane:
    """A probability that is one half where the saliency is `threshold` times its mean in the box."""
    return 0.5 + 0.5 * np.tanh((saliency + 1e-6) / (threshold * saliency[crop.box.slices].mean() + 1e-6) - 1)


def barrier_map(lab: Colours) -> Plane:
    """Eq. 4.6 for each channel, summed."""
    start = np.zeros(lab.shape[:2], np.float32)
    start[1:-1, 1:-1] = 1e4
    return np.sum([barrier_distance(np.ascontiguousarray(lab[..., [c]]), start, scans=3) for c in range(3)], axis=0)


def contrast_map(lab: Colours) -> Plane:
    """Eq. 4.7 to 4.9: the Mahalanobis distance to each border strip, less the largest of the four."""
    rows, columns = (max(1, round(0.1 * side)) for side in lab.shape[:2])
    maps = [_unit(_distance(lab, strip)) for strip in (lab[:rows], lab[-rows:], lab[:, :columns], lab[:, -columns:])]
    return _unit(np.sum(maps, axis=0) - np.max(maps, axis=0))


def _distance(lab: Colours, strip: Colours) -> Plane:
    scatter, mean = cv2.calcCovarMatrix(strip.reshape(-1, 3), None, cv2.COVAR_NORMAL | cv2.COVAR_ROWS | cv2.COVAR_SCALE)
    whitener = np.linalg.inv(np.linalg.cholesky(scatter + 50 * np.eye(3)))
    whitened = cv2.transform(lab, np.c_[whitener, -whitener @ mean[0]])
    return np.sqrt(cv2.transform(whitened * whitened, np.ones((1, 3))))


def _unit(plane: Plane) -> Plane:
    return plane / max(plane.max(), 1e-6)
