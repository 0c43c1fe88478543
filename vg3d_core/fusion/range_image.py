"""The ranges that a sensor read in each direction.

Directions are binned by Lambert's equal-area projection. It needs no intrinsics and no pixel order, so depth
images, unorganised clouds and lidar scans all take one path.
"""

import numba
import numpy as np

from vg3d_core.fusion.voxels import as_rows, moved

_POINTS_IN_A_BIN = 4
_FINEST_BIN_RAD = 0.004
_COARSEST_BIN_RAD = 0.04


def facing(xyz: np.ndarray) -> np.ndarray:
    """(4, 4) turn into the projection's frame, whose z is the sensor's axis nearest to the middle of its view."""
    sample = xyz[:: len(xyz) // 1000 + 1]
    sample = sample[np.isfinite(sample).all(1) & (sample != 0).any(1)].astype(float)
    middle = (sample / np.linalg.norm(sample, axis=1, keepdims=True)).sum(0) / max(len(sample), 1)
    axis = int(np.abs(middle).argmax())
    if abs(middle[axis]) < 0.5:  # it looks all round, as a lidar does
        return np.eye(4)
    return np.eye(4)[[(axis + 1) % 3, (axis + 2) % 3, axis, 3]] * np.sign(middle[axis])


@numba.njit(inline="always")
def _project(axes: tuple, x: float, y: float, z: float) -> tuple[float, float, float]:
    """The direction, as two numbers from -2 to 2 that are radians near the middle, and the range."""
    distance = np.sqrt(x * x + y * y + z * z)
    right, down, ahead = moved(axes, x, y, z)
    scale = np.sqrt(np.float32(2) / (distance * (distance + ahead)))
    return right * scale, down * scale, distance


@numba.njit(cache=True, nogil=True, error_model="numpy")
def to_rays(xyz: np.ndarray, axes: np.ndarray) -> np.ndarray:
    """(3, N) the direction and range of each point. The range is 0 if it is no real reading."""
    rays, flat, rows = np.empty((3, len(xyz)), np.float32), xyz.reshape(-1), as_rows(axes)
    for i in range(len(xyz)):
        u, v, distance = _project(rows, flat[3 * i], flat[3 * i + 1], flat[3 * i + 2])
        is_real = (abs(u) < 2) & (abs(v) < 2) & (distance < np.inf)
        rays[0, i], rays[1, i], rays[2, i] = u, v, distance if is_real else np.float32(0)
    return rays


def lay_out_bins(rays: np.ndarray) -> tuple[tuple[int, int], np.ndarray, float]:
    """The shape of an image of the rays with an empty border, the (2,) direction of its corner, and a bin's width.

    The width suits the sparser parts of the view: a voxel filter leaves few readings to the degree on near surfaces.
    """
    readings = _count_readings(rays)
    rows, columns = np.nonzero(readings)
    if not len(rows):
        return (1, 1), np.zeros(2), _COARSEST_BIN_RAD
    bin_rad = _COARSEST_BIN_RAD * np.sqrt(_POINTS_IN_A_BIN / np.sort(readings[rows, columns])[len(rows) // 4])
    bin_rad = float(np.clip(bin_rad, _FINEST_BIN_RAD, _COARSEST_BIN_RAD))
    corner = np.array([columns.min(), rows.min()]) * _COARSEST_BIN_RAD - 2 - 3 * bin_rad
    height, width = (int((np.ptp(used) + 1) * _COARSEST_BIN_RAD / bin_rad) + 7 for used in (rows, columns))
    return (height, width), corner, bin_rad


@numba.njit(cache=True, nogil=True)
def _count_readings(rays: np.ndarray) -> np.ndarray:
    """How many readings each of the coarsest bins holds."""
    per_rad = 1 / _COARSEST_BIN_RAD
    readings = np.zeros((int(4 * per_rad) + 1, int(4 * per_rad) + 1), np.int32)
    for i in range(rays.shape[1]):
        if rays[2, i]:
            readings[np.uint32((rays[1, i] + 2) * per_rad), np.uint32((rays[0, i] + 2) * per_rad)] += 1
    return readings


@numba.njit(cache=True, nogil=True, error_model="numpy")
def range_image(
    rays: np.ndarray, shape: tuple[int, int], corner: np.ndarray, bin_rad: float
) -> tuple[np.ndarray, np.ndarray]:
    """The (H, W) least and greatest range in each bin. An empty one holds infinity and 0."""
    nearest, farthest = np.full(shape, np.inf, np.float32), np.zeros(shape, np.float32)
    u, v, distance = rays[0], rays[1], rays[2]
    left, top, per_rad = corner[0], corner[1], 1 / bin_rad
    for i in range(len(distance)):
        if distance[i]:
            row, column = np.uint32((v[i] - top) * per_rad), np.uint32((u[i] - left) * per_rad)
            nearest[row, column] = min(nearest[row, column], distance[i])
            farthest[row, column] = max(farthest[row, column], distance[i])
    return nearest, farthest
