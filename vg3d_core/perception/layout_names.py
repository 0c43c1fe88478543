"""Join the names that a room's segments get from their shapes with those that its layout suggests."""

import numpy as np
from scipy import sparse

from vg3d_core.models.layout_namer import Layout, LayoutNamer
from vg3d_core.perception.pool import Pool
from vg3d_core.perception.surface import Surface

_LAYOUT_WEIGHT = 0.6
_LAYOUT_TILE_M = 12.0


def renamed(
    surface: Surface,
    pool: Pool,
    members: sparse.csr_matrix,
    classes: np.ndarray,
    is_sure: np.ndarray,
    namer: LayoutNamer,
) -> np.ndarray:
    """New `classes` (K, L) for the segments with the atoms `members` (K, A).

    Only those that are `is_sure` (K,) serve as neighbours. A map larger than a room is read in tiles.
    """
    voxels = members[:, pool.atom]
    sizes = members @ pool.voxels
    floor = np.array([0, 0, np.percentile(surface.xyz[:, 2], 1)])
    bounds, centroids = pool.bounds(members) - floor, voxels @ surface.xyz / sizes[:, None] - floor
    colors = None if surface.colors is None else voxels @ surface.colors / sizes[:, None]
    tile = (centroids[:, :2] - centroids[:, :2].min(0)) // _LAYOUT_TILE_M @ (1, 1j)
    joined = np.empty_like(classes)
    for own in (np.flatnonzero(tile == place) for place in np.unique(tile)):
        shared = (members[own] @ sparse.diags(pool.voxels) @ members[own].T).toarray()
        neighbourly = is_sure[own] & (shared < 0.5 * sizes[own])
        layout = Layout(bounds[own], centroids[own], None if colors is None else colors[own], classes[own], neighbourly)
        said = namer([layout]).softmax(1).cpu().numpy()
        joined[own] = (classes[own] + 1e-4) ** (1 - _LAYOUT_WEIGHT) * said**_LAYOUT_WEIGHT
    return joined / joined.sum(1, keepdims=True)
