"""Points sorted into cubic cells, to find a point of the same place and colour quickly."""

from typing import NamedTuple

import numba
import numpy as np

_SAME_COLOR = 40  # distance in RGB, each from 0 to 255
_SHADE = 1.4  # the factor by which light and shadow may change a colour
_TRIED_IN_A_CELL = 64
_STEPS = np.array(sorted(np.ndindex(3, 3, 3), key=lambda step: np.abs(np.subtract(step, 1)).sum())) - 1
_KEY_STEPS = _STEPS @ (1 << 42, 1 << 21, 1)


class Grid(NamedTuple):
    """N points in C cells that are one unit wide.

    Attributes:
        xyz, rgb: (N, 3) float32 and uint8.
        cell: (N,) each point's cell.
        keys: (C,) each cell's place.
        slots: the hash table from keys to cells.
        order, starts: cell c holds the points `order[starts[c] : starts[c + 1]]`.
    """

    xyz: np.ndarray
    rgb: np.ndarray
    cell: np.ndarray
    keys: np.ndarray
    slots: np.ndarray
    order: np.ndarray
    starts: np.ndarray


@numba.njit(inline="always")
def _key(xyz: np.ndarray, i: int) -> int:
    return (int(np.floor(xyz[i, 0])) << 42) + (int(np.floor(xyz[i, 1])) << 21) + int(np.floor(xyz[i, 2]))


@numba.njit(inline="always")
def _slot(slots: np.ndarray, keys: np.ndarray, key: int) -> int:
    """The slot that holds the key's cell, or the empty one where it belongs."""
    slot = ((key * 0x5851F42D4C957F2D) >> 36) & (len(slots) - 1)
    while slots[slot] >= 0 and keys[slots[slot]] != key:
        slot = (slot + 1) & (len(slots) - 1)
    return slot


@numba.njit(cache=True, nogil=True)
def build_grid(xyz: np.ndarray, rgb: np.ndarray) -> Grid:
    slots = np.full(1 << int(np.log2(len(xyz) + 1) + 1.6), -1, np.int32)
    cell, keys, starts = np.empty(len(xyz), np.int32), np.empty(len(xyz), np.int64), np.zeros(len(xyz) + 2, np.int32)
    count = 0
    for i in range(len(xyz)):
        key = _key(xyz, i)
        slot = _slot(slots, keys, key)
        if slots[slot] < 0:
            slots[slot], keys[count] = count, key
            count += 1
        cell[i] = slots[slot]
        starts[cell[i] + 2] += 1
    for c in range(count):
        starts[c + 2] += starts[c + 1]
    order = np.empty(len(xyz), np.int32)
    for i in range(len(xyz)):
        order[starts[cell[i] + 1]] = i
        starts[cell[i] + 1] += 1
    return Grid(xyz, rgb, cell, keys[:count], slots, order, starts[: count + 1])


@numba.njit(cache=True, inline="always")
def same_color(first: np.ndarray, i: int, second: np.ndarray, j: int) -> bool:
    """Whether `first[i]` and `second[j]`, each red, green and blue, may be one surface in different light."""
    r, g, b = np.float32(first[i, 0]), np.float32(first[i, 1]), np.float32(first[i, 2])
    x, y, z = np.float32(second[j, 0]), np.float32(second[j, 1]), np.float32(second[j, 2])
    if (r - x) ** 2 + (g - y) ** 2 + (b - z) ** 2 < _SAME_COLOR**2:
        return True
    shade = np.sqrt(min(max(float((r + g + b + 1) / (x + y + z + 1)), 1 / _SHADE), _SHADE))
    return (r / shade - x * shade) ** 2 + (g / shade - y * shade) ** 2 + (b / shade - z * shade) ** 2 < _SAME_COLOR**2


@numba.njit(cache=True, nogil=True, fastmath=True)
def find_partners(xyz: np.ndarray, rgb: np.ndarray, grid: Grid, good_enough: float) -> tuple[np.ndarray, np.ndarray]:
    """For each of M points: a near point of the grid (M,), or -1 if none is within a unit; and if it has its colour.

    One of its colour comes first. A point's search ends at a partner within the distance `good_enough`.
    """
    partner, is_alike = np.full(len(xyz), -1, np.int32), np.zeros(len(xyz), np.bool_)
    points, colors, keys, slots, order, starts = grid.xyz, grid.rgb, grid.keys, grid.slots, grid.order, grid.starts
    for i in range(len(xyz)):
        x, y, z = xyz[i, 0], xyz[i, 1], xyz[i, 2]
        # Two clouds of one sensor list their points in much the same order.
        j = partner[i - 1] + 1
        if j < len(points):
            distance = (points[j, 0] - x) ** 2 + (points[j, 1] - y) ** 2 + (points[j, 2] - z) ** 2
            if distance < good_enough**2 and same_color(rgb, i, colors, j):
                partner[i], is_alike[i] = j, True
                continue
        key = _key(xyz, i)
        least, alike, unlike = np.float32(1), -1, -1
        for step in _KEY_STEPS:
            cell = slots[_slot(slots, keys, key + step)]
            if cell < 0:
                continue
            at, end = starts[cell], starts[cell + 1]
            stride = (end - at) // _TRIED_IN_A_CELL + 1
            while at < end and (alike < 0 or least > good_enough**2):
                j = order[at]
                at += stride
                distance = (points[j, 0] - x) ** 2 + (points[j, 1] - y) ** 2 + (points[j, 2] - z) ** 2
                if distance < least:
                    if same_color(rgb, i, colors, j):
                        least, alike = distance, j
                    else:
                        unlike = j
            if alike >= 0 and least <= max(good_enough, 0.5) ** 2:
                break
        partner[i], is_alike[i] = alike if alike >= 0 else unlike, alike >= 0
    return partner, is_alike


@numba.njit(cache=True, nogil=True)
def area_around(grid: Grid, points: np.ndarray) -> np.ndarray:
    """(M,) how many cells' worth of surface those `points` (M,) of the grid make up, around each of them."""
    areas, around = np.zeros(len(grid.keys)), np.zeros(len(grid.keys))
    least_count = min(len(grid.xyz) / max(len(grid.keys), 1), 8)  # a stray point does not fill its cell
    for i in points:
        areas[grid.cell[i]] += 1 / max(grid.starts[grid.cell[i] + 1] - grid.starts[grid.cell[i]], least_count)
    for cell in np.flatnonzero(areas):
        for step in _KEY_STEPS:
            other = grid.slots[_slot(grid.slots, grid.keys, grid.keys[cell] + step)]
            around[cell] += areas[other] if other >= 0 else 0.0
    return around[grid.cell[points]]
