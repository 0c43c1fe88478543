"""The operations in plain PyTorch. They define the results, and serve wherever there is no kernel.

Arguments have passed `checks`, and no tensor is empty. Distances are taken a block at a time, to bound memory.
"""

from collections.abc import Iterator

import torch
from torch import Tensor, inf

MIN_SQUARED_NORM = 1e-3
_PAIRS_PER_BLOCK = 2**22


def squared_distances(first: Tensor, second: Tensor) -> Tensor:
    """(B, M, N) from (B, M, 3) and (B, N, 3); Inf to or from a point that is not finite.

    Every kernel rounds in this order, with no fused multiply-add, so that all agree to the last bit.
    """
    x, y, z = (first[:, :, None, axis] - second[:, None, :, axis] for axis in range(3))
    return (x * x + y * y + z * z).nan_to_num(nan=inf, posinf=inf)


def _distance_blocks(xyz: Tensor, new_xyz: Tensor) -> Iterator[tuple[slice, Tensor]]:
    B, N, _ = xyz.shape
    step = max(1, _PAIRS_PER_BLOCK // (B * N))
    for start in range(0, new_xyz.shape[1], step):
        rows = slice(start, start + step)
        yield rows, squared_distances(new_xyz[:, rows], xyz)


def furthest_point_sample(xyz: Tensor, npoint: int) -> Tensor:
    B = len(xyz)
    is_finite = xyz.isfinite().all(2)
    is_off_origin = squared_distances(xyz.new_zeros(B, 1, 3), xyz)[:, 0] >= MIN_SQUARED_NORM
    gaps = torch.where(is_finite & is_off_origin, inf, -1.0)
    clouds = torch.arange(B, device=xyz.device)
    idx = is_finite.int().argmax(1, keepdim=True).repeat(1, npoint)
    for sample in range(1, npoint):
        latest = xyz[clouds, idx[:, sample - 1]]
        gaps = torch.minimum(gaps, squared_distances(latest[:, None], xyz)[:, 0])
        widest, furthest = gaps.max(1)
        idx[:, sample] = torch.where(widest >= 0, furthest, idx[:, 0])
    return idx.int()


def ball_query(squared_radius: float, nsample: int, xyz: Tensor, new_xyz: Tensor) -> Tensor:
    B, N, _ = xyz.shape
    own = torch.arange(N, dtype=torch.int32, device=xyz.device)
    idx = own.new_full((B, new_xyz.shape[1], nsample), N)
    for rows, distances in _distance_blocks(xyz, new_xyz):
        hits = torch.where(distances < squared_radius, own, N)
        idx[:, rows, :N] = hits.topk(min(nsample, N), largest=False).values
    return torch.where(idx < N, idx, idx[:, :, :1] % N)


def knn_query(k: int, xyz: Tensor, new_xyz: Tensor) -> tuple[Tensor, Tensor]:
    B, N, _ = xyz.shape
    own = torch.arange(N, device=xyz.device)
    nearest = xyz.new_full((B, new_xyz.shape[1], k), inf)
    idx = torch.zeros_like(nearest, dtype=torch.int32)
    for rows, distances in _distance_blocks(xyz, new_xyz):
        # The bits of a float that is not negative sort as it does, so this ranks by distance, then by index.
        ranks = distances.view(torch.int32).long() * N + own
        chosen = ranks.topk(min(k, N), largest=False).indices
        nearest[:, rows, :N], idx[:, rows, :N] = distances.gather(2, chosen), chosen
    # On the CPU, PyTorch's float32 square root can be wrong in the last bit.
    return (nearest.double() if nearest.is_cpu else nearest).sqrt().float(), idx.masked_fill(nearest == inf, 0)


def cluster_roots(squared_radius: float, xyz: Tensor, labels: Tensor) -> Tensor:
    """(B, N) int32: the lowest index in each point's cluster. `labels` (B, N) are int64; a negative one links none."""
    B, N, _ = xyz.shape
    roots = torch.arange(N, device=xyz.device).repeat(B, 1)
    while True:
        merged = roots.clone()
        for rows, distances in _distance_blocks(xyz, xyz):
            own_labels = labels[:, rows, None]
            is_linked = (distances < squared_radius) & (own_labels == labels[:, None]) & (own_labels >= 0)
            merged.scatter_reduce_(1, roots[:, rows], torch.where(is_linked, roots[:, None], N).amin(2), "amin")
        for _ in range(N.bit_length()):
            merged = merged.gather(1, merged)
        if torch.equal(merged, roots):
            return roots.int()
        roots = merged


def gather(features: Tensor, idx: Tensor, weight: Tensor | None) -> Tensor:
    """(B, C, M) from features (B, C, N), and either idx (B, M) alone, or idx and weight (B, M, 3)."""
    if weight is None:
        return features.gather(2, idx.long()[:, None].expand(-1, features.shape[1], -1))
    first, second, third = (gather(features, idx[:, :, k], None) * weight[:, None, :, k] for k in range(3))
    return first + second + third


def scatter(values: Tensor, idx: Tensor, weight: Tensor | None, count: int) -> Tensor:
    """The transpose of `gather`: sums (B, C, count) of values (B, C, M)."""
    B, C, _ = values.shape
    if weight is not None:
        values, idx = (values[..., None] * weight[:, None]).flatten(2), idx.flatten(1)
    return values.new_zeros(B, C, count).scatter_add_(2, idx.long()[:, None].expand(-1, C, -1), values)
