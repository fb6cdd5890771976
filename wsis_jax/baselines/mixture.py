"""GrabCut's Gaussian mixtures, in which each point belongs to one component (Rother et al. 2004, section 3.1).

Features come scaled so that 1 is a difference too small to matter. Adding the identity to every covariance then keeps
a flat colour from making it singular.
"""

from typing import NamedTuple

import numpy as np
from jaxtyping import Float
from numba import njit

Points = Float[np.ndarray, "d n"]


class Mixture(NamedTuple):
    means: Float[np.ndarray, "k d"]
    whiteners: Float[np.ndarray, "k d d"]  # the inverse of each covariance's Cholesky factor
    offsets: Float[np.ndarray, " k"]  # each component's cost at its mean

    @classmethod
    def fit(cls, points: Points, weights: Float[np.ndarray, " n"], components: int, phase: float = 0.5) -> "Mixture":
        """Fit to a weighted sample of the points. `phase`, from 0 to 1, picks the sample and the first centres."""
        mixture = cls(*(np.zeros((components, *[len(points)] * rank), np.float32) for rank in (1, 2, 0)))
        _fit(_sample(points, weights, SAMPLES, phase), phase, *mixture)
        return mixture

    def cost(self, points: Points) -> Float[np.ndarray, " n"]:
        """The negative log density under each point's best component, up to a constant."""
        return _assign(points, *self)[0]


SAMPLES = 512
_ROUNDS = 3
_kernel = njit(nogil=True, cache=True, fastmath=True, error_model="numpy")


@_kernel
def _sample(points: Points, weights: np.ndarray, count: int, phase: float) -> Points:
    """One point from each of `count` equal shares of the total weight."""
    total = 0.0
    for weight in weights:
        total += weight
    chosen = np.empty((len(points), count), np.float32)
    index, passed = 0, float(weights[0])
    for share in range(count):
        # Golden-ratio steps within the shares keep the sample from lining up with the image's columns.
        while passed < (share + (phase + 0.618034 * share) % 1) * total / count and index + 1 < len(weights):
            index += 1
            passed += weights[index]
        for axis in range(len(points)):
            chosen[axis, share] = points[axis, index]
    return chosen


@_kernel
def _fit(points: Points, phase: float, means: np.ndarray, whiteners: np.ndarray, offsets: np.ndarray) -> None:
    for component in range(len(means)):
        seed = int((component + phase) / len(means) * (points.shape[1] - 1))
        for axis in range(len(points)):
            means[component, axis], whiteners[component, axis, axis] = points[axis, seed], 1
    for _ in range(_ROUNDS):
        owners = _assign(points, means, whiteners, offsets)[1]
        for component in range(len(means)):
            offsets[component] = _learn(points, owners, component, means[component], whiteners[component])


@_kernel
def _learn(points: Points, owners: np.ndarray, component: int, mean: np.ndarray, whitener: np.ndarray) -> float:
    """Fill one component's mean and whitener from its members, and give its offset."""
    members = 1e-3  # so that a component without members is merely unlikely
    for owner in owners:
        members += owner == component
    covariance = np.empty(whitener.shape, np.float32)
    for a in range(len(points)):
        total = np.float32(0)
        for i in range(len(owners)):
            total += points[a, i] * np.float32(owners[i] == component)
        mean[a] = total / members
        for b in range(a + 1):
            total = np.float32(0)
            for i in range(len(owners)):
                total += (points[a, i] - mean[a]) * (points[b, i] - mean[b]) * np.float32(owners[i] == component)
            covariance[a, b] = total / members + (a == b)
    return _whiten(covariance, whitener) - np.log(members / len(owners))


@_kernel
def _whiten(covariance: np.ndarray, whitener: np.ndarray) -> float:
    """Gram-Schmidt on the axes under the covariance (its lower half). The result is half its log determinant."""
    half_log_determinant = 0.0
    for a in range(len(covariance)):
        variance = covariance[a, a]
        for c in range(a + 1):
            whitener[a, c] = c == a
        for b in range(a):
            shared = 0.0
            for c in range(b + 1):
                shared += whitener[b, c] * covariance[a, c]
            for c in range(b + 1):
                whitener[a, c] -= shared * whitener[b, c]
            variance -= shared * shared
        for c in range(a + 1):
            whitener[a, c] /= np.sqrt(variance)
        half_log_determinant += 0.5 * np.log(variance)
    return half_log_determinant


@_kernel
def _assign(points: Points, means: np.ndarray, whiteners: np.ndarray, offsets: np.ndarray) -> tuple[np.ndarray, ...]:
    """Each point's least cost, and the component that has it. The innermost loops are over points, for SIMD."""
    count = points.shape[1]
    least, owners = np.empty(count, np.float32), np.empty(count, np.int32)
    cost, projected = np.empty(count, np.float32), np.empty(count, np.float32)
    for component in range(len(means)):
        cost[:] = offsets[component]
        for a in range(len(points)):
            projected[:] = 0
            for b in range(a + 1):
                factor, centre = whiteners[component, a, b], means[component, b]
                for i in range(count):
                    projected[i] += factor * (points[b, i] - centre)
            for i in range(count):
                cost[i] += np.float32(0.5) * projected[i] * projected[i]
        for i in range(count):
            better = (component == 0) | (cost[i] < least[i])
            least[i], owners[i] = (cost[i] if better else least[i]), (component if better else owners[i])
    return least, owners
