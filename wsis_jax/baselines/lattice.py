"""The permutohedral lattice (Adams, Baek and Davis 2010): a Gaussian filter in many dimensions, in linear time.

Points spread their values on the corners of their simplices, the corners are blurred along each axis, and the points
read them back.
"""

from typing import NamedTuple

import numpy as np
from jaxtyping import Float, Int
from numba import njit

from wsis_jax.baselines import lanes

_kernel = njit(nogil=True, cache=True, error_model="numpy")


class Lattice(NamedTuple):
    """Vertex 0 stands for all those that no point touches, and its value stays 0."""

    corners: Int[np.ndarray, "n d+1"]  # the vertices of each point's simplex
    weights: Float[np.ndarray, "n d+1"]
    neighbours: Int[np.ndarray, "d+1 vertices 2"]  # along each axis

    @classmethod
    def of(cls, points: Float[np.ndarray, "d n"]) -> "Lattice":
        """For the kernel exp(-distance ** 2 / 2), scaled on both sides so that each point gathers about 1."""
        axes, count = len(points) + 1, points.shape[1]
        # A vertex's key is a random linear function of its coordinates, so a neighbour's is one addition away.
        factors = np.random.default_rng(0).integers(2**64, size=axes, dtype=np.uint64)
        steps = factors.sum(keepdims=True) - np.uint64(axes) * factors
        keys, weights = np.empty((count, axes), np.uint64), np.empty((count, axes), np.float32)
        _enclose(np.ascontiguousarray(points, np.float32), _embedding(axes), tuple(factors), steps, keys, weights)
        corners, bits = np.empty((count, axes), np.int32), count.bit_length()
        while not (neighbours := _number(keys.ravel(), steps, bits, corners.ravel())).size:
            bits += 2
        _normalise(corners, weights, neighbours)
        return cls(corners, weights, neighbours)

    @property
    def vertices(self) -> int:
        return self.neighbours.shape[1]


def _embedding(axes: int) -> Float[np.ndarray, "d+1 d"]:
    """Into the plane whose coordinates sum to 0, at the scale where the whole filter has a deviation of 1."""
    rows, columns = np.arange(axes)[:, None], np.arange(1, axes)
    basis = ((rows < columns) - columns * (rows == columns)) / np.sqrt(columns * (columns + 1))
    return (basis * (2 / 3) ** 0.5).astype(np.float32)


@_kernel
def _enclose(
    points: np.ndarray, embedding: np.ndarray, factors: tuple, steps: np.ndarray, keys: np.ndarray, weights: np.ndarray
) -> None:
    """Each point's simplex: the keys of its corners, and its barycentric weights. The inner loops are for SIMD."""
    axes, chunk = len(factors), 256
    nearest, rest, rank = np.empty((3, axes, chunk), np.float32)
    excess, sorted_rest, sorted_steps = np.empty(chunk, np.float32), np.empty(axes, np.float32), steps.copy()
    for start in range(0, points.shape[1], chunk):
        size, excess[:] = min(chunk, points.shape[1] - start), 0
        for a in range(axes):
            rest[a] = 0
            for b in range(axes - 1):
                factor, row = embedding[a, b], points[b, start:]
                for i in range(size):
                    rest[a, i] += factor * row[i]
            for i in range(chunk):
                nearest[a, i] = np.floor(rest[a, i] + np.float32(0.5))
                rest[a, i] -= nearest[a, i]
                excess[i] += nearest[a, i]
        for a in range(axes):
            for i in range(chunk):
                rank[a, i] = excess[i]
        for a in range(axes):
            for b in range(a):
                for i in range(chunk):
                    ahead = np.float32(rest[a, i] > rest[b, i])
                    rank[b, i] += ahead
                    rank[a, i] += np.float32(1) - ahead
        for i in range(size):
            key = np.uint64(0)
            for a in range(axes):
                # Rounding may leave the plane. The coordinates that were rounded furthest then go the other way.
                back = (rank[a, i] < 0) - (rank[a, i] >= axes)
                place = np.uint64(axes - 1 - (int(rank[a, i]) + axes * back))
                sorted_rest[place], sorted_steps[place] = rest[a, i] - np.float32(back), steps[a]
                key += np.uint64(axes * (int(nearest[a, i]) + back)) * factors[a]
            keys[start + i, 0], weights[start + i, 0] = key, np.float32(1) + sorted_rest[0] - sorted_rest[axes - 1]
            for k in range(1, axes):
                key += sorted_steps[k - 1]
                keys[start + i, k], weights[start + i, k] = key, sorted_rest[k] - sorted_rest[k - 1]


@njit(nogil=True, cache=True, _nrt=False, forceinline=True)  # type: ignore[call-overload]
def _slot(table: np.ndarray, known: np.ndarray, key: np.uint64, bits: int) -> np.uint64:
    slot = (key ^ (key >> np.uint64(29))) * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(64 - bits)
    while table[slot] and known[table[slot]] != key:
        slot = (slot + np.uint64(1)) & np.uint64(len(table) - 1)
    return slot


@_kernel
def _number(keys: np.ndarray, steps: np.ndarray, bits: int, numbers: np.ndarray) -> np.ndarray:
    """Number the distinct keys from 1, and give their neighbours; or nothing, if a table of 2 ** bits is too small."""
    table, known, count = np.zeros(1 << bits, np.uint32), np.empty(1 << (bits - 1), np.uint64), 1
    for index in range(len(keys)):
        slot = _slot(table, known, keys[index], bits)
        if not table[slot]:
            if count == len(known):
                return np.zeros((0, 0, 2), np.int32)
            table[slot], known[count] = count, keys[index]
            count += 1
        numbers[index] = table[slot]
    neighbours = np.zeros((len(steps), count, 2), np.int32)
    for axis in range(len(steps)):
        for vertex in range(1, count):
            other = table[_slot(table, known, known[vertex] + steps[axis], bits)]
            if other:
                neighbours[axis, vertex, 0], neighbours[axis, other, 1] = other, vertex
    return neighbours


@_kernel
def _normalise(corners: np.ndarray, weights: np.ndarray, neighbours: np.ndarray) -> None:
    mass = np.zeros((neighbours.shape[1], lanes.WIDTH), np.float32)
    for point in range(len(corners)):
        for k in range(corners.shape[1]):
            mass[np.uint32(corners[point, k]), 0] += weights[point, k]
    blur(mass, neighbours, 1.0)
    for point in range(len(corners)):
        gathered = np.float32(1e-20)
        for k in range(corners.shape[1]):
            gathered += weights[point, k] * mass[np.uint32(corners[point, k]), 0]
        scale = np.float32(1) / np.sqrt(gathered)
        for k in range(corners.shape[1]):
            weights[point, k] *= scale


@_kernel
def blur(values: Float[np.ndarray, "vertices channels"], neighbours: np.ndarray, gain: float) -> None:
    """In place. The channels are a multiple of `lanes.WIDTH`."""
    blocks, source, target, half = values.shape[1] // lanes.WIDTH, values, np.empty_like(values), lanes.fill(0.5)
    for axis in range(len(neighbours)):
        for vertex in range(len(values)):
            ahead, behind = neighbours[axis, vertex, 0] * blocks, neighbours[axis, vertex, 1] * blocks
            for block in range(blocks):
                beside = lanes.add(lanes.load(source, ahead + block), lanes.load(source, behind + block))
                own = vertex * blocks + block
                lanes.store(target, own, lanes.multiply_add(beside, half, lanes.load(source, own)))
        source, target = target, source
    for own in range(len(values) * blocks):
        lanes.store(values, own, lanes.multiply(lanes.load(source, own), lanes.fill(gain)))
