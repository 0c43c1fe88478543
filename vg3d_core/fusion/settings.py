"""The map's resolution and limits."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral, Real

import numpy as np

from vg3d_core.checks import as_numbers
from vg3d_core.errors import InputError
from vg3d_core.scene import MAX_POINTS

_BOUNDS = {
    "voxel_size_m": (0.001, 1),
    "depth_tolerance_m": (0.001, 1),
    "min_range_m": (0, 1000),
    "max_range_m": (0, 1000),
    "max_voxels": (1000, MAX_POINTS),
    "max_views": (1, 64),
    "memory_sec": (0, 1e9),
}


@dataclass(frozen=True)
class MapSettings:
    """The defaults suit an RGB-D camera, over a table or in a room.

    Attributes:
        voxel_size_m: the finest voxel. Surfaces that are seen from afar get voxels of 2, 4, ... times this size.
        depth_tolerance_m: how far two readings of one surface may differ at a range of 1 m. It grows with the range.
        min_range_m, max_range_m: only points at such a distance from their sensor enter the map.
        workspace_min_m, workspace_max_m: the lowest and highest x, y and z that the map holds, in its own frame.
        max_voxels: beyond this many, the voxels seen longest ago are thinned and then dropped.
        max_views: how many camera views are kept.
        memory_sec: how long something that is no longer seen stays. 0 for no limit.
    """

    voxel_size_m: float = 0.005
    depth_tolerance_m: float = 0.02
    min_range_m: float = 0.1
    max_range_m: float = 5.0
    workspace_min_m: Sequence[float] = (-10_000.0, -10_000.0, -10_000.0)
    workspace_max_m: Sequence[float] = (10_000.0, 10_000.0, 10_000.0)
    max_voxels: int = 500_000
    max_views: int = 4
    memory_sec: float = 0.0

    def __post_init__(self) -> None:
        for name, (least, most) in _BOUNDS.items():
            value, is_count = getattr(self, name), name in ("max_voxels", "max_views")
            if not isinstance(value, Integral if is_count else Real) or not least <= float(value) <= most:
                kind = "a whole number" if is_count else "a number"
                raise InputError(f"{name} must be {kind} from {least:,} to {most:,.0f}, not {value!r}.")
        if self.min_range_m >= self.max_range_m:
            raise InputError(f"min_range_m ({self.min_range_m:g}) must be below max_range_m ({self.max_range_m:g}).")
        lowest, highest = self.workspace_corners()
        if not (lowest < highest).all():
            raise InputError("workspace_min_m must be below workspace_max_m in each of x, y and z.")

    def workspace_corners(self) -> np.ndarray:
        """(2, 3) the lowest and the highest corner."""
        names = ("workspace_min_m", "workspace_max_m")
        return np.array([as_numbers(getattr(self, name), name, (3,), finite=False) for name in names], float)
