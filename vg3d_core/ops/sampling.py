"""Choose well-spread points of a cloud."""

import torch
from torch import Tensor

from .checks import as_count, as_points
from .dispatch import kernels_for
from .opaque import opaque


@opaque
def furthest_point_sample(xyz: Tensor, npoint: int) -> Tensor:
    """Choose, `npoint` times, the point furthest from those chosen so far (PointNet++, Qi et al. 2017).

    The first sample is the first finite point. After it, points that are not finite or whose squared norm is 1e-3
    or less are skipped. Ties go to the lowest index, so once every point is taken, one index repeats.

    Args:
        xyz: (B, N, 3) float32.

    Returns:
        (B, npoint) int32 indices.
    """
    xyz, npoint = as_points(xyz, "xyz"), as_count(npoint, "npoint", 0)
    B, N, _ = xyz.shape
    if B * npoint == 0:
        return xyz.new_zeros((B, npoint), dtype=torch.int32)
    if N == 0:
        raise ValueError("xyz has no points to sample.")
    return kernels_for(xyz).furthest_point_sample(xyz, npoint)
