"""Models of what the object and its background look like, for GrabCut and its variants."""

from collections.abc import Callable
from functools import partial

import numpy as np
from jaxtyping import Float

from wsis_jax.baselines.mixture import Mixture, Points

Values = Float[np.ndarray, " n"]
Gain = Callable[[Points], Values]  # how much more each point looks like the object than like the background
# From a crop's points, a way to fit a model to their shares of the object. The float varies its random choices.
Appearance = Callable[[Points], Callable[[Values, float], Gain]]


def mixtures(points: Points, components: int = 6) -> Callable[[Values, float], Gain]:
    """GrabCut's own: a Gaussian mixture for each side."""

    def fit(inside: Values, phase: float) -> Gain:
        first, second = (Mixture.fit(points, weights, components, phase) for weights in (inside, 1 - inside))
        return lambda others: second.cost(others) - first.cost(others)

    return fit


def colour_neighbours(points: Points, count: int = 12, weight: float = 3.0) -> Callable[[Values, float], Gain]:
    """KGrabCut's (Tang et al. 2015): kernel k-means, where the kernel is 1 between near neighbours in colour and place.

    The gain is the fall in a point's squared distance to its cluster's mean, in the kernel's own space.
    """
    from scipy.spatial import KDTree  # slow to load

    # A regular sample keeps the search quick, and the neighbourhoods the same share of any crop.
    sample = np.arange(0, points.shape[1], 1 + 2 * (points.shape[1] // 3000))
    search = partial(KDTree(points.T[sample]).query, k=range(1, min(count, len(sample)) + 1), eps=1.0)
    own = search(points.T)[1]

    def fit(inside: Values, _: float) -> Gain:
        shares = np.stack([inside[sample], 1 - inside[sample]])
        shares = shares / (shares.mean(axis=1, keepdims=True) + 1e-6)
        spread = (shares * shares[:, own[sample]].mean(axis=2)).mean(axis=1)
        lead, offset = shares[0] - shares[1], (spread[0] - spread[1]) / 2
        return lambda others: weight * (lead[own if others is points else search(others.T)[1]].mean(axis=1) - offset)

    return fit
