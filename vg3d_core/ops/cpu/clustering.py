"""Radius clustering as a flood fill. A point leaves the tree once reached, so dense clusters cost no more."""

import numpy as np
import torch

from .lanes import LANES, bits_less, lowest_bit
from .running import in_threads, kernel
from .tree import MAX_DEPTH, box_distances, build_trees, point_distances


def cluster_roots(squared_radius: float, xyz: torch.Tensor, labels: torch.Tensor) -> torch.Tensor:
    B, N, _ = xyz.shape
    low, high, first, order = build_trees(xyz.numpy(), N)
    roots = np.tile(np.arange(N, dtype=np.int32), (B, 1))

    def flood(start: int, stop: int) -> None:
        part = slice(start, stop)
        slot_labels = np.take_along_axis(labels.numpy()[part], order[part], 1)
        by_label = np.argsort(slot_labels, kind="stable")
        scratch = np.zeros(low.shape[1], np.int64), np.empty(N, np.int64), np.empty(MAX_DEPTH * LANES, np.int64)
        trees = low[part], high[part], first[part]
        _flood(*trees, slot_labels, by_label, np.float32(squared_radius), roots[part], *scratch)

    in_threads(flood, B, 60 * N)
    return torch.from_numpy(roots)


@kernel
def _flood(
    lows: np.ndarray,
    highs: np.ndarray,
    firsts: np.ndarray,
    slot_labels: np.ndarray,
    by_label: np.ndarray,
    squared_radius: float,
    roots: np.ndarray,
    waiting: np.ndarray,
    members: np.ndarray,
    stack: np.ndarray,
) -> None:
    """One label at a time. For each node, `waiting` has a bit for each slot with an unreached point of that label."""
    B, N = roots.shape
    for cloud in range(B):
        low, high, first = lows[cloud], highs[cloud], firsts[cloud]
        labels, slots = slot_labels[cloud], by_label[cloud]
        root, leaves, entered = len(low) - 1, len(low) - len(high), 0
        for place in range(N):
            seed = slots[place]
            if labels[seed] < 0:
                entered += 1
                continue
            while entered < N and labels[slots[entered]] == labels[seed]:
                slot = slots[entered]
                entered += 1
                while slot < len(first):
                    was_waiting = waiting[slot // LANES]
                    waiting[slot // LANES] |= 1 << (slot % LANES)
                    slot = len(first) if was_waiting else leaves * LANES + slot // LANES
            if not waiting[seed // LANES] >> (seed % LANES) & 1:
                continue

            # The seed joins `members` by reaching itself. With a radius of zero, nothing is ever reached.
            member, count, expanded, lowest = seed, 0, 0, first[seed]
            while member >= 0:
                leaf, lane = member // LANES, member % LANES
                x, y, z = low[leaf, 0, lane], low[leaf, 1, lane], low[leaf, 2, lane]
                stack[0], depth = root, 1
                while depth:
                    depth -= 1
                    node = stack[depth]
                    if node >= leaves:
                        near = (
                            bits_less(box_distances(low, high, node, (x, y, z), (x, y, z)), squared_radius)
                            & waiting[node]
                        )
                        while near:
                            stack[depth] = (node - leaves) * LANES + lowest_bit(near)
                            near &= near - 1
                            depth += 1
                        continue
                    reached = bits_less(point_distances(low, node, x, y, z), squared_radius) & waiting[node]
                    waiting[node] ^= reached
                    while reached:
                        members[count] = node * LANES + lowest_bit(reached)
                        lowest = min(lowest, first[members[count]])
                        reached &= reached - 1
                        count += 1
                    while node < root and not waiting[node]:
                        waiting[leaves + node // LANES] &= ~(1 << (node % LANES))
                        node = leaves + node // LANES
                member = members[expanded] if expanded < count else -1
                expanded += 1
            for listed in range(count):
                roots[cloud, first[members[listed]]] = lowest
