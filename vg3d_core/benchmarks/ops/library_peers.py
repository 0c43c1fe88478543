"""fpsample, Open3D and SciPy, one cloud at a time.

Each function returns entries by name. Only the library's own calls are timed, index building included. Putting their
results in our form is not.
"""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache, partial
from importlib import import_module
from typing import Any

import numpy as np
import torch
from scipy import sparse
from scipy.spatial import cKDTree


@dataclass
class Entry:
    """`run` is timed, and `convert` turns its result into ours. `pairs` counts a brute-force method's distances."""

    run: Callable[[], Any]
    convert: Callable[[Any], Any] = lambda result: result
    pairs: int = 0


@cache
def load(name: str) -> Any:
    """An optional library, or None."""
    try:
        return import_module(name)
    except ImportError:
        return None


def _each_cloud(run: Callable[..., Any], convert: Callable[[Any], Any], *batches: np.ndarray, pairs: int = 0) -> Entry:
    """Shares the clouds of a batch among threads. A single cloud leaves the threads to the library."""

    def run_all() -> list[Any]:
        if len(batches[0]) == 1:
            return list(map(run, *batches))
        with ThreadPoolExecutor(torch.get_num_threads()) as pool:
            return list(pool.map(run, *batches))

    return Entry(run_all, lambda results: np.stack([convert(result) for result in results]), pairs)


def _in_turn(run: Callable[..., Any], convert: Callable[[Any], Any], *batches: np.ndarray, pairs: int = 0) -> Entry:
    """For a library that has threads of its own, or holds the GIL."""
    return Entry(lambda: list(map(run, *batches)), lambda results: np.stack([convert(r) for r in results]), pairs)


def _workers(xyz: np.ndarray) -> int:
    return torch.get_num_threads() if len(xyz) == 1 else 1


def _tree(points: np.ndarray) -> cKDTree:
    return cKDTree(points, balanced_tree=False, compact_nodes=False)


def _open3d_search(points: np.ndarray) -> Any:
    core = load("open3d").core
    return core.nns.NearestNeighborSearch(core.Tensor.from_numpy(points))


def _open3d_tensor(values: np.ndarray) -> Any:
    return load("open3d").core.Tensor.from_numpy(values)


def furthest_point_sample(xyz: np.ndarray, npoint: int) -> dict[str, Entry]:
    B, N, _ = xyz.shape
    entries = {}
    if fpsample := load("fpsample"):
        plain = partial(fpsample.fps_sampling, n_samples=npoint, start_idx=0)
        entries["fpsample plain"] = _in_turn(plain, np.int64, xyz, pairs=B * N * npoint)
        for height in (3, 5, 7, 9, 11):
            if 16 <= N >> height <= 8192:
                buckets = partial(fpsample.bucket_fps_kdline_sampling, n_samples=npoint, h=height, start_idx=0)
                entries[f"fpsample h={height}"] = _in_turn(buckets, np.int64, xyz)
    if open3d := load("open3d"):

        def sample(points: np.ndarray) -> Any:
            cloud = open3d.geometry.PointCloud(open3d.utility.Vector3dVector(points.astype(np.float64)))
            cloud.normals = numbers
            return cloud.farthest_point_down_sample(npoint)

        # It returns points, so their indices ride along as normals. Its tensor interface is far slower.
        numbers = open3d.utility.Vector3dVector(np.indices((N, 3), np.float64)[0])
        entries["Open3D"] = _in_turn(
            sample, lambda cloud: np.asarray(cloud.normals, int)[:, 0], xyz, pairs=B * N * npoint
        )
    return entries


def ball_query(radius: float, nsample: int, xyz: np.ndarray, new_xyz: np.ndarray) -> dict[str, Entry]:
    def first_hits(balls: Sequence[Any]) -> np.ndarray:
        idx = np.zeros((len(balls), nsample), np.int64)
        for row, ball in zip(idx, balls, strict=True):
            if len(ball):
                hits = np.sort(ball)[:nsample]
                row[:], row[: len(hits)] = hits[0], hits
        return idx

    def with_scipy(points: np.ndarray, centres: np.ndarray) -> Any:
        return _tree(points).query_ball_point(centres, radius, workers=_workers(xyz), return_sorted=False)

    def with_open3d(points: np.ndarray, centres: np.ndarray) -> Any:
        search = _open3d_search(points)
        search.fixed_radius_index(radius)
        return search.fixed_radius_search(_open3d_tensor(centres), radius, sort=False)

    def split(found: Any) -> np.ndarray:
        return first_hits(np.split(found[0].numpy(), found[2].numpy()[1:-1]))

    entries = {"SciPy": _each_cloud(with_scipy, first_hits, xyz, new_xyz)}
    if load("open3d"):
        entries["Open3D"] = _in_turn(with_open3d, split, xyz, new_xyz)
    return entries


def knn_query(k: int, xyz: np.ndarray, new_xyz: np.ndarray) -> dict[str, Entry]:
    def with_scipy(points: np.ndarray, centres: np.ndarray) -> Any:
        return _tree(points).query(centres, k, workers=_workers(xyz))

    def with_open3d(points: np.ndarray, centres: np.ndarray) -> Any:
        search = _open3d_search(points)
        search.knn_index()
        return search.knn_search(_open3d_tensor(centres), k)

    entries = {"SciPy": _each_cloud(with_scipy, lambda found: found[1], xyz, new_xyz)}
    if load("open3d"):
        entries["Open3D"] = _in_turn(with_open3d, lambda found: found[0].numpy(), xyz, new_xyz)
    return entries


def radius_cluster(radius: float, xyz: np.ndarray) -> dict[str, Entry]:
    def with_scipy(points: np.ndarray) -> np.ndarray:
        links = _tree(points).query_pairs(radius, output_type="ndarray")
        graph = sparse.coo_matrix((np.ones(len(links), bool), tuple(links.T)), (len(points), len(points)))
        return sparse.csgraph.connected_components(graph, directed=False)[1]

    def with_open3d(points: np.ndarray) -> Any:
        return load("open3d").t.geometry.PointCloud(_open3d_tensor(points)).cluster_dbscan(radius, 1)

    entries = {"SciPy": _each_cloud(with_scipy, np.asarray, xyz)}
    if load("open3d"):
        entries["Open3D"] = _in_turn(with_open3d, lambda clusters: clusters.numpy(), xyz)
    return entries
