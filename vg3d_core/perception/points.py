"""Pick a cloud's usable points, or say why it has none."""

import numpy as np

from vg3d_core.errors import InputError
from vg3d_core.perception.voxels import voxel_size_for, voxelize
from vg3d_core.scene import Cloud

MIN_POINTS = 50
MAX_VOXELS = 2_000_000

_MAX_RANGE_M = 2_000
_SPARSE_CELL_M = 0.25


def usable_points(cloud: Cloud) -> tuple[np.ndarray, np.ndarray]:
    """The indices (M,) of the points that are real readings, and a place (3,) in their midst."""
    if not isinstance(cloud, Cloud):
        raise InputError(f"Expected a Cloud, not {type(cloud).__name__}. Use Cloud(xyz, rgb) or read_cloud(path).")
    if not len(cloud):
        raise InputError("The cloud is empty: it has no points.")
    # Some drivers write (0, 0, 0) for a pixel without a reading.
    valid = np.flatnonzero(np.isfinite(cloud.xyz).all(1) & cloud.xyz.any(1))
    if not len(valid):
        raise InputError(f"The cloud has no valid point: all {len(cloud):,} are NaN, infinite or zero.")
    if len(valid) < MIN_POINTS:
        raise InputError(f"The cloud has only {len(valid)} valid points; finding objects takes {MIN_POINTS} or more.")

    xyz = cloud.xyz[valid]
    middle = np.median(xyz, axis=0).astype(float)
    xyz = xyz - middle
    in_range = np.abs(xyz).max(1) < _MAX_RANGE_M
    if in_range.mean() < 0.9 or len(voxelize(xyz[in_range], _SPARSE_CELL_M)[1]) > 0.6 * in_range.sum():
        raise InputError(
            f"The cloud's points lie too far apart to show objects: it spans {np.ptp(xyz, axis=0).max():,.0f} units. "
            "vg3d needs a dense scan in metres: this one is sparse, or in another unit such as millimetres."
        )
    xyz = xyz[in_range]
    if len(xyz) > MAX_VOXELS and len(voxelize(xyz, voxel_size_for(xyz))[1]) > MAX_VOXELS:
        raise InputError(f"The cloud fills more than {MAX_VOXELS:,} voxels of 3 cm, which is the limit. Crop it.")
    return valid[in_range], middle
