"""Pick a cloud's usable points, or say why it has none."""

import numba
import numpy as np

from vg3d_core.errors import InputError
from vg3d_core.perception.voxels import voxel_size_for, voxelize
from vg3d_core.scene import Cloud

MIN_POINTS = 50
MAX_VOXELS = 2_000_000

_MAX_RANGE_M = 2_000
_SPARSE_CELL_M = 0.25
_COARSEST_STEP_M = 0.02
_SAMPLES = 20_000


def readings_of(cloud: Cloud, origin: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The indices (M,) of the real readings in range, their places (M, 3) from an origin, and that origin (3,).

    By default it is their mean, which moves and turns with the cloud.
    """
    xyz = np.require(cloud.xyz, requirements=["C", "W"])
    if origin is not None:
        return *_around(xyz, origin.astype(float), _MAX_RANGE_M), origin.astype(float)
    real = _real(xyz)
    middle = np.median(xyz[real[:: len(real) // 1000 + 1]], axis=0).astype(float) if len(real) else np.zeros(3)
    valid, offsets = _around(xyz, middle, _MAX_RANGE_M)
    mean = np.ones(len(offsets)) @ offsets / max(len(offsets), 1)
    offsets -= mean
    return valid, offsets, middle + mean


def usable_points(cloud: Cloud) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """As `readings_of`, for a cloud that can show objects. Raises InputError for any other."""
    if not isinstance(cloud, Cloud):
        raise InputError(f"Expected a Cloud, not {type(cloud).__name__}. Use Cloud(xyz, rgb) or read_cloud(path).")
    if not len(cloud):
        raise InputError("The cloud is empty: it has no points.")
    real = _real(np.require(cloud.xyz, requirements=["C", "W"]))
    if not len(real):
        raise InputError(f"The cloud has no valid point: all {len(cloud):,} are NaN, infinite or zero.")
    if len(real) < MIN_POINTS:
        raise InputError(f"The cloud has only {len(real)} valid points; finding objects takes {MIN_POINTS} or more.")

    valid, xyz, origin = readings_of(cloud)
    if len(valid) < 0.9 * len(real) or (_is_sparse(xyz[:: len(xyz) // _SAMPLES + 1]) and _is_sparse(xyz)):
        raise InputError(
            "The cloud's points lie too far apart to show objects: "
            f"it spans {np.ptp(cloud.xyz[real].astype(float), axis=0).max():,.0f} units. "
            "vg3d needs a dense scan in metres: this one is sparse, or in another unit such as millimetres."
        )
    if (step_m := np.spacing(np.abs(origin).max().astype(cloud.xyz.dtype))) > _COARSEST_STEP_M:
        raise InputError(
            f"The cloud lies {np.abs(origin).max() / 1000:,.0f} km from its origin, where {cloud.xyz.dtype} has "
            f"steps of {100 * step_m:.0f} cm. Export it as float64, or from an origin nearby."
        )
    if len(xyz) > MAX_VOXELS and len(voxelize(xyz, voxel_size_for(xyz))[1]) > MAX_VOXELS:
        raise InputError(f"The cloud fills more than {MAX_VOXELS:,} voxels of 3 cm, which is the limit. Crop it.")
    return valid, xyz, origin


def _is_sparse(xyz: np.ndarray) -> bool:
    return len(voxelize(xyz, _SPARSE_CELL_M)[1]) > 0.6 * len(xyz)


@numba.njit(inline="always")
def _is_real(xyz: np.ndarray, i: int) -> bool:
    # Some drivers write (0, 0, 0) for a pixel without a reading.
    return 0 < abs(float(xyz[i, 0])) + abs(float(xyz[i, 1])) + abs(float(xyz[i, 2])) < np.inf


@numba.njit(cache=True, nogil=True)
def _real(xyz: np.ndarray) -> np.ndarray:
    indices, count = np.empty(len(xyz), np.int64), 0
    for i in range(len(xyz)):
        indices[count] = i
        count += _is_real(xyz, i)
    return indices[:count]


@numba.njit(cache=True, nogil=True)
def _around(xyz: np.ndarray, origin: np.ndarray, reach: float) -> tuple[np.ndarray, np.ndarray]:
    indices, offsets, count = np.empty(len(xyz), np.int64), np.empty(xyz.shape), 0
    for i in range(len(xyz)):
        x, y, z = xyz[i, 0] - origin[0], xyz[i, 1] - origin[1], xyz[i, 2] - origin[2]
        indices[count], offsets[count, 0], offsets[count, 1], offsets[count, 2] = i, x, y, z
        count += _is_real(xyz, i) and x * x + y * y + z * z < reach * reach
    return indices[:count], offsets[:count]
