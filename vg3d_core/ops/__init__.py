"""Point operations on PyTorch tensors, with the names and results of `pointnet2_utils`. The device picks the kernel.

cuda_ext/ ships this folder inside `pointnet2_ops` too, so its imports are relative and never leave it.
"""

from .clustering import radius_cluster
from .gathering import gather_operation, grouping_operation, three_interpolate
from .neighbours import ball_query, knn_query, three_nn
from .sampling import furthest_point_sample

__all__ = [
    "ball_query",
    "furthest_point_sample",
    "gather_operation",
    "grouping_operation",
    "knn_query",
    "radius_cluster",
    "three_interpolate",
    "three_nn",
]
