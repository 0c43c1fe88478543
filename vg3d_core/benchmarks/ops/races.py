"""For each operation, our call and its peers' on the same inputs, and how their results are compared."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
import torch
from torch import Tensor

from vg3d_core import ops
from vg3d_core.benchmarks.ops import library_peers, torch_peers
from vg3d_core.benchmarks.ops.library_peers import Entry
from vg3d_core.benchmarks.ops.workloads import NEIGHBOURS, Workload
from vg3d_core.ops import reference


def _share_close(ours: Tensor, theirs: Tensor) -> float:
    is_close = torch.isclose(ours, theirs, 1e-3, 1e-3) if ours.is_floating_point() else ours == theirs
    return int(is_close.sum()) / is_close.numel()


def _share_in_like_clusters(ours: Tensor, theirs: Tensor) -> float:
    """The share of points whose cluster has the same first point in both."""
    own = torch.arange(ours.shape[1], device=ours.device).expand_as(ours)
    firsts = (
        own.scatter_reduce(1, c.long(), own, "amin", include_self=False).gather(1, c.long()) for c in (ours, theirs)
    )
    return _share_close(*firsts)


@dataclass
class Race:
    """A peer's name is its library, then perhaps a variant. `agreement` gives the share of two results that match."""

    operation: str
    ours: Callable[[], Tensor]
    peers: dict[str, Entry]
    agreement: Callable[[Tensor, Tensor], float] = _share_close


def races(workload: Workload, device: torch.device) -> Iterator[Race]:
    xyz = torch.from_numpy(workload.generate()).to(device)
    samples = ops.furthest_point_sample(xyz, workload.centres)
    centres = xyz.take_along_dim(samples.long()[..., None], 1)
    yield from _geometry_races(workload, xyz, centres)
    yield from _feature_races(workload, xyz, centres, samples)


def _geometry_races(workload: Workload, xyz: Tensor, centres: Tensor) -> Iterator[Race]:
    (B, N, _), M = xyz.shape, workload.centres

    def peers(name: str, pairs: int, *arguments: Tensor | float) -> dict[str, Entry]:
        in_torch = {"PyTorch": Entry(partial(getattr(torch_peers, name), *arguments), pairs=pairs)}
        return in_torch | on_cpu(name, *arguments)

    def on_cpu(name: str, *arguments: Tensor | float) -> dict[str, Entry]:
        if not xyz.is_cpu:
            return {}
        return getattr(library_peers, name)(*(a.numpy() if isinstance(a, Tensor) else a for a in arguments))

    def share_sampled(_: Tensor, theirs: Tensor) -> float:
        """Some peers choose their own first point, so sample again from there; and some sort their samples."""
        order = (torch.arange(N, device=xyz.device) + theirs[:, :1]) % N
        ours = order.gather(1, ops.furthest_point_sample(xyz.take_along_dim(order[..., None], 1), M).long())
        return float(np.mean([int(torch.isin(a, b).sum()) / M for a, b in zip(ours, theirs, strict=True)]))

    sampling = peers("furthest_point_sample", B * N * M, xyz, M)
    yield Race("furthest_point_sample", partial(ops.furthest_point_sample, xyz, M), sampling, share_sampled)
    ball = workload.ball_m, workload.nsample, xyz, centres
    yield Race("ball_query", partial(ops.ball_query, *ball), peers("ball_query", B * N * M, *ball))
    yield Race("three_nn", lambda: ops.three_nn(xyz, centres)[1], peers("knn_query", B * N * M, 3, centres, xyz))
    nearest = NEIGHBOURS, xyz, xyz
    yield Race("knn_query", lambda: ops.knn_query(*nearest)[1], peers("knn_query", B * N * N, *nearest))

    labels = xyz.new_zeros((B, N), dtype=torch.int64)
    # It makes about five passes over all pairs.
    in_torch = Entry(partial(reference.cluster_roots, workload.cluster_m**2, xyz, labels), pairs=5 * B * N * N)
    clustering = {"PyTorch": in_torch} | on_cpu("radius_cluster", workload.cluster_m, xyz)
    yield Race(
        "radius_cluster", partial(ops.radius_cluster, workload.cluster_m, xyz), clustering, _share_in_like_clusters
    )


def _feature_races(workload: Workload, xyz: Tensor, centres: Tensor, samples: Tensor) -> Iterator[Race]:
    random = torch.Generator().manual_seed(0)
    features = torch.randn(workload.clouds, workload.channels, workload.points, generator=random).to(xyz.device)
    groups = ops.ball_query(workload.ball_m, workload.nsample, xyz, centres)
    distances, corners = ops.three_nn(xyz, centres)
    gathers = {"PyTorch gather": torch_peers.by_gather, "PyTorch index_select": torch_peers.by_index_select}
    blends = {"PyTorch": torch_peers.three_interpolate}

    yield from _both_ways(ops.gather_operation, gathers, features, samples)
    yield from _both_ways(ops.grouping_operation, gathers, features, groups)
    sampled = ops.gather_operation(features, samples)
    yield from _both_ways(ops.three_interpolate, blends, sampled, corners, (-distances).softmax(2))


def _both_ways(
    ours: Callable[..., Tensor], peers: dict[str, Callable[..., Tensor]], features: Tensor, idx: Tensor, *weight: Tensor
) -> Iterator[Race]:
    """The operation, then its gradient alone. The peers get their int64 indices for free."""

    def backward(operation: Callable[..., Tensor], places: Tensor) -> Callable[[], Tensor]:
        leaf = features.detach().requires_grad_()
        output = operation(leaf, places, *weight)
        gradient = output.detach()
        return lambda: torch.autograd.grad(output, leaf, gradient, retain_graph=True)[0]

    wide = idx.long()
    forward = {name: Entry(partial(peer, features, wide, *weight)) for name, peer in peers.items()}
    yield Race(ours.__name__, partial(ours, features, idx, *weight), forward)
    gradients = {name: Entry(backward(peer, wide)) for name, peer in peers.items()}
    yield Race(f"{ours.__name__} gradient", backward(ours, idx), gradients)
