"""Ask SAM 2 whether the camera's picture agrees with the candidates that geometry found."""

import numpy as np
from scipy import ndimage, sparse
from scipy.spatial import cKDTree

from vg3d_core.models.sam import Sam
from vg3d_core.perception.choice import choose_alternatives, choose_objects
from vg3d_core.perception.pool import Opinion, Pool
from vg3d_core.perception.surface import Surface
from vg3d_core.scene import CameraView

_PROMPTS = 32
_PROMPTED_SCORE = 0.2
_WEIGHT = 2.0
_DEPTH_CELLS = 96
_DEPTH_SLACK_VOXELS = 6


def picture_opinions(sam: Sam, surface: Surface, pool: Pool) -> list[Opinion]:
    """What the newest picture says about the things in it, if there is one. It says nothing about their background."""
    view = next((view for view in surface.views if view.image is not None), None)
    if view is None or view.image is None:
        return []
    visible, places = _visible_voxels(surface, view)
    shown = pool.members[:, pool.atom[visible]]
    worth = ~pool.is_background * (shown.getnnz(axis=1) > 0.3 * (pool.members @ pool.voxels))
    chosen, _ = choose_objects(pool, _PROMPTED_SCORE)
    asked = chosen[worth[chosen]][:_PROMPTS]
    asked = np.append(asked, choose_alternatives(pool, asked, worth, _PROMPTS - len(asked)))
    asked = asked[worth[asked]]
    if not len(asked):
        return []
    boxes = np.array([np.percentile(places[shown[index].indices], (0.5, 99.5), axis=0).ravel() for index in asked])
    masks, ious = sam.outline(view.image, boxes, places)

    # Depth and colour are seldom registered exactly, so whole atoms follow the majority of their voxels.
    nearest = cKDTree(surface.xyz[visible]).query(surface.xyz)[1]
    held = np.array([np.bincount(pool.atom, mask[nearest]) > pool.voxels / 2 for mask in masks])
    is_kept = held.any(1)
    if not is_kept.any():
        return []
    is_judged = (pool.members[asked].getnnz(axis=0) > 0) | held.any(0)
    weights = np.zeros(len(surface.xyz))
    weights[visible] = _WEIGHT * is_judged[pool.atom[visible]]
    classes = np.zeros((is_kept.sum(), pool.classes.shape[1]), np.float32)
    classes[:, 0] = 1e-3
    return [Opinion(pool.atom, sparse.csr_matrix(held[is_kept], dtype=np.float32), ious[is_kept], classes, weights)]


def _visible_voxels(surface: Surface, view: CameraView) -> tuple[np.ndarray, np.ndarray]:
    """The voxels (M,) that the picture shows, and where (M, 2), with x and y from 0 to 1."""
    assert view.K is not None
    assert view.image is not None
    projected = (surface.xyz - view.position) @ view.pose[:3, :3] @ view.K.T
    depth = projected[:, 2]
    places = (projected[:, :2] / depth.clip(1e-6)[:, None] + 0.5) / view.image.shape[1::-1]
    inside = np.flatnonzero((depth > 0) & ((places >= 0) & (places < 1)).all(1))
    cells = tuple((places[inside] * _DEPTH_CELLS).astype(int).T)
    nearest = np.full((_DEPTH_CELLS, _DEPTH_CELLS), np.inf)
    np.minimum.at(nearest, cells, depth[inside])
    front = ndimage.grey_opening(nearest, 3)  # closes the gaps between near voxels
    visible = inside[depth[inside] < front[cells] + _DEPTH_SLACK_VOXELS * surface.voxel_size_m]
    return visible, places[visible]
