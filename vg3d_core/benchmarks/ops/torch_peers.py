"""The operations as people write them in plain PyTorch. They run on any device."""

from collections.abc import Iterator

import torch
from torch import Tensor

_PAIRS_PER_BLOCK = {"cpu": 2**22, "cuda": 2**28}


def furthest_point_sample(xyz: Tensor, npoint: int) -> Tensor:
    by_axis, clouds = xyz.transpose(1, 2).contiguous(), torch.arange(len(xyz), device=xyz.device)
    gaps, samples = torch.full_like(by_axis[:, 0], torch.inf), [torch.zeros_like(clouds)]
    for _ in range(npoint - 1):
        gaps = torch.minimum(gaps, (by_axis - xyz[clouds, samples[-1], :, None]).square_().sum(1))
        samples.append(gaps.argmax(1))
    return torch.stack(samples, 1)


def _distance_blocks(xyz: Tensor, new_xyz: Tensor) -> Iterator[Tensor]:
    step = max(1, _PAIRS_PER_BLOCK[xyz.device.type] // (xyz.shape[0] * xyz.shape[1]))
    return (torch.cdist(centres, xyz) for centres in new_xyz.split(step, 1))


def ball_query(radius: float, nsample: int, xyz: Tensor, new_xyz: Tensor) -> Tensor:
    count = xyz.shape[1]
    own = torch.arange(count, dtype=torch.int32, device=xyz.device)
    blocks = (torch.where(distances < radius, own, count) for distances in _distance_blocks(xyz, new_xyz))
    idx = torch.cat([hits.topk(nsample, largest=False).values for hits in blocks], 1)
    return torch.where(idx < count, idx, idx[:, :, :1] % count)


def knn_query(k: int, xyz: Tensor, new_xyz: Tensor) -> Tensor:
    return torch.cat([distances.topk(k, largest=False).indices for distances in _distance_blocks(xyz, new_xyz)], 1)


def by_gather(features: Tensor, idx: Tensor) -> Tensor:
    B, C, _ = features.shape
    return features.gather(2, idx.view(B, 1, -1).expand(B, C, -1)).view(B, C, *idx.shape[1:])


def by_index_select(features: Tensor, idx: Tensor) -> Tensor:
    clouds = [own.index_select(1, places.flatten()) for own, places in zip(features, idx, strict=True)]
    return (torch.stack(clouds) if len(clouds) > 1 else clouds[0]).view(*features.shape[:2], *idx.shape[1:])


def three_interpolate(features: Tensor, idx: Tensor, weight: Tensor) -> Tensor:
    total = by_gather(features, idx[:, :, 0].contiguous()) * weight[:, None, :, 0]
    for corner in (1, 2):
        total.addcmul_(by_gather(features, idx[:, :, corner].contiguous()), weight[:, None, :, corner])
    return total
