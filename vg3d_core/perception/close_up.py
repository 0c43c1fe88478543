"""Find the densely seen part of a cloud, such as the table before a camera, that deserves finer voxels."""

import numpy as np

from vg3d_core.perception.surface import Surface, sample_surface
from vg3d_core.perception.voxels import voxel_size_for, voxelize

_SAMPLES = 30_000
_CELL_M = 0.1
_DENSEST_SHARES = (0.7, 0.45, 0.25)
_MARGIN = 1.25
_COARSEST_VOXEL_M = 0.011
_WORTHWHILE_RATIO = 0.65
_MIN_POINTS = 15_000


def close_up(surface: Surface) -> tuple[np.ndarray, Surface] | None:
    """The input points (M,) in a ball around the densest, and their finer surface. None if that gains little."""
    stride = len(surface.points) // _SAMPLES + 1
    sample = surface.points[::stride]
    cell, _ = voxelize(sample, _CELL_M)
    densest = sample[np.argsort(-np.bincount(cell)[cell], kind="stable")]
    for share in _DENSEST_SHARES:
        core = densest[: int(share * len(sample)) + 1]
        middle = np.median(core, axis=0)
        radius = _MARGIN * np.percentile(np.linalg.norm(core - middle, axis=1), 95)
        within = sample[np.linalg.norm(sample - middle, axis=1) <= radius]
        if stride * len(within) < _MIN_POINTS:
            break
        if voxel_size_for(within) <= min(_COARSEST_VOXEL_M, _WORTHWHILE_RATIO * surface.voxel_size_m):
            inside = np.flatnonzero(np.linalg.norm(surface.points - middle, axis=1) <= radius)
            rgb = None if surface.rgb is None else surface.rgb[inside]
            return inside, sample_surface(surface.points[inside], rgb, 1.0, surface.viewpoints, surface.views)
    return None
