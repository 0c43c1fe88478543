"""The point operations of PointNet++, under the names that research code imports. `_ops` is vg3d_core/ops."""

from pointnet2_ops import pointnet2_modules, pointnet2_utils
from pointnet2_ops._version import __version__

__all__ = ["__version__", "pointnet2_modules", "pointnet2_utils"]
