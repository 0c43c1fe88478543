"""Cut a surface into superpoints: small patches of one shape and colour (Felzenszwalb and Huttenlocher, 2004)."""

from typing import NamedTuple

import numba
import numpy as np

from vg3d_core.perception.surface import Surface
from vg3d_core.perception.union_find import find_root

_LINKED_NEIGHBOURS = 8
_TOLERANCE = 0.22
_MIN_VOXELS = 7
_MAX_VOXELS = 80


class Links(NamedTuple):
    """E links between neighbouring voxels, and the change in normal and in colour along each; all (E,)."""

    start: np.ndarray
    end: np.ndarray
    bend: np.ndarray
    color_step: np.ndarray


def find_superpoints(surface: Surface) -> tuple[np.ndarray, Links]:
    """Each voxel's superpoint (V,), numbered from 0, and the links that were considered."""
    neighbours, distances = (
        values[:, 1 : _LINKED_NEIGHBOURS + 1] for values in (surface.neighbours, surface.distances)
    )
    start, rank = np.nonzero(distances < 2.5 * np.median(distances[:, -1]) + surface.voxel_size_m)
    end, length = neighbours[start, rank], distances[start, rank]

    normals = surface.normals[start]
    bend = 1 - np.abs(np.einsum("ij,ij->i", normals, surface.normals[end]))
    step = np.abs(np.einsum("ij,ij->i", normals, surface.xyz[end] - surface.xyz[start])) / surface.voxel_size_m
    color_step = np.zeros_like(bend)
    if surface.colors is not None:
        change = surface.colors[start] - surface.colors[end]
        color_step = np.sqrt(np.einsum("ij,ij->i", change, change))
    weights = bend + 0.1 * step + 1.5 * color_step + 0.02 * length / surface.voxel_size_m
    order = np.argsort((weights * 4096).clip(0, 65535).astype(np.uint16), kind="stable")
    roots = _merge(start[order], end[order], weights[order].astype(np.float32), len(surface.xyz))
    return np.unique(roots, return_inverse=True)[1], Links(start, end, bend, color_step)


@numba.njit(cache=True, nogil=True)
def _merge(start: np.ndarray, end: np.ndarray, weights: np.ndarray, count: int) -> np.ndarray:
    """Join like voxels along the sorted links, then join what is still too small to its likest neighbour."""
    parent, size, limit = np.arange(count), np.ones(count, np.int64), np.full(count, _TOLERANCE)
    for is_tidying in (False, True):
        for link in range(len(start)):
            a, b = find_root(parent, start[link]), find_root(parent, end[link])
            if a == b:
                continue
            if is_tidying:
                joins = min(size[a], size[b]) < _MIN_VOXELS
            else:
                joins = weights[link] <= min(limit[a], limit[b]) and size[a] + size[b] <= _MAX_VOXELS
            if joins:
                parent[b] = a
                size[a] += size[b]
                limit[a] = weights[link] + _TOLERANCE / size[a]
    for node in range(count):
        parent[node] = find_root(parent, node)
    return parent
