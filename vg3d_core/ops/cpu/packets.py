"""Nearest neighbours of 16 nearby centres at once, one in each lane. They share a walk of the tree."""

import math
from typing import Any

import numpy as np

from .curve import is_finite
from .lanes import LANES, bits_less, greatest, least, load, maximum, minimum, pack, splat, store
from .running import inlined, kernel
from .tree import NO_POINT, NOTHING, box_distances, take_least


@kernel
def search_packets(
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
    packet: np.ndarray,
) -> None:
    """As `neighbours._search`, for packets `start` to `stop`. `best` has a vector for each rank, and 16 more."""
    _, M, k = idx.shape
    packets = (M + LANES - 1) // LANES
    for number in range(start, stop):
        cloud, offset = number // packets, number % packets * LANES
        low, high, first = lows[cloud], highs[cloud], firsts[cloud]
        # A lane with no finite centre searches for the one before it.
        x = y = z = np.float32(0)
        for lane in range(LANES):
            point = centres[cloud, order[cloud, min(offset + lane, M - 1)]]
            if is_finite(point[0], point[1], point[2]):
                x, y, z = point[0], point[1], point[2]
            packet[lane], packet[LANES + lane], packet[2 * LANES + lane] = x, y, z
        xs, ys, zs = load(packet, 0), load(packet, LANES), load(packet, 2 * LANES)
        lowest, highest = (least(xs), least(ys), least(zs)), (greatest(xs), greatest(ys), greatest(zs))
        worst = splat(np.int64(NOTHING))
        for rank in range(k):
            store(best, rank * LANES, worst)

        leaves, node, depth, worst_of_all = len(low) - len(high), len(low) - 1, 0, NOTHING
        while node >= 0:
            if node < leaves:
                useful = 0
                for lane in range(LANES):
                    dx, dy, dz = xs - low[node, 0, lane], ys - low[node, 1, lane], zs - low[node, 2, lane]
                    keys = pack(dx * dx + dy * dy + dz * dz, splat(first[node * LANES + lane]))
                    store(best, (k + useful) * LANES, keys)
                    useful += bits_less(keys, worst) != 0
                for offer in range(k, k + useful):
                    keys = load(best, offer * LANES)
                    for rank in range(k):
                        held = load(best, rank * LANES)
                        store(best, rank * LANES, minimum(held, keys))
                        keys = maximum(held, keys)
                worst = load(best, (k - 1) * LANES)
                worst_of_all = greatest(worst)
            else:
                depth += 1
                children[depth] = (node - leaves) * LANES
                bounds = box_distances(low, high, node, lowest, highest)
                store(pending, depth * LANES, pack(bounds, load(first, node * LANES)))

            node = -1
            while depth > 0 and node < 0:
                lane = take_least(pending, depth, worst_of_all)
                if lane < 0:
                    depth -= 1
                    continue
                child, branch = children[depth] + lane, children[depth] // LANES
                dx = _gaps(xs, low[leaves + branch, 0, lane], high[branch, 0, lane])
                dy = _gaps(ys, low[leaves + branch, 1, lane], high[branch, 1, lane])
                dz = _gaps(zs, low[leaves + branch, 2, lane], high[branch, 2, lane])
                if bits_less(pack(dx * dx + dy * dy + dz * dz, splat(first[leaves * LANES + child])), worst):
                    node = child

        for lane in range(min(LANES, M - offset)):
            centre = order[cloud, offset + lane]
            point = centres[cloud, centre]
            is_real = is_finite(point[0], point[1], point[2])
            for rank in range(k):
                place = rank * LANES + lane
                idx[cloud, centre, rank] = best[place] & NO_POINT if is_real else 0
                distances[cloud, centre, rank] = math.sqrt(best_halves[2 * place + 1]) if is_real else np.inf


@inlined
def _gaps(places: Any, low: float, high: float) -> Any:
    return maximum(maximum(splat(low) - places, places - high), 0)
