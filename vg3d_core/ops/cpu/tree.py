"""A tree of bounding boxes whose every node is one vector wide.

A node has 16 slots. The first nodes are leaves, and their slots hold the points in curve order. The slots of the
other nodes hold the boxes of nodes 0, 1, 2 and so on, which leaves the last node as the root. So node n sits in slot
16 * leaves + n, and no links are stored.
"""

from typing import Any, NamedTuple

import numpy as np

from .curve import curve_orders, is_finite
from .lanes import LANES, aligned_empty, bits_less, greatest, least, load, lowest_bit, maximum, splat, store, where_less
from .running import in_threads, inlined, kernel

NO_POINT = 2**31 - 1
NOTHING = 0x7F800000 << 32  # The key of distance Inf and index 0.
MAX_DEPTH = 10
_FEW_QUERIES = 24

Point = tuple[float, float, float]


class Trees(NamedTuple):
    """One tree for each of B clouds.

    Attributes:
        low: (B, nodes, 3, 16) points, or the low corners of boxes. Inf in an empty slot.
        high: (B, nodes - leaves, 3, 16) the high corners of boxes.
        first: (B, nodes * 16) the lowest index in each slot, or NO_POINT. Points that are not finite are left out.
        order: (B, N) the index that went to each leaf slot, finite or not.
    """

    low: np.ndarray
    high: np.ndarray
    first: np.ndarray
    order: np.ndarray


def build_trees(xyz: np.ndarray, queries: int) -> Trees:
    """Trees for `xyz` (B, N, 3). If each will answer only a few `queries`, sorting would cost more than it saves."""
    B, N, _ = xyz.shape
    branches = max(1, -(-(N - LANES) // (LANES * (LANES - 1))))
    nodes = LANES * branches + 1
    low = aligned_empty(B * nodes * 3 * LANES, np.float32).reshape(B, nodes, 3, LANES)
    high = aligned_empty(B * branches * 3 * LANES, np.float32).reshape(B, branches, 3, LANES)
    first = aligned_empty(B * nodes * LANES, np.int32).reshape(B, -1)
    order = curve_orders(xyz, queries > _FEW_QUERIES)
    in_threads(lambda start, stop: _fill(*(array[start:stop] for array in (xyz, order, low, high, first))), B, 3 * N)
    return Trees(low, high, first, order)


@kernel
def _fill(xyz: np.ndarray, order: np.ndarray, lows: np.ndarray, highs: np.ndarray, firsts: np.ndarray) -> None:
    B, N, _ = xyz.shape
    for cloud in range(B):
        low, high, first = lows[cloud], highs[cloud], firsts[cloud]
        leaves = len(low) - len(high)
        for slot in range(leaves * LANES):
            point = order[cloud, slot if slot < N else 0]
            x, y, z = xyz[cloud, point, 0], xyz[cloud, point, 1], xyz[cloud, point, 2]
            if slot >= N or not is_finite(x, y, z):
                x = y = z = np.float32(np.inf)
                point = NO_POINT
            node, lane = slot // LANES, slot % LANES
            low[node, 0, lane], low[node, 1, lane], low[node, 2, lane], first[slot] = x, y, z, point

        for node in range(len(low) - 1):
            branch, lane = node // LANES, node % LANES
            first[leaves * LANES + node] = least(load(first, node * LANES))
            for axis in range(3):
                starts = load(low, (3 * node + axis) * LANES)
                if node < leaves:
                    ends = where_less(starts, np.inf, starts, -np.inf)
                else:
                    ends = load(high, (3 * (node - leaves) + axis) * LANES)
                low[leaves + branch, axis, lane], high[branch, axis, lane] = least(starts), greatest(ends)


@inlined
def point_distances(low: np.ndarray, leaf: int, x: float, y: float, z: float) -> Any:
    """Squared distances from (x, y, z) to the points of a leaf."""
    start = 3 * LANES * leaf
    dx, dy, dz = load(low, start) - x, load(low, start + LANES) - y, load(low, start + 2 * LANES) - z
    return dx * dx + dy * dy + dz * dz


@inlined
def box_distances(low: np.ndarray, high: np.ndarray, node: int, lowest: Point, highest: Point) -> Any:
    """Squared distances from one box to those of a node. Rounding keeps order, so no points in them are nearer."""
    near, far = 3 * LANES * node, 3 * LANES * (node - len(low) + len(high))
    dx = maximum(maximum(load(low, near) - highest[0], splat(lowest[0]) - load(high, far)), 0)
    dy = maximum(maximum(load(low, near + LANES) - highest[1], splat(lowest[1]) - load(high, far + LANES)), 0)
    dz = maximum(maximum(load(low, near + 2 * LANES) - highest[2], splat(lowest[2]) - load(high, far + 2 * LANES)), 0)
    return dx * dx + dy * dy + dz * dz


@inlined
def take_least(pending: np.ndarray, depth: int, limit: int) -> int:
    """Strike out the least key of the vector at `depth`, and return its lane; or -1, unless it is below `limit`."""
    keys = load(pending, depth * LANES)
    key = least(keys)
    store(pending, depth * LANES, where_less(keys, key + 1, NOTHING, keys))
    return lowest_bit(bits_less(keys, key + 1)) if key < limit else -1
