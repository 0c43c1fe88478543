"""Neighbour searches. Each keeps the least keys that it meets: distance then index, or for a ball, index alone."""

import math

import numpy as np
import torch

from .curve import curve_orders, is_finite
from .lanes import (
    LANES,
    aligned_empty,
    bits_less,
    load,
    lowest_bit,
    maximum,
    minimum,
    pack,
    shift_in,
    splat,
    store,
    where_less,
)
from .packets import search_packets
from .running import in_threads, kernel
from .tree import MAX_DEPTH, NO_POINT, NOTHING, box_distances, build_trees, point_distances, take_least

_MOST_IN_PACKETS = 32
_SCANNED_POINTS = 4096
_CACHED_POINTS = 16_384


def knn_query(k: int, xyz: torch.Tensor, new_xyz: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    distances = np.empty((*new_xyz.shape[:2], k), np.float32)
    idx = _search_trees(xyz.numpy(), new_xyz.numpy(), k, -1.0, distances)
    return torch.from_numpy(distances), torch.from_numpy(idx)


def ball_query(squared_radius: float, nsample: int, xyz: torch.Tensor, new_xyz: torch.Tensor) -> torch.Tensor:
    points, centres = xyz.numpy(), new_xyz.numpy()
    (B, N, _), M = points.shape, centres.shape[1]
    if N > _SCANNED_POINTS:
        return torch.from_numpy(
            _search_trees(points, centres, nsample, squared_radius, np.empty((0, 0, 0), np.float32))
        )
    low, idx = build_trees(points, 0).low, np.empty((B, M, nsample), np.int32)
    in_threads(lambda start, stop: _scan(low, N, centres, np.float32(squared_radius), idx, start, stop), B * M, N / 8)
    return torch.from_numpy(idx)


def _search_trees(
    xyz: np.ndarray, centres: np.ndarray, k: int, squared_radius: float, distances: np.ndarray
) -> np.ndarray:
    """Indices (B, M, k) within a ball; or, if `squared_radius` is negative, the nearest, filling in `distances`."""
    (B, N, _), M = xyz.shape, centres.shape[1]
    low, high, first, order = build_trees(xyz, M)
    # Centres close enough to share neighbours go in packets. Others follow the curve to find their nodes cached.
    in_packets = squared_radius < 0 and k <= _MOST_IN_PACKETS and M * k >= N
    if xyz.shape != centres.shape or not np.may_share_memory(xyz, centres):
        order = curve_orders(centres, in_packets or N > _CACHED_POINTS)
    idx = np.empty((B, M, k), np.int32)

    def search(start: int, stop: int) -> None:
        best = aligned_empty(LANES * (k + LANES if in_packets else -(-min(k, N) // LANES)), np.int64)
        pending, children = aligned_empty(MAX_DEPTH * LANES, np.int64), np.empty(MAX_DEPTH, np.int64)
        shared = low, high, first, centres, order, idx, distances, start, stop, best, best.view(np.float32)
        if in_packets:
            search_packets(*shared, pending, children, aligned_empty(3 * LANES, np.float32))
        else:
            _search(*shared, pending, children, np.float32(squared_radius))

    in_threads(search, B * -(-M // LANES) if in_packets else B * M, 300 + 100 * k)
    return idx


@kernel
def _search(
    lows: np.ndarray,
    highs: np.ndarray,
    firsts: np.ndarray,
    centres: np.ndarray,
    order: np.ndarray,
    idx: np.ndarray,
    distances: np.ndarray,
    start: int,
    stop: int,
    best: np.ndarray,
    best_halves: np.ndarray,
    pending: np.ndarray,
    children: np.ndarray,
    squared_radius: float,
) -> None:
    """Depth first, always into the child of least key, which no point inside it can undercut.

    `best` holds the least keys so far, sorted. For each depth, `pending` holds the keys of the children not yet
    opened, and `children` the number of the first.
    """
    _, M, k = idx.shape
    kept, is_ball = k if k < len(best) else len(best), squared_radius >= 0
    for row in range(start, stop):
        cloud = row // M
        centre = order[cloud, row - cloud * M]
        low, high, first = lows[cloud], highs[cloud], firsts[cloud]
        x, y, z = centres[cloud, centre, 0], centres[cloud, centre, 1], centres[cloud, centre, 2]
        for block in range(0, len(best), LANES):
            store(best, block, splat(np.int64(NOTHING)))

        leaves, depth, worst, offered = len(low) - len(high), 0, NOTHING, 0
        node = len(low) - 1 if is_finite(x, y, z) else -1
        while node >= 0:
            ranks = (
                point_distances(low, node, x, y, z)
                if node < leaves
                else box_distances(low, high, node, (x, y, z), (x, y, z))
            )
            if is_ball:
                ranks = where_less(ranks, squared_radius, 0, np.inf)
            keys = pack(ranks, load(first, node * LANES))
            if node < leaves:
                store(pending, 0, keys)
                better = bits_less(keys, worst)
                while better:
                    key, before = pending[lowest_bit(better)], splat(np.int64(0))
                    better &= better - 1
                    offered += offered < len(best)
                    for block in range(0, offered, LANES):  # Insert the key in its place, with no branch on it.
                        held = load(best, block)
                        store(best, block, minimum(held, maximum(shift_in(before, held), key)))
                        before = held
                worst = best[kept - 1]
            else:
                depth += 1
                store(pending, depth * LANES, keys)
                children[depth] = (node - leaves) * LANES

            node = -1
            while depth > 0 and node < 0:
                lane = take_least(pending, depth, worst)
                if lane < 0:
                    depth -= 1
                else:
                    node = children[depth] + lane

        padding = best[0] & NO_POINT if is_ball else 0
        for rank in range(k):
            is_found = rank < kept and best[rank] < NOTHING
            idx[cloud, centre, rank] = best[rank] & NO_POINT if is_found else padding
            if not is_ball:
                distances[cloud, centre, rank] = math.sqrt(best_halves[2 * rank + 1]) if is_found else np.inf


@kernel
def _scan(
    lows: np.ndarray, count: int, centres: np.ndarray, squared_radius: float, idx: np.ndarray, start: int, stop: int
) -> None:
    """The ball query of a small cloud, whose leaves are in index order: read them until there are enough hits."""
    _, M, nsample = idx.shape
    for row in range(start, stop):
        cloud, centre = row // M, row % M
        low, hits, found = lows[cloud], idx[cloud, centre], 0
        x, y, z = centres[cloud, centre, 0], centres[cloud, centre, 1], centres[cloud, centre, 2]
        leaf, leaves = 0, (count + LANES - 1) // LANES
        while leaf < leaves and found < nsample:
            inside = 0
            for step in range(4):  # Four leaves fill the 64 bits.
                if leaf + step < leaves:
                    inside |= bits_less(point_distances(low, leaf + step, x, y, z), squared_radius) << (step * LANES)
            while inside and found < nsample:
                hits[found] = leaf * LANES + lowest_bit(inside)
                inside &= inside - 1
                found += 1
            leaf += 4
        padding = hits[0] if found else 0
        for rank in range(found, nsample):
            hits[rank] = padding
