"""What the raw points of another scene say about an object. Unlike segments, they change only when the world does."""

import numpy as np
from scipy.spatial import cKDTree
from scipy.spatial.transform import Rotation

from vg3d_core.scene import Box, Cloud, Scene, SceneObject

NOISE_M = 0.01
SAME_COLOR = 60  # distance in RGB, each from 0 to 255

_SAME_POINT_M = 0.015
_CLEAR_GAP_M = 0.025
_MOST_POINTS = 0.8
_SAMPLED_POINTS = 200
_SUPPORT_M = 0.05


def same_points(obj: SceneObject, scene: Scene, other_scene: Scene) -> np.ndarray | None:
    """The indices (M,) of the points in the box of `obj` in another scene, if nearly all its own have one there."""
    own, other = scene.cloud, other_scene.cloud
    if own is None or other is None or not len(obj.indices):
        return None
    if obj.box.size.min() < 2 * _SAME_POINT_M:
        return None  # the surface behind a thin object would pass for it
    inside = _points_in(obj.box, obj.box.size / 2 + NOISE_M, other)
    if not len(inside):
        return None
    sample = _sample(obj)
    distances, nearest = cKDTree(other.xyz[inside], balanced_tree=False).query(own.xyz[sample])
    same = distances < _SAME_POINT_M
    if own.rgb is not None and other.rgb is not None:
        same &= np.linalg.norm(own.rgb[sample].astype(float) - other.rgb[inside[nearest]], axis=1) < SAME_COLOR
    if same.mean() < _MOST_POINTS:
        return None
    # Without the table or the wall that the box touches.
    distances, _ = cKDTree(own.xyz[obj.indices], balanced_tree=False).query(
        other.xyz[inside], distance_upper_bound=_SAME_POINT_M
    )
    return inside[np.isfinite(distances)]


def vacant_share(obj: SceneObject, scene: Scene, other_scene: Scene) -> float:
    """The share of the object's points at which another scene has seen empty space. 1 for boxes without points."""
    own, other = scene.cloud, other_scene.cloud
    if own is None or other is None or not len(obj.indices):
        return 1.0
    xyz = own.xyz[_sample(obj)]
    if other_scene.viewpoint is not None:
        return _seen_through(xyz - other_scene.viewpoint, other.xyz - other_scene.viewpoint)
    # A map does not tell what was out of sight, but the surface under the object's middle must have shown.
    size = obj.box.size
    if not len(_points_in(obj.box, np.r_[np.maximum(0.35 * size[:2], _SAME_POINT_M), size[2] / 2 + _SUPPORT_M], other)):
        return 0.0
    around = other.xyz[_points_in(obj.box, size / 2 + _SUPPORT_M, other)]
    return float(np.mean(cKDTree(around, balanced_tree=False).query(xyz)[0] > _CLEAR_GAP_M))


def _seen_through(xyz: np.ndarray, readings: np.ndarray) -> float:
    """The share of `xyz` (M, 3) that have one of `readings` (N, 3) clearly behind them, as seen from the origin."""
    ranges, reading_ranges = (np.sqrt(np.einsum("ij,ij->i", points, points)) for points in (xyz, readings))
    with np.errstate(invalid="ignore", divide="ignore"):
        rays, tolerance = xyz / ranges[:, None], _SAME_POINT_M / ranges.min()
        cone = np.linalg.norm(rays - rays[0], axis=1).max() + tolerance
        near = np.flatnonzero(readings @ rays[0] / reading_ranges > 1 - cone**2 / 2)
    if not len(near):
        return 0.0
    angles, nearest = cKDTree(readings[near] / reading_ranges[near, None], balanced_tree=False).query(rays)
    return float(np.mean((angles < tolerance) & (reading_ranges[near[nearest]] > ranges + _CLEAR_GAP_M)))


def _sample(obj: SceneObject) -> np.ndarray:
    return obj.indices[:: len(obj.indices) // _SAMPLED_POINTS + 1]


def _points_in(box: Box, half_size: np.ndarray, cloud: Cloud) -> np.ndarray:
    near = np.flatnonzero(np.abs(cloud.xyz[:, 0] - float(box.center[0])) <= np.linalg.norm(half_size))
    with np.errstate(invalid="ignore"):
        local = (cloud.xyz[near] - box.center) @ Rotation.from_quat(box.orientation).as_matrix()
    return near[(np.abs(local) <= half_size).all(axis=1)]
