"""Cut a surface into superpoints: small patches of one shape and colour (Felzenszwalb and Huttenlocher, 2004)."""

from typing import NamedTuple

import numba
import numpy as np

from vg3d_core.perception.surface import Surface
from vg3d_core.perception.union_find import find_root

_LINKED_NEIGHBOURS = 8


class Cut(NamedTuple):
    """One way to cut a surface. A higher `tolerance` gives larger patches; `seed` picks the `jitter`'s noise."""

    color_weight: float = 1.5
    tolerance: float = 0.22
    min_voxels: int = 7
    max_voxels: int = 80
    jitter: float = 0.0
    seed: int = 0


class Links(NamedTuple):
    """E links between neighbouring voxels; all (E,).

    Along each: the change in normal and in colour, the step out of the surface and the length, both in voxels.
    """

    start: np.ndarray
    end: np.ndarray
    bend: np.ndarray
    color_step: np.ndarray
    step: np.ndarray
    length: np.ndarray


def link_voxels(surface: Surface) -> Links:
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
    return Links(start, end, bend, color_step, step, length / surface.voxel_size_m)


def find_superpoints(surface: Surface, links: Links, cut: Cut) -> np.ndarray:
    """Each voxel's superpoint (V,), numbered from 0."""
    weights = links.bend + 0.1 * links.step + cut.color_weight * links.color_step + 0.02 * links.length
    if cut.jitter:
        weights *= 1 + cut.jitter * _noise(surface, links, cut.seed)
    order = np.argsort((weights * 4096).clip(0, 65535).astype(np.uint16), kind="stable")
    sorted_links = links.start[order], links.end[order], weights[order].astype(np.float32)
    roots = _merge(*sorted_links, len(surface.xyz), cut.tolerance, cut.min_voxels, cut.max_voxels)
    return (np.cumsum(roots == np.arange(len(roots))) - 1)[roots]


def _noise(surface: Surface, links: Links, seed: int) -> np.ndarray:
    """(E,) from -1 to 1, fixed by each link's place, so that a voxel more or less changes nothing elsewhere."""
    table = np.random.default_rng(seed).random((2, 3, 1024), np.float32)
    cells = np.floor(surface.xyz / surface.voxel_size_m).astype(np.int64) % 1024
    first, second = (table[end, np.arange(3), cells].sum(1) for end in (0, 1))
    # The square keeps the noise of a row of voxels from repeating in the next row.
    return 2 * (7 * (first[links.start] + second[links.end]) ** 2 % 1) - 1


@numba.njit(cache=True, nogil=True)
def _merge(
    start: np.ndarray,
    end: np.ndarray,
    weights: np.ndarray,
    count: int,
    tolerance: float,
    min_voxels: int,
    max_voxels: int,
) -> np.ndarray:
    """Join like voxels along the sorted links, then join what is still too small to its likest neighbour."""
    parent, size, limit = np.arange(count), np.ones(count, np.int64), np.full(count, tolerance)
    for is_tidying in (False, True):
        for link in range(len(start)):
            a, b = find_root(parent, start[link]), find_root(parent, end[link])
            if a == b:
                continue
            if is_tidying:
                joins = min(size[a], size[b]) < min_voxels
            else:
                joins = weights[link] <= min(limit[a], limit[b]) and size[a] + size[b] <= max_voxels
            if joins:
                parent[b] = a
                size[a] += size[b]
                limit[a] = weights[link] + tolerance / size[a]
    for node in range(count):
        parent[node] = find_root(parent, node)
    return parent
