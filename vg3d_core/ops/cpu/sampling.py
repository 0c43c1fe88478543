"""Furthest-point sampling that visits only the boxes which a new sample can change."""

import numpy as np
import torch

from ..reference import MIN_SQUARED_NORM
from .lanes import (
    LANES,
    aligned_empty,
    bits_less,
    greatest,
    least,
    load,
    lowest_bit,
    minimum,
    pack,
    splat,
    store,
    where_less,
)
from .running import in_threads, kernel
from .tree import NO_POINT, box_distances, build_trees, point_distances


def furthest_point_sample(xyz: torch.Tensor, npoint: int) -> torch.Tensor:
    points = xyz.numpy()
    B, N, _ = points.shape
    idx = np.empty((B, npoint), np.int32)

    def sample(start: int, stop: int) -> None:
        keys, visits = aligned_empty(first.shape[1], np.int64), np.empty(low.shape[1], np.int64)
        for_clouds = (array[start:stop] for array in (points, low, high, first, idx))
        _sample(*for_clouds, np.float32(MIN_SQUARED_NORM), keys, visits)

    low, high, first, _ = build_trees(points, npoint)
    in_threads(sample, B, 5 * N + 60 * npoint)
    return torch.from_numpy(idx)


@kernel
def _sample(
    xyz: np.ndarray,
    lows: np.ndarray,
    highs: np.ndarray,
    firsts: np.ndarray,
    idx: np.ndarray,
    min_squared_norm: float,
    keys: np.ndarray,
    visits: np.ndarray,
) -> None:
    """A point's key is its squared distance to the samples, then its index reversed; negative if it is skipped.

    A box's key is the greatest inside it, so the root's greatest names the next sample.
    """
    for cloud in range(len(xyz)):
        low, high, first = lows[cloud], highs[cloud], firsts[cloud]
        root, leaves = len(low) - 1, len(low) - len(high)
        for node in range(root):
            if node < leaves:
                norms = point_distances(low, node, np.float32(0), np.float32(0), np.float32(0))
                gaps = where_less(load(low, 3 * LANES * node), np.inf, np.inf, -1)
                gaps = where_less(norms, min_squared_norm, -1, gaps)
                store(keys, node * LANES, pack(gaps, load(first, node * LANES) ^ NO_POINT))
            keys[leaves * LANES + node] = greatest(load(keys, node * LANES))

        latest = least(load(first, root * LANES)) % NO_POINT
        for sample in range(idx.shape[1]):
            idx[cloud, sample] = latest
            x, y, z = xyz[cloud, latest, 0], xyz[cloud, latest, 1], xyz[cloud, latest, 2]
            visits[0], visited, count = root, 0, 1
            while visited < count:
                node = visits[visited]
                visited += 1
                bounds = pack(box_distances(low, high, node, (x, y, z), (x, y, z)), splat(np.int32(NO_POINT)))
                changing = bits_less(bounds, load(keys, node * LANES))
                while changing:
                    child = (node - leaves) * LANES + lowest_bit(changing)
                    changing &= changing - 1
                    if child >= leaves:
                        visits[count] = child
                        count += 1
                    else:
                        offered = pack(point_distances(low, child, x, y, z), load(first, child * LANES) ^ NO_POINT)
                        updated = minimum(load(keys, child * LANES), offered)
                        store(keys, child * LANES, updated)
                        keys[leaves * LANES + child] = greatest(updated)
            for visit in range(count - 1, 0, -1):
                keys[leaves * LANES + visits[visit]] = greatest(load(keys, visits[visit] * LANES))
            furthest = greatest(load(keys, root * LANES))
            if furthest >= 0:
                latest = ~furthest & NO_POINT
