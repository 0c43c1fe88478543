"""The layers of PointNet++ (Qi et al. 2017), with the arguments and state-dict keys of `pointnet2_modules`."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn

from .checks import check_shape
from .gathering import gather_operation, grouping_operation, three_interpolate
from .neighbours import ball_query, three_nn
from .sampling import furthest_point_sample


class QueryAndGroup(nn.Module):
    """Groups the points in a ball around each centre."""

    def __init__(self, radius: float, nsample: int, use_xyz: bool = True) -> None:
        super().__init__()
        self.radius, self.nsample, self.use_xyz = radius, nsample, use_xyz

    def forward(self, xyz: Tensor, new_xyz: Tensor, features: Tensor | None = None) -> Tensor:
        """(B, 3 + C, M, nsample) from (B, N, 3), (B, M, 3) and (B, C, N): offsets from the centre, then features."""
        if features is None and not self.use_xyz:
            raise ValueError("With use_xyz=False and no features there is nothing to group.")
        idx = ball_query(self.radius, self.nsample, xyz, new_xyz)
        _check_features(features, "features", xyz)
        if features is not None and not self.use_xyz:
            return grouping_operation(features, idx)
        # Joining before grouping copies N columns, where joining after would copy M * nsample.
        grouped = grouping_operation(_join(xyz, features), idx)
        grouped[:, :3] -= new_xyz.transpose(1, 2)[..., None]
        return grouped


class GroupAll(nn.Module):
    """Makes one group of the whole cloud."""

    def __init__(self, use_xyz: bool = True) -> None:
        super().__init__()
        self.use_xyz = use_xyz

    def forward(self, xyz: Tensor, new_xyz: Tensor | None, features: Tensor | None = None) -> Tensor:
        """(B, 3 + C, 1, N) from `xyz` (B, N, 3), which is not centred, and `features` (B, C, N)."""
        _check_features(features, "features", xyz)
        return (_join(xyz, features) if self.use_xyz or features is None else features)[:, :, None]


def _check_features(features: Tensor | None, name: str, xyz: Tensor) -> None:
    """Too many columns would pass unnoticed, since every index stays in range."""
    if features is not None:
        check_shape(features, name, (len(xyz), "C", xyz.shape[1]), xyz)


def _join(xyz: Tensor, features: Tensor | None) -> Tensor:
    return xyz.transpose(1, 2) if features is None else torch.cat([xyz.transpose(1, 2), features], 1)


def build_shared_mlp(mlp_spec: Sequence[int], bn: bool = True) -> nn.Sequential:
    """1x1 convolutions through the widths in `mlp_spec`, each followed by batch norm, if `bn`, and ReLU."""
    layers = nn.Sequential()
    for inputs, outputs in pairwise(mlp_spec):
        layers.append(nn.Conv2d(inputs, outputs, 1, bias=not bn))
        if bn:
            layers.append(nn.BatchNorm2d(outputs))
        layers.append(nn.ReLU(inplace=True))
    return layers


class _PointnetSAModuleBase(nn.Module):
    """Set abstraction, for subclasses that fill in `npoint`, and one of `groupers` and of `mlps` for each scale."""

    def __init__(self) -> None:
        super().__init__()
        self.npoint: int | None = None
        self.groupers, self.mlps = nn.ModuleList(), nn.ModuleList()

    def forward(self, xyz: Tensor, features: Tensor | None = None) -> tuple[Tensor | None, Tensor]:
        """Centres (B, npoint, 3) and their features (B, sum of last widths, npoint), from (B, N, 3) and (B, C, N)."""
        new_xyz = None
        if self.npoint is not None:
            centres = furthest_point_sample(xyz, self.npoint)
            new_xyz = gather_operation(xyz.transpose(1, 2), centres).transpose(1, 2).contiguous()
        scales = zip(self.groupers, self.mlps, strict=True)
        return new_xyz, torch.cat([mlp(group(xyz, new_xyz, features)).max(3).values for group, mlp in scales], 1)


class PointnetSAModuleMSG(_PointnetSAModuleBase):
    """Set abstraction at several scales: sample `npoint` centres, then describe the balls around each.

    `npoint=None` describes the whole cloud. As in pointnet2_ops, `use_xyz` adds 3 to the first width of each of the
    caller's lists, in place: the shapes in existing checkpoints depend on it where one list is passed twice.
    """

    def __init__(
        self,
        npoint: int | None,
        radii: Sequence[float | None],
        nsamples: Sequence[int | None],
        mlps: Sequence[list[int]],
        bn: bool = True,
        use_xyz: bool = True,
    ) -> None:
        super().__init__()
        if not len(radii) == len(nsamples) == len(mlps):
            raise ValueError("radii, nsamples and mlps need one entry each for every scale.")
        self.npoint = npoint
        for radius, nsample, widths in zip(radii, nsamples, mlps, strict=True):
            if npoint is None:
                self.groupers.append(GroupAll(use_xyz))
            elif radius is None or nsample is None:
                raise ValueError("With npoint, every scale needs a radius and an nsample.")
            else:
                self.groupers.append(QueryAndGroup(radius, nsample, use_xyz))
            if use_xyz:
                widths[0] += 3
            self.mlps.append(build_shared_mlp(widths, bn))


class PointnetSAModule(PointnetSAModuleMSG):
    """Set abstraction at one scale."""

    def __init__(
        self,
        mlp: list[int],
        npoint: int | None = None,
        radius: float | None = None,
        nsample: int | None = None,
        bn: bool = True,
        use_xyz: bool = True,
    ) -> None:
        super().__init__(npoint, [radius], [nsample], [mlp], bn, use_xyz)


class PointnetFPModule(nn.Module):
    """Feature propagation: carries features from few points back to many."""

    def __init__(self, mlp: Sequence[int], bn: bool = True) -> None:
        super().__init__()
        self.mlp = build_shared_mlp(mlp, bn)

    def forward(
        self, unknown: Tensor, known: Tensor | None, unknow_feats: Tensor | None, known_feats: Tensor
    ) -> Tensor:
        """(B, mlp[-1], n) from points (B, n, 3) and (B, m, 3), and their features (B, C1, n) and (B, C2, m).

        Without `known`, `known_feats` (B, C2, 1) go to every point.
        """
        _check_features(unknow_feats, "unknow_feats", unknown)
        if known is None:
            features = known_feats.expand(-1, -1, unknown.shape[1])
        else:
            distances, idx = three_nn(unknown, known)
            _check_features(known_feats, "known_feats", known)
            nearness = 1 / (distances + 1e-8)
            # A point with no neighbour at all gets zeros, not 0 / 0.
            features = three_interpolate(known_feats, idx, nearness / nearness.sum(2, keepdim=True).clamp(min=1e-30))
        if unknow_feats is not None:
            features = torch.cat([features, unknow_feats], 1)
        return self.mlp(features[..., None])[..., 0]
