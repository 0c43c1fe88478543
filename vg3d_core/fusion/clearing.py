"""Which voxels of the map a new frame contradicts, or sees anew."""

import numba
import numpy as np

from vg3d_core.fusion.frame import Frame
from vg3d_core.fusion.range_image import facing, lay_out_bins, range_image, to_rays
from vg3d_core.fusion.settings import MapSettings
from vg3d_core.fusion.voxels import GONE, as_rows, moved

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
    axes = facing(frame.xyz).astype(np.float32)
    rays = to_rays(frame.xyz, axes)
    shape, corner, bin_rad = lay_out_bins(rays)
    nearest, farthest = range_image(rays, shape, corner, bin_rad)
    ranges_m = np.array([settings.min_range_m, settings.max_range_m], float)
    limits = _limits(nearest, farthest, float(settings.depth_tolerance_m), ranges_m, int(_POSE_ERROR_RAD / bin_rad))
    _cast_doubt(voxels, np.linalg.inv(frame.pose), axes, limits, corner, bin_rad, ranges_m[1])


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
        rays = to_rays(xyz[: len(batch)], axes)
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
