"""A cloud as evenly spaced surface samples, with normals and neighbours."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from vg3d_core.perception.neighbours import nearest_neighbours
from vg3d_core.perception.voxels import group_means, voxel_size_for, voxelize
from vg3d_core.scene import CameraView

NEIGHBOURS = 12


@dataclass
class Surface:
    """V voxels of a cloud of N points.

    Attributes:
        points, rgb: (N, 3) the cloud itself.
        voxel_of_point: (N,).
        xyz, normals: (V, 3). A normal's sign means nothing.
        colors: (V, 3) brightness and two opponent colours, or None.
        roughness: (V,) from 0 on a plane to 0.58.
        neighbours, distances: (V, NEIGHBOURS), nearest first, starting with the voxel itself.
        viewpoints: (K, 3) where the sensor stood, as far as that is known.
        views: the camera's views, newest first, posed in the frame of `xyz`.
    """

    voxel_size_m: float
    points: np.ndarray
    rgb: np.ndarray | None
    voxel_of_point: np.ndarray
    xyz: np.ndarray
    normals: np.ndarray
    colors: np.ndarray | None
    roughness: np.ndarray
    neighbours: np.ndarray
    distances: np.ndarray
    viewpoints: np.ndarray = field(default_factory=lambda: np.empty((0, 3)))
    views: Sequence[CameraView] = ()


def sample_surface(
    xyz: np.ndarray,
    rgb: np.ndarray | None,
    coarsening: float = 1.0,
    viewpoints: ArrayLike = (),
    views: Sequence[CameraView] = (),
) -> Surface:
    """The surface of finite points `xyz` (N, 3) near the origin, with colours `rgb` (N, 3) uint8."""
    voxel_size = voxel_size_for(xyz) * coarsening
    voxel, _ = voxelize(xyz, voxel_size)
    centers = group_means(xyz, voxel).astype(np.float32)
    distances, neighbours = nearest_neighbours(centers, NEIGHBOURS)

    around = centers[neighbours] - centers[:, None]
    around -= around.mean(1, keepdims=True)
    spreads, directions = np.linalg.eigh(around.transpose(0, 2, 1) @ around)
    roughness = np.sqrt(spreads[:, 0].clip(0) / (spreads.sum(1) + 1e-12))

    colors = None if rgb is None else opponent_colors(group_means(rgb, voxel))
    normals = np.ascontiguousarray(directions[:, :, 0])
    eyes = np.asarray(viewpoints, float).reshape(-1, 3)
    return Surface(voxel_size, xyz, rgb, voxel, centers, normals, colors, roughness, neighbours, distances, eyes, views)


def opponent_colors(rgb: np.ndarray) -> np.ndarray:
    """(N, 3) brightness, red against green and yellow against blue, for `rgb` (N, 3) from 0 to 255."""
    opponents = np.array([[1 / 3, 1, 0.5], [1 / 3, -1, 0.5], [1 / 3, 0, -1]])
    return (np.sqrt(rgb / 255 + 0.02) @ opponents).astype(np.float32)
