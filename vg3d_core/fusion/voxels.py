"""The map's voxels: how points become voxels, and how new voxels take the place of old ones."""

from collections.abc import Sequence

import numba
import numpy as np

from vg3d_core.fusion.frame import Frame
from vg3d_core.fusion.settings import MapSettings

VOXEL = np.dtype(
    [
        ("xyz", "f8", 3),  # the mean of its points, in the map's frame
        ("key", "i8"),  # its size and its place in the grid of that size
        ("stamp_ns", "i8"),
        ("seen_at", "f4", 3),  # where it lay in the frame of the sensor that saw it
        ("rgb", "u1", 3),
        ("has_color", "?"),
        ("doubt", "u1"),  # the evidence that it is no longer there; at GONE it is removed
    ],
    align=True,
)
GONE = 30

# A voxel spans at least this angle, about two pixels: a finer one would hold only noise.
_MIN_VOXEL_RAD = 0.004
_MAX_DOUBLINGS = 7
_NO_COLOR = (np.uint8(128),) * 3


def voxelize(frame: Frame, settings: MapSettings) -> np.ndarray:
    """(V,) VOXELs of the frame's points that lie within the range and workspace limits."""
    ranges_m = (settings.min_range_m, settings.max_range_m) if frame.from_sensor else (0, 1e9)
    min_voxel_rad = _MIN_VOXEL_RAD if frame.from_sensor else 0.0
    limits = np.array(ranges_m, float), settings.workspace_corners()
    keys = _keys(frame.xyz, frame.pose, float(settings.voxel_size_m), min_voxel_rad, *limits)
    # Room for a third as many voxels as points nearly always does, and its table fits in the processor's cache.
    for room in (len(keys) // 3, len(keys)):
        voxels = np.empty(room, VOXEL)
        if (count := _average(keys, frame.xyz, frame.rgb, frame.pose, voxels)) >= 0:
            break
    voxels = voxels[:count]
    voxels["stamp_ns"], voxels["has_color"] = frame.stamp_ns, len(frame.rgb) > 0
    voxels["doubt"] = 0 if frame.from_sensor else GONE
    return voxels


def combine(parts: Sequence[np.ndarray]) -> np.ndarray:
    """The VOXELs of several frames, one to a cell. One with colour wins."""
    if len(parts) == 1:
        return parts[0]
    voxels = np.empty(sum(map(len, parts)), VOXEL)
    count = 0
    for part in sorted(parts, key=lambda part: bool(part["has_color"].any())):
        count = merge(voxels, count, part, False)
    return voxels[:count]


@numba.njit(cache=True, nogil=True)
def merge(voxels: np.ndarray, count: int, new: np.ndarray, drop_gone: bool) -> int:
    """Append `new` to the first `count` of `voxels`, which lose those in the same cells. Returns the new count."""
    table, known = _new_table(2 * len(new)), np.empty(len(new), np.int64)
    for i in range(len(new)):
        known[i] = new[i].key
        table[_slot(table, known, known[i])] = i
    kept = 0
    for i in range(count):
        if not (drop_gone and voxels[i].doubt >= GONE) and table[_slot(table, known, voxels[i].key)] < 0:
            if kept != i:
                voxels[kept] = voxels[i]
            kept += 1
    for i in range(len(new)):
        voxels[kept + i] = new[i]
    return kept + len(new)


@numba.njit(cache=True, nogil=True)
def thin(voxels: np.ndarray, size_m: float) -> None:
    """Mark all but the last of the voxels in each cell of `size_m` as gone."""
    table, known = _new_table(len(voxels)), np.empty(len(voxels), np.int64)
    for i, voxel in enumerate(voxels):
        known[i] = _key(voxel.xyz[0] / size_m, voxel.xyz[1] / size_m, voxel.xyz[2] / size_m, 0)
        slot = _slot(table, known, known[i])
        if table[slot] >= 0:
            voxels[table[slot]].doubt = GONE
        table[slot] = i


@numba.njit(cache=True, nogil=True, error_model="numpy")
def _keys(
    xyz: np.ndarray, pose: np.ndarray, size_m: float, min_voxel_rad: float, ranges_m: np.ndarray, workspace: np.ndarray
) -> np.ndarray:
    """(N,) the key of each point's voxel, or -1 for a point that is invalid or beyond a limit."""
    keys, flat = np.empty(len(xyz), np.int64), xyz.reshape(-1)
    least, most = max(ranges_m[0] ** 2, 1e-12), ranges_m[1] ** 2
    (left, back, bottom), (right, front, top) = workspace[0], workspace[1]
    rows, squared_fineness = as_rows(pose), (min_voxel_rad / size_m) ** 2
    for i in range(len(keys)):  # without branches, so that it is compiled to vector instructions
        x, y, z = np.float64(flat[3 * i]), np.float64(flat[3 * i + 1]), np.float64(flat[3 * i + 2])
        squared_range = x * x + y * y + z * z
        a, b, c = moved(rows, x, y, z)
        is_inside = (left <= a) & (a <= right) & (back <= b) & (b <= front) & (bottom <= c) & (c <= top)
        doublings, per_m = 0, 1 / size_m
        for step in range(_MAX_DOUBLINGS):
            is_too_fine = squared_range * squared_fineness > 1 << 2 * step
            doublings, per_m = doublings + int(is_too_fine), per_m * (0.5 if is_too_fine else 1.0)
        key = _key(a * per_m, b * per_m, c * per_m, doublings)
        keys[i] = key if is_inside & (least <= squared_range) & (squared_range <= most) else -1
    return keys


@numba.njit(cache=True, nogil=True, error_model="numpy")
def _average(keys: np.ndarray, xyz: np.ndarray, rgb: np.ndarray, pose: np.ndarray, voxels: np.ndarray) -> int:
    """Fill in the place, key and colour of the first V of `voxels`. Returns V, or -1 if there are too few."""
    table, known = _new_table(len(voxels)), np.empty(len(voxels), np.int64)
    voxel_of_point, count = np.empty(len(keys), np.uint32), 0
    for i in range(len(keys)):
        if keys[i] < 0:
            voxel_of_point[i] = len(voxels)
            continue
        slot = _slot(table, known, keys[i])
        if table[slot] < 0:
            if count == len(voxels):
                return -1
            table[slot], known[count] = count, keys[i]
            count += 1
        voxel_of_point[i] = table[slot]

    sums = np.zeros((count, 8))  # x, y, z in the sensor's frame, the number of points, red, green and blue
    for i, at in enumerate(voxel_of_point):
        if at < count:
            x, y, z = xyz[i, 0], xyz[i, 1], xyz[i, 2]
            red, green, blue = (rgb[i, 0], rgb[i, 1], rgb[i, 2]) if len(rgb) else _NO_COLOR
            for column, value in enumerate(
                (np.float64(x), np.float64(y), np.float64(z), 1.0, red * 1.0, green * 1.0, blue * 1.0, 0.0)
            ):
                sums[at, column] += value

    rows = as_rows(pose)
    for i in range(count):
        voxel, share = voxels[i], 1 / sums[i, 3]
        voxel.key = known[i]
        mean = moved(rows, sums[i, 0] * share, sums[i, 1] * share, sums[i, 2] * share)
        for axis in range(3):
            voxel.xyz[axis], voxel.seen_at[axis] = mean[axis], sums[i, axis] * share
            voxel.rgb[axis] = int(sums[i, 4 + axis] * share + 0.5)
    return count


@numba.njit(inline="always")
def as_rows(matrix: np.ndarray) -> tuple:
    """The top of a (4, 4) transform as tuples, which a loop need not read from memory again after each write."""
    return (
        (matrix[0, 0], matrix[0, 1], matrix[0, 2], matrix[0, 3]),
        (matrix[1, 0], matrix[1, 1], matrix[1, 2], matrix[1, 3]),
        (matrix[2, 0], matrix[2, 1], matrix[2, 2], matrix[2, 3]),
    )


@numba.njit(inline="always")
def moved(rows: tuple, x: float, y: float, z: float) -> tuple[float, float, float]:
    a, b, c = rows
    return (
        a[0] * x + a[1] * y + a[2] * z + a[3],
        b[0] * x + b[1] * y + b[2] * z + b[3],
        c[0] * x + c[1] * y + c[2] * z + c[3],
    )


@numba.njit(inline="always")
def _key(x: float, y: float, z: float, doublings: int) -> int:
    """A number of 0 or more for the cell at x, y, z, given in cells. It repeats every million cells."""
    mask = (1 << 20) - 1
    return doublings << 60 | (int(np.floor(x)) & mask) << 40 | (int(np.floor(y)) & mask) << 20 | int(np.floor(z)) & mask


@numba.njit(cache=True)
def _new_table(keys: int) -> np.ndarray:
    """An open-addressed hash table with room for so many keys. A slot holds a key's index, or -1."""
    size = 16
    while size < 2 * keys:
        size *= 2
    return np.full(size, -1, np.int32)


@numba.njit(inline="always")
def _slot(table: np.ndarray, known: np.ndarray, key: int) -> np.uint32:
    """The slot that holds the key's index in `known`, or else the free slot for it."""
    slot = np.uint32(((key ^ key >> 29) * 0x2545F4914F6CDD1D >> 32) & (len(table) - 1))
    while table[slot] >= 0 and known[np.uint32(table[slot])] != key:
        slot = np.uint32((slot + 1) & (len(table) - 1))
    return slot
