"""The loops of strip.py. A mask is its edges: the places on the strip where it starts and stops, in turn."""

import numpy as np
from numba import njit

LAYER_BITS = 24  # of an event, below its place


@njit(nogil=True, cache=True)
def to_edges(runs: np.ndarray, counts: np.ndarray, places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Of masks with `counts` runs each, whose images start at `places`: the edges, and where each mask's begin."""
    edges, starts, first = np.empty(len(runs), np.int64), np.zeros(len(counts) + 1, np.int64), 0
    for mask, count in enumerate(counts):
        place, start = places[mask], starts[mask]
        for number in range(count - count % 2):
            place += runs[first + number]
            edges[start + number] = place
        starts[mask + 1], first = start + count - count % 2, first + count
    return edges[: starts[-1]], starts


@njit(nogil=True, cache=True)
def intersect(
    edges: np.ndarray, starts: np.ndarray, firsts: np.ndarray, seconds: np.ndarray, keep: bool
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For some pairs of masks, the area that they share; and with `keep` that region, in the form of `to_edges`."""
    room = 2
    for pair in range(len(firsts) if keep else 0):
        room += starts[firsts[pair] + 1] - starts[firsts[pair]] + starts[seconds[pair] + 1] - starts[seconds[pair]]
    areas, shared, ends = np.zeros(len(firsts), np.int64), np.empty(room, np.int64), np.zeros(len(firsts) + 1, np.int64)
    for pair in range(len(firsts)):
        a, b, area, end = starts[firsts[pair]], starts[seconds[pair]], 0, ends[pair]
        last_a, last_b = starts[firsts[pair] + 1], starts[seconds[pair] + 1]
        while a < last_a and b < last_b:
            low, high = max(edges[a], edges[b]), min(edges[a + 1], edges[b + 1])
            shared[end], shared[end + 1] = low, high
            area, end = area + max(high - low, 0), end + 2 * (keep & (low < high))
            a, b = a + 2 * (edges[a + 1] == high), b + 2 * (edges[b + 1] == high)
        areas[pair], ends[pair + 1] = area, end
    return areas, shared[: ends[-1]], ends


@njit(nogil=True, cache=True)
def to_events(edges: np.ndarray, starts: np.ndarray, masks: np.ndarray) -> np.ndarray:
    """The edges of some masks, each with that mask's place among them."""
    count = 0
    for mask in masks:
        count += starts[mask + 1] - starts[mask]
    events, count = np.empty(count, np.int64), 0
    for layer, mask in enumerate(masks):
        for edge in range(starts[mask], starts[mask + 1]):
            events[count], count = edges[edge] << LAYER_BITS | layer, count + 1
    return events


@njit(nogil=True, cache=True)
def count_pixels(events: np.ndarray, values: np.ndarray, true_layers: int, length: int, confusion: np.ndarray) -> None:
    """Walk sorted events. The first `true_layers` layers make the true map, and the rest the predicted one."""
    covering, count, last = np.empty(len(values), np.int64), 0, 0
    true = found = 0
    for event in events:
        place, layer = event >> LAYER_BITS, event & (1 << LAYER_BITS) - 1
        if true >= 0:
            confusion[true, found] += place - last
        before, count, last, top_true, top_found = count, 0, place, -1, -1
        for index in range(before):
            covering[count] = covering[index]
            count += covering[index] != layer
        if count == before:
            covering[count], count = layer, count + 1
        for index in range(count):
            top_found = max(top_found, covering[index])
            top_true = max(top_true, covering[index] if covering[index] < true_layers else -1)
        true, found = values[top_true] if top_true >= 0 else 0, values[top_found] if top_found >= true_layers else 0
    confusion[0, 0] += length - last
