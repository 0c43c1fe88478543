"""Split a cloud where it has gaps."""

import torch
from torch import Tensor

from .checks import as_count, as_points, as_squared_radius, check_integer, check_shape
from .dispatch import kernels_for
from .opaque import opaque


@opaque
def radius_cluster(radius: float, xyz: Tensor, labels: Tensor | None = None, min_points: int = 1) -> Tensor:
    """Connected components, linking points of one label strictly within `radius` (PointGroup, Jiang et al. 2020).

    Args:
        xyz: (B, N, 3) float32.
        labels: (B, N) int32 or int64 classes. None gives all points the same.
        min_points: the size of the smallest cluster to keep.

    Returns:
        (B, N) int32 cluster numbers, from 0 in each cloud, in the order of the clusters' first points. A point gets
        -1 if it is not finite, its label is negative or its cluster is too small.
    """
    squared_radius, min_points = as_squared_radius(radius), as_count(min_points, "min_points", 1)
    xyz = as_points(xyz, "xyz")
    B, N, _ = xyz.shape
    if labels is None:
        labels = xyz.new_zeros((B, N), dtype=torch.int64)
    check_shape(labels, "labels", (B, N), xyz)
    check_integer(labels, "labels")
    if B * N == 0:
        return labels.int()

    x, y, z = (xyz * 0).unbind(2)  # Zero where finite, and NaN elsewhere.
    labels = torch.where(x + y + z == 0, labels.long(), -1).contiguous()
    roots = kernels_for(xyz).cluster_roots(squared_radius, xyz, labels).long()
    sizes = torch.zeros_like(roots, dtype=torch.int32).scatter_add_(1, roots, (labels >= 0).int())
    is_kept = sizes >= min_points
    return (is_kept.cumsum(1, dtype=torch.int32) * is_kept - 1).gather(1, roots)
