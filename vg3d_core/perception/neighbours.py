"""Each point's nearest neighbours in its own cloud."""

import numpy as np
import torch

from vg3d_core.ops import knn_query


def nearest_neighbours(xyz: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Distances and indices (N, count) for `xyz` (N, 3), nearest first. Past the last point, the nearest repeats."""
    points = torch.from_numpy(xyz.astype(np.float32))[None]
    distances, indices = (result[0].numpy() for result in knn_query(count, points, points))
    distances[:, len(xyz) :], indices[:, len(xyz) :] = 0, indices[:, :1]
    return distances, indices.astype(np.int64)
