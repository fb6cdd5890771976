"""Masks as polygons. A polygon cannot have holes or parts, so those are joined to it by cuts of no width."""

import cv2
import numpy as np

from wsis_jax.core.masks import Mask
from wsis_jax.formats.shapes import Points


def part_polygons(mask: Mask) -> list[Points]:
    """One polygon for each connected part, in the image's coordinates."""
    if not mask.area:
        return []
    # Contours run through pixel centres, which would shrink the mask. At twice the size they keep clear of them.
    doubled = cv2.resize(mask.foreground.view(np.uint8), None, fx=2, fy=2, interpolation=cv2.INTER_NEAREST)
    contours, hierarchy = cv2.findContours(doubled, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    # Only a stout object can afford to have its stairs smoothed.
    tolerance = min(1.4, 0.16 * mask.area / sum(cv2.arcLength(contour, True) for contour in contours))
    parts: dict[int, list[Points]] = {}
    for index, (contour, parent) in enumerate(zip(contours, hierarchy[0, :, 3].tolist(), strict=True)):
        simple = cv2.approxPolyDP(contour, tolerance, True)
        ring = ((simple if len(simple) > 3 else contour)[:, 0] + 0.5) / 2 + (mask.x0, mask.y0)
        parts.setdefault(index if parent < 0 else parent, []).append(ring)
    return [bridge(rings) for rings in parts.values()]


def bridge(rings: list[Points]) -> Points:
    """One polygon that fills as all the rings do together, under the even-odd rule."""
    joined, *rest = sorted(rings, key=len, reverse=True)
    for ring in rest:
        points = joined.astype(np.float32), ring.astype(np.float32)
        distances, nearest = cv2.batchDistance(*points, cv2.CV_32F, normType=cv2.NORM_L2SQR, K=1)
        start = nearest[at := distances.argmin(), 0]
        joined = np.concatenate([joined[: at + 1], ring[start:], ring[: start + 1], joined[at:]])
    return joined
