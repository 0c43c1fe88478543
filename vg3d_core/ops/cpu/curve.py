"""Order points along a Hilbert curve, so that any run of them is compact in space."""

import numpy as np

from .lanes import LANES, load, pack, splat, store
from .running import in_threads, inlined, kernel

_BITS = 10
_LAST_CELL = 2**_BITS - 1
_CROWD = 128


def curve_orders(xyz: np.ndarray, is_worth_it: bool = True) -> np.ndarray:
    """(B, N) int32 indices that sort each cloud of `xyz` (B, N, 3), or that leave it as it is."""
    B, N, _ = xyz.shape
    if not is_worth_it:
        return np.tile(np.arange(N, dtype=np.int32), (B, 1))
    order = np.empty((B, N), np.int32)
    in_threads(lambda start, stop: np.copyto(order[start:stop], _sort(xyz[start:stop])), B, 10 * N)
    return order


def _sort(xyz: np.ndarray) -> np.ndarray:
    B, N, _ = xyz.shape
    padded = np.empty((B, N + LANES), np.int64)
    _write_keys(xyz, np.zeros(4 * LANES, np.int32), padded)
    keys = padded[:, :N]
    keys.sort()
    order = keys.astype(np.int32)

    # One far point can squeeze all the others into a cell, so a crowded cell gets a curve of its own.
    probes = keys[:, ::_CROWD] >> 32
    clouds, places = np.nonzero(probes[:, 1:] == probes[:, :-1])
    for cloud, cell in set(zip(clouds.tolist(), probes[clouds, places].tolist(), strict=True)):
        start, stop = keys[cloud].searchsorted([cell << 32, (cell + 1) << 32])
        if stop - start < N:
            crowd = order[cloud, start:stop]
            crowd[:] = crowd[_sort(xyz[cloud].take(crowd, 0)[None])[0]]
    return order


@inlined
def is_finite(x: float, y: float, z: float) -> bool:
    return (x - x) + (y - y) + (z - z) == 0


@kernel
def _write_keys(xyz: np.ndarray, cells: np.ndarray, keys: np.ndarray) -> None:
    """Each point's place on the curve, packed with its index. `cells` is room for four vectors."""
    B, N, _ = xyz.shape
    for cloud in range(B):
        low_x = low_y = low_z = np.float32(np.inf)
        high_x = high_y = high_z = np.float32(-np.inf)
        for point in range(N):
            x, y, z = xyz[cloud, point, 0], xyz[cloud, point, 1], xyz[cloud, point, 2]
            if is_finite(x, y, z):
                low_x, low_y, low_z = min(low_x, x), min(low_y, y), min(low_z, z)
                high_x, high_y, high_z = max(high_x, x), max(high_y, y), max(high_z, z)
        # float64 from here, where no difference overflows.
        left, front, bottom = np.float64(low_x), np.float64(low_y), np.float64(low_z)
        scale = _LAST_CELL / (max(high_x - left, max(high_y - front, high_z - bottom)) + 1e-300)

        for point in range(N):
            x, y, z = xyz[cloud, point, 0], xyz[cloud, point, 1], xyz[cloud, point, 2]
            lane, is_placed = point % LANES, is_finite(x, y, z)
            cells[lane] = (x - left) * scale if is_placed else 0
            cells[LANES + lane] = (y - front) * scale if is_placed else 0
            cells[2 * LANES + lane] = (z - bottom) * scale if is_placed else 0
            cells[3 * LANES + lane] = point
            if lane == LANES - 1 or point == N - 1:
                store(keys[cloud], point - lane, pack(_hilbert_places(cells), load(cells, 3 * LANES)))


@inlined
def _hilbert_places(cells: np.ndarray) -> object:
    """Skilling's transform (2004): each level's bits turn and mirror the levels below, leaving a Gray code."""
    x, y, z = load(cells, 0), load(cells, LANES), load(cells, 2 * LANES)
    code = splat(np.int32(0))
    for level in range(_BITS - 1, -1, -1):
        below = (1 << level) - 1
        bit_x, bit_y, bit_z = (x >> level) & 1, (y >> level) & 1, (z >> level) & 1
        code = (code << 3) + (bit_x << 2) + (bit_y << 1) + bit_z
        x = x ^ (bit_x * below)
        swap = (x ^ y) & (bit_y - 1) & below
        x, y = x ^ swap ^ (bit_y * below), y ^ swap
        swap = (x ^ z) & (bit_z - 1) & below
        x, z = x ^ swap ^ (bit_z * below), z ^ swap
    for doubling in range(5):
        code = code ^ (code >> (1 << doubling))
    return code
