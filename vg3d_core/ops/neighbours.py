"""Find the points near others. A point that is not finite has no neighbours and is nobody's, so NaN pads a batch."""

import torch
from torch import Tensor

from .checks import as_count, as_points, as_squared_radius
from .dispatch import kernels_for
from .opaque import opaque


@opaque
def ball_query(radius: float, nsample: int, xyz: Tensor, new_xyz: Tensor) -> Tensor:
    """The first `nsample` points, in index order, strictly within `radius` of each centre (PointNet++).

    Args:
        xyz: (B, N, 3) float32 points.
        new_xyz: (B, M, 3) float32 centres.

    Returns:
        (B, M, nsample) int32 indices, padded with the first hit. A centre with no hit gets zeros.
    """
    squared_radius, nsample = as_squared_radius(radius), as_count(nsample, "nsample", 1)
    xyz, new_xyz = as_points(xyz, "xyz"), as_points(new_xyz, "new_xyz", xyz)
    if xyz.numel() == 0 or new_xyz.numel() == 0:
        return xyz.new_zeros((*new_xyz.shape[:2], nsample), dtype=torch.int32)
    return kernels_for(xyz).ball_query(squared_radius, nsample, xyz, new_xyz)


@opaque
def knn_query(k: int, xyz: Tensor, new_xyz: Tensor) -> tuple[Tensor, Tensor]:
    """The `k` points nearest to each centre, nearest first. Ties go to the lowest index.

    Args:
        xyz: (B, N, 3) float32 points.
        new_xyz: (B, M, 3) float32 centres.

    Returns:
        (B, M, k) distances, not squared and without gradient, and (B, M, k) int32 indices.
        A missing neighbour has distance Inf and index 0.
    """
    return _nearest(as_count(k, "k", 1), as_points(xyz, "xyz"), as_points(new_xyz, "new_xyz", xyz))


@opaque
def three_nn(unknown: Tensor, known: Tensor) -> tuple[Tensor, Tensor]:
    """As `knn_query`: distances and indices (B, n, 3) of the `known` (B, m, 3) nearest to each `unknown` (B, n, 3)."""
    return _nearest(3, as_points(known, "known"), as_points(unknown, "unknown", known))


def _nearest(k: int, xyz: Tensor, new_xyz: Tensor) -> tuple[Tensor, Tensor]:
    if xyz.numel() == 0 or new_xyz.numel() == 0:
        shape = (*new_xyz.shape[:2], k)
        return xyz.new_full(shape, torch.inf), xyz.new_zeros(shape, dtype=torch.int32)
    return kernels_for(xyz).knn_query(k, xyz, new_xyz)
