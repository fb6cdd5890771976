import itertools

import cv2
import higra
import numpy as np
import pytest
from scipy.sparse.csgraph import connected_components

from wsis_jax.baselines.mcg.candidates import combine_regions
from wsis_jax.baselines.mcg.hierarchy import Hierarchy, global_strength, watershed
from wsis_jax.baselines.mcg.multiscale import Settings, build_hierarchies
from wsis_jax.baselines.mcg.proposals import Proposals
from wsis_jax.baselines.mcg.ranking import describe, diversify, fit_ranking, predicted_iou, shipped_ranking
from wsis_jax.baselines.regions import Graph
from wsis_jax.core.geometry import Window


def relief(seed, side=40):
    return cv2.resize(np.random.default_rng(seed).random((12, 12), np.float32), (side, side))


def graph_of(seed, count):
    graph = Graph.of(watershed(relief(seed)), relief(seed))
    return graph.merged(Hierarchy.of(graph).cut(count))


@pytest.mark.parametrize("seed", range(4))
def test_the_hierarchy_is_higras_average_linkage(seed):
    graph, theirs = graph_of(seed, 99), higra.UndirectedGraph()
    theirs.add_vertices(graph.size)
    theirs.add_edges(*graph.ends.T)
    tree, levels = higra.binary_partition_tree_average_linkage(theirs, graph.strength, graph.length)
    ours = Hierarchy.of(graph).ultrametric()[tuple(graph.ends.T)]
    np.testing.assert_allclose(ours, higra.saliency(tree, levels), atol=1e-9)


@pytest.mark.parametrize("seed", range(3))
def test_every_aligned_contour_map_is_ultrametric(seed):
    for tree in build_hierarchies([relief(seed + 9, 24), relief(seed)], Settings()).trees:
        d = tree.ultrametric()
        assert (d[:, None] <= np.maximum(d[:, :, None], d[None]) + 1e-12).all()
        assert np.array_equal(d, d.T) and not d.diagonal().any()


def test_the_global_cue_finds_the_border_that_parts_two_halves():
    regions, strength = np.arange(24, dtype=np.int32).reshape(4, 6), np.zeros((4, 6), np.float32)
    graph = Graph.of(regions, strength)
    parting, lone = (graph.ends % 6 == (2, 3)).all(axis=1), (graph.ends == (6, 7)).all(axis=1)
    found = global_strength(graph._replace(strength=0.5 * (parting | lone)), np.ones(24))
    assert found[parting].min() > 2 * found[~parting].max()


def test_candidates_are_all_the_connected_unions_of_a_levels_regions():
    graph, wanted = graph_of(0, 9), set()
    tree, touching = Hierarchy.of(graph), np.zeros((9, 9))
    touching[tuple(graph.ends.T)] = 1
    for size, depth in enumerate((9, 7, 6, 5), 1):
        for level in range(1, depth + 1):
            for chosen in itertools.combinations(range(level), size):
                leaves = np.isin(tree.cut(level), chosen)
                if connected_components(touching[np.ix_(leaves, leaves)], directed=False)[0] == 1:
                    wanted.add(tuple(leaves))
    assert sorted(map(tuple, combine_regions(graph, [tree], (9, 7, 6, 5)).T > 0)) == sorted(wanted)


def test_descriptions_are_those_of_the_drawn_masks():
    hierarchies = build_hierarchies([relief(1)], Settings())
    members = combine_regions(hierarchies.graph, hierarchies.trees, (20, 8))
    for flags, features in zip(members.T, describe(hierarchies, members), strict=True):
        mask = flags[hierarchies.leaves]
        _, _, width, height = cv2.boundingRect(mask)
        outline = sum(np.count_nonzero(np.diff(np.pad(mask, 1), axis=axis)) for axis in (0, 1))
        wanted = mask.mean() ** 0.5, mask.sum() / (width * height), 3.5 * mask.sum() ** 0.5 / outline
        np.testing.assert_allclose(features[[1, 6, 8]], wanted, rtol=1e-3)


def test_the_ranking_learns_a_quadratic_and_passes_over_near_copies():
    x = np.c_[np.ones(500), np.random.default_rng(0).random((500, 2))]
    np.testing.assert_allclose(predicted_iou(x, fit_ranking(x, x[:, 1] * x[:, 2])), x[:, 1] * x[:, 2], atol=0.01)
    members, areas = np.uint8([[1, 1, 0], [0, 1, 0], [0, 0, 1]]), np.float32([99, 1, 50])
    assert diversify(members, areas, np.float32([0.9, 0.8, 0.7]), 0.3, 3).tolist() == [0, 2, 1]


def test_a_closed_contour_is_its_boxs_mask():
    maps = [cv2.circle(relief(side, side) / 20, (side // 2,) * 2, side // 4, 0.9) for side in (48, 96)]
    proposals = Proposals.of([cv2.blur(plane, (3, 3)) for plane in maps], (192, 96), shipped_ranking(), Settings())
    for rule in (proposals.united, proposals.best_fit):
        assert np.mean(rule(Window(48, 24, 146, 73)) >= 0.5) == pytest.approx(np.pi / 4, abs=0.07)
