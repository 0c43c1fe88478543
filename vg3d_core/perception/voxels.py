"""Thin a cloud to one point a voxel, and sum up groups of points."""

import numpy as np

_FINEST_VOXEL_M = 0.005
_COARSEST_VOXEL_M = 0.03
_WANTED_VOXELS = 30_000
_PROBE_M = 0.08


def voxelize(xyz: np.ndarray, size_m: float) -> tuple[np.ndarray, np.ndarray]:
    """Each point's voxel (N,), and one point of each voxel (V,). The cloud must span under a million voxels a side."""
    cells = np.floor(xyz / size_m).astype(np.int64)
    keys = (cells[:, 0] << 42) + (cells[:, 1] << 21) + cells[:, 2]
    order = np.argsort(keys)
    is_first = np.concatenate([[True], np.diff(keys[order]) != 0])
    voxel = np.empty(len(keys), np.int64)
    voxel[order] = np.cumsum(is_first) - 1
    return voxel, order[is_first]


def voxel_size_for(xyz: np.ndarray) -> float:
    """Metres: 3 cm for a room, down to 5 mm for the small surface of a tabletop.

    It comes in steps, so that a few points more or less seldom move the grid.
    """
    area = len(voxelize(xyz, _PROBE_M)[1]) * _PROBE_M**2
    octaves = np.log2(np.sqrt(area / _WANTED_VOXELS) / _COARSEST_VOXEL_M)
    return float(np.clip(_COARSEST_VOXEL_M * 2 ** (np.round(4 * octaves) / 4), _FINEST_VOXEL_M, _COARSEST_VOXEL_M))


def group_means(values: np.ndarray, group: np.ndarray) -> np.ndarray:
    """(G, C) means of `values` (N, C), where `group` (N,) uses every number below G."""
    counts = np.bincount(group)
    return np.column_stack([np.bincount(group, column) / counts for column in values.T])


def group_maxima(values: np.ndarray, group: np.ndarray) -> np.ndarray:
    """As `group_means`, for the largest values."""
    counts = np.bincount(group)
    return np.maximum.reduceat(values[np.argsort(group, kind="stable")], np.cumsum(counts) - counts)
