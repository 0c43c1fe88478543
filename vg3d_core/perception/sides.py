"""Tell the side of a surface that was seen from its back, which makes convex edges differ from concave ones."""

import numba
import numpy as np

_EYE_HEIGHT_M = 1.5
_CELL_VOXELS = 2
_LARGEST_GRID = (1024, 1024, 128)  # a larger cloud wraps around
_ANGLES = np.arange(24) * 2 * np.pi / 24
_EYE_OFFSETS_CELLS = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)]) * np.resize([7, 15, 25], 24)[:, None]


def seen_sides(
    xyz: np.ndarray, voxel_size_m: float, centers: np.ndarray, normals: np.ndarray, viewpoints: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """How plainly each patch's two sides, along its normal and against it, can be seen past the voxels `xyz` (V, 3).

    Heights count from the lowest surface. Returns two (S, 2) arrays from 0 to 1: from the sensor's `viewpoints`
    (K, 3), and from places nearby where a sensor might have been, at eye height above some scanned surface.
    """
    cell_m, low = _CELL_VOXELS * voxel_size_m, xyz.min(0)
    cells = ((xyz - low) / cell_m).astype(np.int64)
    extent = cells.max(0) + 1
    occupied = np.zeros(np.minimum(extent, _LARGEST_GRID), bool)
    occupied[tuple((cells % occupied.shape).T)] = True
    starts = (centers - low) / cell_m

    eyes = np.empty((len(starts), len(_ANGLES), 3))
    eyes[..., :2] = starts[:, None, :2] + _EYE_OFFSETS_CELLS
    eyes[..., 2] = min((_EYE_HEIGHT_M - low[2]) / cell_m, extent[2] + 5)
    column = np.floor(eyes[..., :2]).astype(np.int64)
    is_over_scan = np.max(occupied, axis=2)[column[..., 0] % occupied.shape[0], column[..., 1] % occupied.shape[1]]
    is_over_scan &= ((column >= 0) & (column < extent[:2])).all(2)
    supposed = _sight(occupied, extent, starts, normals, eyes, is_over_scan) / len(_ANGLES)

    eyes = np.tile((viewpoints - low) / cell_m, (len(starts), 1, 1))
    known = _sight(occupied, extent, starts, normals, eyes, np.ones(eyes.shape[:2], bool))
    return known / known.sum(1, keepdims=True).clip(1), supposed


@numba.njit(cache=True, nogil=True)
def _sight(
    occupied: np.ndarray,
    extent: np.ndarray,
    starts: np.ndarray,
    normals: np.ndarray,
    eyes: np.ndarray,
    is_used: np.ndarray,
) -> np.ndarray:
    """(S, 2) how many of each patch's `eyes` (S, K, 3) see each side. A grazing look counts less. Lengths are cells."""
    seen = np.zeros((len(starts), 2))
    nx, ny, nz = occupied.shape
    for patch in range(len(starts)):
        (sx, sy, sz), (ux, uy, uz) = starts[patch], normals[patch]
        for eye in range(eyes.shape[1]):
            if not is_used[patch, eye]:
                continue
            dx, dy, dz = eyes[patch, eye, 0] - sx, eyes[patch, eye, 1] - sy, eyes[patch, eye, 2] - sz
            length = np.sqrt(dx * dx + dy * dy + dz * dz) + 1e-9
            cosine = (dx * ux + dy * uy + dz * uz) / length
            lift = 1.3 * np.sign(cosine)
            clear = 1.0
            for step in range(1, int(min(length, 400))):
                along = step / length
                x, y, z = sx + lift * ux + along * dx, sy + lift * uy + along * dy, sz + lift * uz + along * dz
                if not (0 <= x < extent[0] and 0 <= y < extent[1] and 0 <= z < extent[2]):
                    break
                if occupied[int(x) % nx, int(y) % ny, int(z) % nz]:
                    clear *= 0.4
                    if clear < 0.05:
                        break
            seen[patch, int(cosine < 0)] += clear * min(4 * abs(cosine), 1.0)
    return seen
