"""Fuse the clouds of moving or several sensors into one bounded map. docs/fusion.md describes its rules."""

from vg3d_core.fusion.frame import Frame
from vg3d_core.fusion.settings import MapSettings
from vg3d_core.fusion.voxel_map import VoxelMap

__all__ = ["Frame", "MapSettings", "VoxelMap"]
