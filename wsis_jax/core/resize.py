"""Scaling a picture or a map."""

import cv2
import numpy as np

from wsis_jax.core.geometry import Box, Window


def resize(pixels: np.ndarray, width: int, height: int, out: np.ndarray | None = None) -> np.ndarray:
    """By averaging when it shrinks, so that nothing aliases, and bilinear when it grows."""
    shrinks = width * height < pixels.shape[0] * pixels.shape[1]
    return cv2.resize(pixels, (width, height), out, interpolation=cv2.INTER_AREA if shrinks else cv2.INTER_LINEAR)


def sample_grid(grid: np.ndarray, extent: Box, window: Window) -> np.ndarray:
    """The bilinear values under a window's pixels, from a grid whose cells fill `extent` of the same image."""
    scale = np.array(grid.shape[1::-1]) / (extent[2:] - extent[:2])
    shift = (np.array(window[:2]) + 0.5 - extent[:2]) * scale - 0.5
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    size = window.width, window.height
    return cv2.warpAffine(grid, np.c_[np.diag(scale), shift], size, flags=flags, borderMode=cv2.BORDER_REPLICATE)
