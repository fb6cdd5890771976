"""Ranking candidates by a regression from their size, place, shape and contours to their IoU with a true region."""

import functools
import json
from pathlib import Path

import numpy as np
from jaxtyping import Float, Int
from numba import njit

from wsis_jax.baselines.mcg.candidates import Members
from wsis_jax.baselines.mcg.multiscale import Hierarchies
from wsis_jax.baselines.regions import region_reach, rim_lengths
from wsis_jax.core.files import write_atomically

SHIPPED = Path(__file__).with_name("ranking.json")
Descriptions = Float[np.ndarray, "candidates features"]
Ranking = Float[np.ndarray, "features features"]  # a quadratic form
_kernel = njit(nogil=True, cache=True, fastmath=True)


def describe(hierarchies: Hierarchies, members: Members) -> Descriptions:
    """Each feature is from about 0 to 1, and the first is 1."""
    leaves, graph, _ = hierarchies
    side = len(leaves)
    extents = np.add(region_reach(leaves), (side, side, 0, 0), dtype=np.float32) / side
    amounts = np.array([np.bincount(leaves.ravel()) / leaves.size, rim_lengths(leaves) / side], np.float32).T
    (area, rim), (left, top, right, bottom) = _over_leaves(members, amounts, extents)
    width, height = left + right - 1, top + bottom - 1
    outline, outer, weakest, inside, inner, strongest = _over_borders(
        members, graph.ends, np.array(graph.length / side, np.float32), np.array(graph.strength, np.float32)
    )
    place = abs(right - left), abs(bottom - top), rim / (rim + outline)
    shape = area / (width * height), width / (width + height), 3.5 * np.sqrt(area) / (outline + rim)
    contours = outer / (outline + 1e-6), weakest, inner / (inside + 1e-6), strongest
    return np.stack([np.ones_like(area), np.sqrt(area), np.log(area) / -10, *place, *shape, *contours], axis=1)


def predicted_iou(descriptions: Descriptions, ranking: Ranking) -> Float[np.ndarray, " candidates"]:
    return np.einsum("ci,ci->c", descriptions @ ranking, descriptions)


def fit_ranking(descriptions: Descriptions, ious: Float[np.ndarray, " candidates"]) -> Ranking:
    """Ridge regression on all products of two features."""
    first, second = np.triu_indices(descriptions.shape[1])
    terms, ranking = (descriptions[:, first] * descriptions[:, second]).astype(float), np.zeros((first[-1] + 1,) * 2)
    ranking[first, second] = np.linalg.solve(terms.T @ terms + 1e-5 * len(terms) * np.eye(len(first)), terms.T @ ious)
    return ranking.astype(np.float32)


def save_ranking(ranking: Ranking, path: Path = SHIPPED) -> None:
    rows = (json.dumps([round(value, 5) for value in row]) for row in ranking.tolist())
    write_atomically(path, "[\n" + ",\n".join(rows) + "\n]\n")


@functools.cache
def shipped_ranking() -> Ranking:
    return np.array(json.loads(SHIPPED.read_bytes()), np.float32)


@_kernel
def diversify(
    members: Members, areas: np.ndarray, scores: np.ndarray, weight: float, count: int
) -> Int[np.ndarray, " k"]:
    """Maximum marginal relevance: the next is the best once its largest IoU with those before it is charged."""
    sizes, overlap, left = np.zeros_like(scores), np.zeros_like(scores), scores.copy()
    for leaf in range(len(members)):
        _add(sizes, members[leaf], areas[leaf])
    chosen = np.empty(min(count, len(scores)), np.int64)
    for place in range(len(chosen)):
        best = chosen[place] = (left - np.float32(weight) * overlap).argmax()
        shared, left[best], size = np.zeros_like(scores), -1e9, sizes[best]
        for own in np.flatnonzero(members[:, best]):
            _add(shared, members[own], areas[own])
        overlap = np.maximum(overlap, shared / (sizes + size - shared))
    return chosen


@_kernel
def _add(totals: np.ndarray, flags: np.ndarray, amount: np.float32) -> None:
    for i in range(len(totals)):
        totals[i] += amount * np.float32(flags[i])


@_kernel
def _raise(maxima: np.ndarray, flags: np.ndarray, amount: np.float32) -> None:
    for i in range(len(maxima)):
        maxima[i] = max(maxima[i], amount * np.float32(flags[i]))


@_kernel
def _over_leaves(members: Members, summed: np.ndarray, largest: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    sums = np.zeros((summed.shape[1], members.shape[1]), np.float32)
    maxima = np.zeros((largest.shape[1], members.shape[1]), np.float32)
    for leaf in range(len(members)):
        for k in range(len(sums)):
            _add(sums[k], members[leaf], summed[leaf, k])
        for k in range(len(maxima)):
            _raise(maxima[k], members[leaf], largest[leaf, k])
    return sums, maxima


@_kernel
def _over_borders(members: Members, ends: np.ndarray, length: np.ndarray, strength: np.ndarray) -> np.ndarray:
    """The length, summed strength and weakest piece of each outline; and of the borders inside, with the strongest."""
    results = np.zeros((6, members.shape[1]), np.float32)
    for edge in range(len(ends)):
        first, second = members[ends[edge, 0]], members[ends[edge, 1]]
        for row, flags, extreme in (
            (0, first ^ second, np.float32(1) - strength[edge]),
            (3, first & second, strength[edge]),
        ):
            _add(results[row], flags, length[edge])
            _add(results[row + 1], flags, length[edge] * strength[edge])
            _raise(results[row + 2], flags, extreme)
    results[2] = 1 - results[2]
    return results
