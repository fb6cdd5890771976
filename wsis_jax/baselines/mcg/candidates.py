"""Combinatorial grouping: the connected unions of up to four regions from the top of each hierarchy."""

from collections.abc import Iterator, Sequence

import numpy as np
from jaxtyping import UInt8

from wsis_jax.baselines.mcg.hierarchy import Hierarchy
from wsis_jax.baselines.regions import Graph

Members = UInt8[np.ndarray, "leaves candidates"]  # 1 where a candidate has a leaf


def combine_regions(graph: Graph, trees: Sequence[Hierarchy], depths: Sequence[int]) -> Members:
    """Each candidate once. Unions of k regions come from the levels that have at most `depths[k - 1]` regions."""
    near = [0] * graph.size  # a set of leaves is the bits of an int
    for first, second in graph.ends.tolist():
        near[first], near[second] = near[first] | 1 << second, near[second] | 1 << first
    found = sorted({(1 << graph.size) - 1}.union(*(_unions(tree, near, depths) for tree in trees)))
    packed = np.frombuffer(b"".join(each.to_bytes(-(-graph.size // 8), "little") for each in found), np.uint8)
    return np.unpackbits(packed.reshape(len(found), -1).T.copy(), axis=0, count=graph.size, bitorder="little")


def _unions(tree: Hierarchy, near: Sequence[int], depths: Sequence[int]) -> Iterator[int]:
    """A union is listed at the last level that still has all its regions."""
    level = {leaf: (1 << leaf, touched) for leaf, touched in enumerate(near)}
    for kept, gone in tree.merges.tolist():
        unions = dict([level[kept], level[gone]])
        for size, depth in enumerate(depths):
            if len(level) > depth:
                break
            if size:
                unions = {
                    leaves | more: touched | also
                    for leaves, touched in unions.items()
                    for more, also in level.values()
                    if more & touched and not more & leaves
                }
            yield from unions
        (leaves, touched), (more, also) = level[kept], level.pop(gone)
        level[kept] = leaves | more, touched | also
