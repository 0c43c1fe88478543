"""The functions of `reference` for CPU tensors, compiled by numba on first use and cached on disk."""

from .clustering import cluster_roots
from .gathering import gather, scatter
from .neighbours import ball_query, knn_query
from .sampling import furthest_point_sample

__all__ = ["ball_query", "cluster_roots", "furthest_point_sample", "gather", "knn_query", "scatter"]
