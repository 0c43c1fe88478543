"""What a sensor saw in each direction, and what that says about the voxels of the map.

Directions are binned by Lambert's equal-area projection. It needs no intrinsics and no pixel order, so depth
images, unorganised clouds and lidar scans all take one path.
"""

import numba
import numpy as np

from vg3d_core.fusion.frame import Frame
from vg3d_core.fusion.settings import MapSettings
from vg3d_core.fusion.voxels import GONE, as_rows, moved

_POINTS_IN_A_BIN = 4
_FINEST_BIN_RAD = 0.004
_COARSEST_BIN_RAD = 0.04
_BATCH = 1024

# A sensor that sees a voxel within this share of its range from where it saw it before has not moved.
_SAME_PLACE = 0.01
# The error in the pose of a sensor that has moved. A voxel this near to an object's outline may be part of it.
_POSE_ERROR_RAD = 0.016
# A view from this many times as far away does not replace the detail of a surface.
_KEEP_DETAIL_FROM = 2
# The doubt that one frame casts on a voxel that an unmoved sensor no longer sees.
_DOUBT_AT_AN_EDGE = GONE // 2
_DOUBT_WITHOUT_A_READING = 1

# Each bin holds the ranges up to which a voxel
_EMPTY = 0  # lies in space that was seen to be empty,
_BEFORE_SURFACE = 1  # lies before a smooth surface, if only just,
_SEEN_AGAIN = 2  # lies on or before a smooth surface,
_DOUBTFUL = 3  # is not hidden, but was not seen either,
_BEFORE_OUTLINES = 4  # and cannot belong to an object whose outline is near.


def cast_doubt(voxels: np.ndarray, frame: Frame, settings: MapSettings) -> None:
    """Raise the doubt of those `voxels` that the frame contradicts or sees anew."""
    axes = _facing(frame.xyz).astype(np.float32)
    rays = _rays(frame.xyz, axes)
    nearest, farthest, corner, bin_rad = _range_image(rays)
    ranges_m = np.array([settings.min_range_m, settings.max_range_m], float)
    limits = _limits(nearest, farthest, float(settings.depth_tolerance_m), ranges_m, int(_POSE_ERROR_RAD / bin_rad))
    _cast_doubt(voxels, np.linalg.inv(frame.pose), axes, limits, corner, bin_rad, ranges_m[1])


def _facing(xyz: np.ndarray) -> np.ndarray:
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
def _rays(xyz: np.ndarray, axes: np.ndarray) -> np.ndarray:
    """(3, N) the direction and range of each point. The range is 0 if it is no real reading."""
    rays, flat, rows = np.empty((3, len(xyz)), np.float32), xyz.reshape(-1), as_rows(axes)
    for i in range(len(xyz)):
        u, v, distance = _project(rows, flat[3 * i], flat[3 * i + 1], flat[3 * i + 2])
        is_real = (abs(u) < 2) & (abs(v) < 2) & (distance < np.inf)
        rays[0, i], rays[1, i], rays[2, i] = u, v, distance if is_real else np.float32(0)
    return rays


@numba.njit(cache=True, nogil=True, error_model="numpy")
def _range_image(rays: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, float]:
    """The (H, W) least and greatest range in each bin, the (2,) direction of the image's corner, and a bin's width.

    The bins are as fine as the readings are dense. An empty one holds infinity and 0, as does the image's border.
    """
    side = int(4 / _COARSEST_BIN_RAD) + 1
    is_covered = np.zeros((side, side), np.bool_)
    (u, v, distance), readings = (rays[0], rays[1], rays[2]), 0
    for i in range(len(distance)):
        if distance[i]:
            is_covered[
                np.uint32((v[i] + 2) * (1 / _COARSEST_BIN_RAD)), np.uint32((u[i] + 2) * (1 / _COARSEST_BIN_RAD))
            ] = True
            readings += 1
    is_covered[side // 2, side // 2] |= readings == 0
    rows, columns = np.nonzero(is_covered)
    bin_rad = _COARSEST_BIN_RAD * np.sqrt(_POINTS_IN_A_BIN * len(rows) / max(readings, 1))
    bin_rad = min(max(bin_rad, _FINEST_BIN_RAD), _COARSEST_BIN_RAD)

    corner = np.array([columns.min(), rows.min()]) * _COARSEST_BIN_RAD - 2 - 3 * bin_rad
    height = int((rows.max() - rows.min() + 1) * _COARSEST_BIN_RAD / bin_rad) + 7
    width = int((columns.max() - columns.min() + 1) * _COARSEST_BIN_RAD / bin_rad) + 7
    nearest, farthest = np.full((height, width), np.inf, np.float32), np.zeros((height, width), np.float32)
    left, top, per_rad = corner[0], corner[1], 1 / bin_rad
    for i in range(len(distance)):
        if distance[i]:
            row, column = np.uint32((v[i] - top) * per_rad), np.uint32((u[i] - left) * per_rad)
            nearest[row, column] = min(nearest[row, column], distance[i])
            farthest[row, column] = max(farthest[row, column], distance[i])
    return nearest, farthest, corner, bin_rad


@numba.njit(cache=True, nogil=True, error_model="numpy")
def _limits(
    nearest: np.ndarray, farthest: np.ndarray, tolerance_m: float, ranges_m: np.ndarray, reach: int
) -> np.ndarray:
    """(H, W, 5) the ranges _EMPTY to _BEFORE_OUTLINES of each bin.

    Empty space ends before the nearest reading of the bin and its neighbours, so that a ray that passes an object
    does not shave it. A surface is seen again only where it is smooth: at an outline, the voxels just behind the
    reading are the object's far side. _DOUBTFUL is infinite in a bin without a reading. An outline counts in all
    bins within `reach` of it.
    """
    height, width = nearest.shape
    limits = np.zeros((height, width, 5), np.float32)
    limits[:, :, _DOUBTFUL:] = np.inf
    for row in range(2, height - 2):
        for column in range(2, width - 2):
            own = nearest[row, column]
            if own == np.inf:
                continue
            near, far, bend = own, farthest[row, column], np.float32(0)
            for down, right in ((0, 1), (1, -1), (1, 0), (1, 1)):
                one, other = nearest[row + down, column + right], nearest[row - down, column - right]
                near = min(near, one, other)
                far = max(far, farthest[row + down, column + right], farthest[row - down, column - right])
                bend = max(bend, abs(one + other - own - own))
            tolerance = tolerance_m * ((1 + min(near, ranges_m[1])) / 2) ** 2
            limits[row, column, _EMPTY] = near - tolerance
            limits[row, column, _DOUBTFUL] = far - tolerance
            spread = farthest[row, column] - own
            is_smooth = bend < tolerance and spread < tolerance + own - near
            if is_smooth and ranges_m[0] <= own and farthest[row, column] <= ranges_m[1]:
                limits[row, column, _BEFORE_SURFACE] = near - tolerance / 4
                limits[row, column, _SEEN_AGAIN] = farthest[row, column] + tolerance
            elif far - own > 2 * tolerance or bend == np.inf:
                # A surface that is seen edge-on gives no readings, and it may lie at any range.
                outline = 0 if _borders_a_gap(farthest, row, column) else own - tolerance
                for y in range(max(row - reach, 0), min(row + reach + 1, height)):
                    for x in range(max(column - reach, 0), min(column + reach + 1, width)):
                        limits[y, x, _BEFORE_OUTLINES] = min(limits[y, x, _BEFORE_OUTLINES], outline)
    return limits


@numba.njit(inline="always")
def _borders_a_gap(farthest: np.ndarray, row: int, column: int) -> bool:
    """Whether two bins in a line from this one are empty. A single one is only a speck."""
    for down, right in ((0, 1), (0, -1), (1, 0), (-1, 0)):
        if farthest[row + down, column + right] == 0 and farthest[row + 2 * down, column + 2 * right] == 0:
            return True
    return False


@numba.njit(cache=True, nogil=True, error_model="numpy")
def _cast_doubt(
    voxels: np.ndarray,
    to_sensor: np.ndarray,
    axes: np.ndarray,
    limits: np.ndarray,
    corner: np.ndarray,
    bin_rad: float,
    max_range_m: float,
) -> None:
    height, width, _ = limits.shape
    left, top, per_rad = corner[0], corner[1], 1 / bin_rad
    rows, xyz = as_rows(to_sensor), np.empty((_BATCH, 3), np.float32)
    for start in range(0, len(voxels), _BATCH):
        batch = voxels[start : start + _BATCH]
        for i, voxel in enumerate(batch):
            xyz[i, 0], xyz[i, 1], xyz[i, 2] = moved(rows, voxel.xyz[0], voxel.xyz[1], voxel.xyz[2])
        rays = _rays(xyz[: len(batch)], axes)
        for i, voxel in enumerate(batch):
            down, right, distance = (rays[1, i] - top) * per_rad, (rays[0, i] - left) * per_rad, rays[2, i]
            if not 0 < distance <= max_range_m or voxel.doubt >= GONE:
                continue
            x0, y0, z0 = voxel.seen_at[0], voxel.seen_at[1], voxel.seen_at[2]
            dx, dy, dz = xyz[i, 0] - x0, xyz[i, 1] - y0, xyz[i, 2] - z0
            is_unmoved = dx * dx + dy * dy + dz * dz < (_SAME_PLACE * distance) ** 2
            if not (0 <= down < height and 0 <= right < width):
                voxel.doubt += _DOUBT_WITHOUT_A_READING * is_unmoved
                continue

            at = np.uint32(down), np.uint32(right)
            if distance < limits[(*at, _EMPTY)]:
                if is_unmoved or distance < limits[(*at, _BEFORE_OUTLINES)]:
                    voxel.doubt = GONE
            elif distance < limits[(*at, _SEEN_AGAIN)]:
                is_finer = distance * distance > _KEEP_DETAIL_FROM**2 * (x0 * x0 + y0 * y0 + z0 * z0)
                if not is_finer or distance < limits[(*at, _BEFORE_SURFACE)]:
                    voxel.doubt = GONE
            elif is_unmoved and distance < limits[(*at, _DOUBTFUL)]:
                voxel.doubt += _DOUBT_AT_AN_EDGE if limits[(*at, _DOUBTFUL)] < np.inf else _DOUBT_WITHOUT_A_READING
