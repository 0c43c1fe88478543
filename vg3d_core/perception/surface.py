"""A cloud as evenly spaced surface samples, with normals and neighbours."""

from dataclasses import dataclass

import numpy as np

from vg3d_core.perception.neighbours import nearest_neighbours
from vg3d_core.perception.voxels import group_means, voxel_size_for, voxelize

NEIGHBOURS = 12


@dataclass
class Surface:
    """V voxels of a cloud of N points.

    Attributes:
        voxel_of_point: (N,).
        xyz, normals: (V, 3). A normal's sign means nothing.
        colors: (V, 3) brightness and two opponent colours, or None.
        roughness: (V,) from 0 on a plane to 0.58.
        neighbours, distances: (V, NEIGHBOURS), nearest first, starting with the voxel itself.
    """

    voxel_size_m: float
    voxel_of_point: np.ndarray
    xyz: np.ndarray
    normals: np.ndarray
    colors: np.ndarray | None
    roughness: np.ndarray
    neighbours: np.ndarray
    distances: np.ndarray


def sample_surface(xyz: np.ndarray, rgb: np.ndarray | None, coarsening: float = 1.0) -> Surface:
    """The surface of finite points `xyz` (N, 3) near the origin, with colours `rgb` (N, 3) uint8."""
    voxel_size = voxel_size_for(xyz) * coarsening
    voxel, _ = voxelize(xyz, voxel_size)
    centers = group_means(xyz, voxel).astype(np.float32)
    distances, neighbours = nearest_neighbours(centers, NEIGHBOURS)

    around = centers[neighbours] - centers[:, None]
    around -= around.mean(1, keepdims=True)
    spreads, directions = np.linalg.eigh(around.transpose(0, 2, 1) @ around)
    roughness = np.sqrt(spreads[:, 0].clip(0) / (spreads.sum(1) + 1e-12))

    colors = None
    if rgb is not None:
        opponents = np.array([[1 / 3, 1, 0.5], [1 / 3, -1, 0.5], [1 / 3, 0, -1]])
        colors = (np.sqrt(group_means(rgb, voxel) / 255 + 0.02) @ opponents).astype(np.float32)
    normals = np.ascontiguousarray(directions[:, :, 0])
    return Surface(voxel_size, voxel, centers, normals, colors, roughness, neighbours, distances)
