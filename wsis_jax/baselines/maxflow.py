"""Exact minimum cuts of an 8-connected pixel grid.

The search trees are those of Boykov and Kolmogorov 2004. The flow is kept between cuts, as in Kohli and Torr 2005, so
a cut whose data term moved a little costs a little.
"""

from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Int
from numba import njit

# Link k joins the pixel (y, x) to (y + dy, x + dx).
LINKS = ((0, 1), (1, 0), (1, 1), (1, -1))

# A node's arcs 0 to 3 follow LINKS and 4 to 7 oppose them, so `arc ^ 4` is the way back.
_TERMINAL, _ORPHAN = 8, 9  # in place of the arc to a parent
_SOURCE, _FREE, _SINK = 1, 0, -1
_FAR = 1 << 30


class GridCut:
    """Minimises the weight of the links between foreground and background, less the gains of the foreground."""

    def __init__(self, weights: Int[np.ndarray, "4 h w"]) -> None:
        """`weights` are not negative. Those of links that leave the grid are not read."""
        _, height, width = weights.shape
        # A frame of nodes without arcs spares the search every bounds check.
        self._steps = np.array([sign * (dy * (width + 2) + dx) for sign in (1, -1) for dy, dx in LINKS])
        self._residual = _arcs(np.ascontiguousarray(weights, np.int32), self._steps)
        self._excess = np.zeros((height + 2, width + 2), np.int32)
        self._gain = np.zeros((height, width), np.int32)

    def solve(self, gain: Int[np.ndarray, "h w"]) -> Bool[np.ndarray, "h w"]:
        """The smallest foreground of least energy. Gains and weights must stay under 2 ** 26."""
        self._excess[1:-1, 1:-1] += gain - self._gain
        self._gain = gain.copy()
        side = _saturate(self._residual, self._excess.ravel(), self._steps)
        return side.reshape(self._excess.shape)[1:-1, 1:-1] == _SOURCE


@njit(nogil=True, cache=True)
def _arcs(weights: np.ndarray, steps: np.ndarray) -> np.ndarray:
    _, height, width = weights.shape
    residual = np.zeros(((height + 2) * (width + 2), 8), np.int32)
    for y in range(height):
        for x in range(width):
            node = (y + 1) * (width + 2) + x + 1
            for arc in range(4):
                if y + LINKS[arc][0] < height and 0 <= x + LINKS[arc][1] < width:
                    residual[node, arc] = residual[node + steps[arc], arc ^ 4] = weights[arc, y, x]
    return residual


class _Search(NamedTuple):
    """Two trees of unsaturated arcs, one from each terminal. Where they touch, flow can pass."""

    residual: np.ndarray  # [node, arc]
    excess: np.ndarray  # what the source can still give a node, or if negative, what the sink can take
    steps: np.ndarray  # node + steps[arc] is the arc's head
    side: np.ndarray
    parent: np.ndarray
    depth: np.ndarray  # arcs from the terminal, when the clock read `checked`
    checked: np.ndarray
    queued: np.ndarray
    active: np.ndarray  # a ring of the nodes that may still grow
    orphans: np.ndarray  # a ring of the nodes that lost their parent
    ends: np.ndarray  # the head and tail of each ring, and the clock


_ACTIVE, _ORPHANS, _CLOCK = 0, 2, 4
# The search allocates nothing, and counting references to its arrays would take most of its time.
_kernel = njit(nogil=True, cache=True, _nrt=False, forceinline=True)  # type: ignore[call-overload]


def _saturate(residual: np.ndarray, excess: np.ndarray, steps: np.ndarray) -> np.ndarray:
    """Push flow until no path is left, and give each node's side."""
    count = len(excess)
    side, parent = np.sign(excess).astype(np.int8), np.full(count, _TERMINAL, np.int8)
    depth, checked, queued = np.ones(count, np.int32), np.zeros(count, np.int32), np.zeros(count, bool)
    active, orphans = np.empty((2, 1 << count.bit_length()), np.int32)
    ends = np.zeros(5, np.int64)
    _search(_Search(residual, excess, steps, side, parent, depth, checked, queued, active, orphans, ends))
    return side


@_kernel
def _search(s: _Search) -> None:
    for node in range(len(s.side)):
        if s.side[node] != _FREE:
            _activate(s, node)
    while s.ends[_ACTIVE] < s.ends[_ACTIVE + 1]:
        node = _pop(s.active, s.ends, _ACTIVE)
        s.queued[node] = False
        while s.side[node] != _FREE:
            arc = _grow(s, node)
            if arc < 0:
                break
            s.ends[_CLOCK] += 1
            _augment(s, node, arc)
            while s.ends[_ORPHANS] < s.ends[_ORPHANS + 1]:
                _adopt(s, _pop(s.orphans, s.ends, _ORPHANS))


@_kernel
def _grow(s: _Search, node: int) -> int:
    """Take in the free neighbours. The result is an arc that reaches the other tree, or -1."""
    side = s.side[node]
    for arc in range(8):
        other = node + s.steps[arc]
        if s.residual[_outward(s, side, node, arc)] == 0:
            continue
        if s.side[other] == -side:
            return arc
        if s.side[other] == _FREE:
            s.side[other] = side
            _activate(s, other)
        elif s.checked[other] > s.checked[node] or s.depth[other] <= s.depth[node]:
            continue
        s.parent[other], s.checked[other], s.depth[other] = arc ^ 4, s.checked[node], s.depth[node] + 1
    return -1


@_kernel
def _augment(s: _Search, node: int, arc: int) -> None:
    other, bridge = node + s.steps[arc], _outward(s, s.side[node], node, arc)
    flow = min(s.residual[bridge], _bottleneck(s, node), _bottleneck(s, other))
    _push(s, bridge, flow)
    _drain(s, node, flow)
    _drain(s, other, flow)


@_kernel
def _bottleneck(s: _Search, node: int) -> int:
    side, flow = s.side[node], _FAR
    while s.parent[node] != _TERMINAL:
        arc = s.parent[node]
        node += s.steps[arc]
        flow = min(flow, s.residual[_outward(s, side, node, arc ^ 4)])
    return min(flow, abs(s.excess[node]))


@_kernel
def _drain(s: _Search, node: int, flow: int) -> None:
    """Pass flow between a node and its terminal. The nodes below a saturated arc become orphans."""
    side = s.side[node]
    while s.parent[node] != _TERMINAL:
        arc = s.parent[node]
        link = _outward(s, side, node + s.steps[arc], arc ^ 4)
        _push(s, link, flow)
        if s.residual[link] == 0:
            _orphan(s, node)
        node += s.steps[arc]
    s.excess[node] -= side * flow
    if s.excess[node] == 0:
        _orphan(s, node)


@_kernel
def _adopt(s: _Search, node: int) -> None:
    """Hang an orphan from the neighbour that is nearest to their terminal, or set it free."""
    side, best, least = s.side[node], -1, _FAR
    for arc in range(8):
        other = node + s.steps[arc]
        if s.side[other] == side and s.residual[_outward(s, side, other, arc ^ 4)] > 0:
            depth = _rooted_depth(s, other)
            if depth < least:
                best, least = arc, depth
    if best < 0:
        _release(s, node)
    else:
        s.parent[node], s.checked[node], s.depth[node] = best, s.ends[_CLOCK], least + 1


@_kernel
def _rooted_depth(s: _Search, node: int) -> int:
    """A node's depth, or _FAR if it hangs from an orphan. The path remembers it until the next augmentation."""
    now, top, climbed = s.ends[_CLOCK], node, 0
    while s.parent[top] < _TERMINAL and s.checked[top] != now:
        top, climbed = top + s.steps[s.parent[top]], climbed + 1
    if s.parent[top] == _ORPHAN:
        return _FAR
    depth = climbed + s.depth[top]
    s.checked[top] = now
    for level in range(climbed):
        s.checked[node], s.depth[node] = now, depth - level
        node += s.steps[s.parent[node]]
    return depth


@_kernel
def _release(s: _Search, node: int) -> None:
    side, s.side[node] = s.side[node], _FREE
    for arc in range(8):
        other = node + s.steps[arc]
        if s.side[other] == side:
            if s.residual[_outward(s, side, other, arc ^ 4)] > 0:
                _activate(s, other)
            if s.parent[other] == arc ^ 4:
                _orphan(s, other)


@_kernel
def _outward(s: _Search, side: int, node: int, arc: int) -> tuple[int, int]:
    """The arc that flow takes if `node` is the parent across `arc`: away from the source, or towards the sink."""
    return (node, arc) if side == _SOURCE else (node + s.steps[arc], arc ^ 4)


@_kernel
def _push(s: _Search, link: tuple[int, int], flow: int) -> None:
    node, arc = link
    s.residual[node, arc] -= flow
    s.residual[node + s.steps[arc], arc ^ 4] += flow


@_kernel
def _activate(s: _Search, node: int) -> None:
    if not s.queued[node]:
        s.queued[node] = True
        _append(s.active, s.ends, _ACTIVE, node)


@_kernel
def _orphan(s: _Search, node: int) -> None:
    s.parent[node] = _ORPHAN
    _append(s.orphans, s.ends, _ORPHANS, node)


@_kernel
def _append(ring: np.ndarray, ends: np.ndarray, which: int, node: int) -> None:
    ring[ends[which + 1] & (len(ring) - 1)] = node
    ends[which + 1] += 1


@_kernel
def _pop(ring: np.ndarray, ends: np.ndarray, which: int) -> int:
    ends[which] += 1
    return np.int64(ring[(ends[which] - 1) & (len(ring) - 1)])  # type: ignore[return-value]
