"""Scaling a picture or a map."""

import cv2
import numpy as np


def resize(pixels: np.ndarray, width: int, height: int) -> np.ndarray:
    """By averaging when it shrinks, so that nothing aliases, and bilinear when it grows."""
    shrinks = width * height < pixels.shape[0] * pixels.shape[1]
    return cv2.resize(pixels, (width, height), interpolation=cv2.INTER_AREA if shrinks else cv2.INTER_LINEAR)
