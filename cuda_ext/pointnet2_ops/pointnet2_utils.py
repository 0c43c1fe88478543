"""The operations and groupers."""

from types import SimpleNamespace

from pointnet2_ops._ops import (
    ball_query,
    furthest_point_sample,
    gather_operation,
    grouping_operation,
    knn_query,
    radius_cluster,
    three_interpolate,
    three_nn,
)
from pointnet2_ops._ops.modules import GroupAll, QueryAndGroup

# Some code calls the operations as `BallQuery.apply(...)`.
BallQuery = SimpleNamespace(apply=ball_query)
FurthestPointSampling = SimpleNamespace(apply=furthest_point_sample)
GatherOperation = SimpleNamespace(apply=gather_operation)
GroupingOperation = SimpleNamespace(apply=grouping_operation)
ThreeInterpolate = SimpleNamespace(apply=three_interpolate)
ThreeNN = SimpleNamespace(apply=three_nn)

__all__ = [
    "BallQuery",
    "FurthestPointSampling",
    "GatherOperation",
    "GroupAll",
    "GroupingOperation",
    "QueryAndGroup",
    "ThreeInterpolate",
    "ThreeNN",
    "ball_query",
    "furthest_point_sample",
    "gather_operation",
    "grouping_operation",
    "knn_query",
    "radius_cluster",
    "three_interpolate",
    "three_nn",
]
