import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.sparse.csgraph import maximum_flow

from wsis_jax.baselines.maxflow import LINKS, GridCut


def links_of(weights):
    """The two nodes and the weight of every link that stays inside the grid."""
    _, height, width = weights.shape
    links = [
        (y * width + x, (y + dy) * width + x + dx, weights[k, y, x])
        for k, (dy, dx) in enumerate(LINKS)
        for y in range(height - dy)
        for x in range(max(0, -dx), min(width, width - dx))
    ]
    return np.array(links, int).reshape(-1, 3).T


def energy(weights, gain, foreground):
    first, second, weight = links_of(weights)
    inside, gain = foreground.ravel(), gain.ravel()
    return weight[inside[first] != inside[second]].sum() + gain[~inside].clip(0).sum() + (-gain[inside]).clip(0).sum()


def exact_flow(weights, gain):
    first, second, weight = links_of(weights)
    nodes, source, sink = np.arange(gain.size), gain.size, gain.size + 1
    tails = np.concatenate([first, second, np.full(gain.size, source), nodes])
    heads = np.concatenate([second, first, nodes, np.full(gain.size, sink)])
    capacity = np.concatenate([weight, weight, gain.ravel().clip(0), (-gain.ravel()).clip(0)]).astype(np.int32)
    return maximum_flow(csr_array((capacity, (tails, heads)), (sink + 1, sink + 1)), source, sink).flow_value


@pytest.mark.parametrize("shape", [(1, 1), (1, 9), (9, 1), (2, 2), (7, 12), (40, 33)])
@pytest.mark.parametrize("strongest", [0, 2, 20, 300])
def test_every_cut_on_reused_flow_has_the_energy_of_an_exact_max_flow(shape, strongest):
    rng = np.random.default_rng([*shape, strongest])
    weights = rng.integers(0, strongest + 1, (4, *shape)) * (rng.random((4, *shape)) < 0.8)
    cut, gain = GridCut(weights), np.zeros(shape, np.int32)
    for share in (0.05, 1, 0.3, 1):
        gain = np.where(rng.random(shape) < share, rng.integers(-100, 101, shape), gain).astype(np.int32)
        assert energy(weights, gain, cut.solve(gain)) == exact_flow(weights, gain)


def test_ties_go_to_the_background():
    assert not GridCut(np.ones((4, 3, 3), int)).solve(np.zeros((3, 3), np.int32)).any()
