"""The set-abstraction and feature-propagation layers."""

from pointnet2_ops import pointnet2_utils
from pointnet2_ops._ops.modules import (
    PointnetFPModule,
    PointnetSAModule,
    PointnetSAModuleMSG,
    _PointnetSAModuleBase,
    build_shared_mlp,
)

__all__ = [
    "PointnetFPModule",
    "PointnetSAModule",
    "PointnetSAModuleMSG",
    "_PointnetSAModuleBase",
    "build_shared_mlp",
    "pointnet2_utils",
]
